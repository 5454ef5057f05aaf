#include "pairing.h"

#include "bounds.h"
#include "concurrent.h"
#include "counters.h"
#include "evstats/error.h"
#include "samples.h"
#include "self.h"
#include "stacks.h"
#include "threads.h"
#include "tracks.h"
#include "waits.h"
#include "windows.h"

#define MAX_ORPHANS 65536

static inline void charge_stack(Thread *thread)
{
    if (G_UNLIKELY(thread->frame))
        stacks_charge(thread->frame, thread->cpu_ns - thread->charged_cpu_ns);
    thread->charged_cpu_ns = thread->cpu_ns;
}

static guint64 id_key(guint marker_flags, guint32 name, guint64 id)
{
    return marker_flags & MARKER_IS_SPAN ? id : id ^ (name + G_GUINT64_CONSTANT(1)) * GOLDEN_RATIO;
}

/* Adds the START to the chain of its id, or takes it out. */
static void relink_id(Analysis *analysis, Open *open, gboolean is_added)
{
    guint64 key = id_key(open->marker_flags, open->track->window->id, open->extra->id);
    Link *newest = idmap_get(&analysis->opens_by_id, key);
    if (is_added)
        chain_push(&newest, &open->extra->same_id);
    else
        chain_remove(&newest, &open->extra->same_id);
    idmap_set(&analysis->opens_by_id, &analysis->pool, key, newest);
}

static void add_extra(Analysis *analysis, Thread *writer, Open *open, const Event *marker)
{
    OpenExtra *extra = open->extra = pool_take(&analysis->pool, sizeof(OpenExtra));
    extra->open = open;
    extra->id = marker->value;
    extra->visit = NULL;
    extra->has_alloc_counter = FALSE;
    extra->is_frame = FALSE;
    counters_open(writer, extra);
    if (open->marker_flags & MARKER_HAS_ID)
        relink_id(analysis, open, TRUE);
    if (writer == &analysis->nobody || !open->track->window->is_selected)
        return;
    if (analysis->wants_visits)
        concurrent_open(analysis, writer, open);
    if (analysis->stacks)
        stacks_push(analysis, writer, open);
}

/* Sets up the START with the thread's clocks, but links it nowhere. */
static inline void begin_open(Analysis *analysis, Thread *writer, const Event *marker, Open *open)
{
    Track *track = track_of(analysis, writer, window_at(analysis, marker->tid));
    thread_read_clock(analysis, writer, marker->time_ns);
    charge_stack(writer);
    open->track = track;
    open->extra = NULL;
    open->ordinal = ++analysis->start_count;
    open->start_ns = marker->time_ns;
    open->cpu_ns = writer->cpu_ns;
    open->crossed_by = open->ordinal;
    open->holds_namesake = open->is_crossed = FALSE;
    open->waits = NULL;
    open->marker_flags = marker->detail;
    open->is_guessed = FALSE;
    self_open(writer, open);
    bounds_open(analysis, writer, open);
    track->has_started = TRUE;
    track->open_count++;
}

void pairing_start(Analysis *analysis, Thread *writer, const Event *marker)
{
    if (G_UNLIKELY(analysis->open_count == MAX_OPEN_WINDOWS)) {
        if (!analysis->error)
            (void)FAIL(&analysis->error, LIMIT, "it is past the limit of %d windows open at once",
                       MAX_OPEN_WINDOWS);
        return;
    }
    Open *open = pool_take(&analysis->pool, sizeof(Open));
    begin_open(analysis, writer, marker, open);
    Track *track = open->track;
    chain_push(&writer->newest_open, &open->in_thread);
    chain_push(&track->newest_open, &open->in_track);
    if (!track->has_ended)
        queue_push(&track->window->handoff_candidates, &open->for_handoff);
    analysis->open_count++;
    if (G_UNLIKELY(analysis->wants_extras || marker->detail & MARKER_HAS_ID))
        add_extra(analysis, writer, open, marker);
}

/* Lets go of what only a sample on the START's own thread could use. */
static void release_from_thread(Analysis *analysis, Thread *thread, Open *open, gboolean is_counted)
{
    Open *older = LINKED(open->in_thread.older, Open, in_thread);
    if (older)
        older->crossed_by = MIN(older->crossed_by, open->crossed_by);
    chain_remove(&thread->newest_open, &open->in_thread);
    waits_release(analysis, open);
    if (G_UNLIKELY(!is_counted))
        bounds_disown(analysis, open);
    if (G_UNLIKELY(open->extra)) {
        if (open->extra->visit)
            concurrent_release(analysis, open);
        if (open->extra->is_frame)
            stacks_pop(analysis, thread, open, is_counted);
    }
}

static inline void free_open(Analysis *analysis, Open *open)
{
    open->track->open_count--;
    analysis->open_count--;
    POOL_FREE(&analysis->pool, open);
}

/* is_counted: it became a sample on its own thread, which the filters kept. */
static inline void remove_open(Analysis *analysis, Open *open, gboolean is_counted)
{
    Track *track = open->track;
    if (G_LIKELY(track->thread)) {
        release_from_thread(analysis, track->thread, open, is_counted);
    } else {
        queue_remove(&analysis->orphans, &open->in_thread);
        analysis->orphan_count--;
    }
    chain_remove(&track->newest_open, &open->in_track);
    if (G_UNLIKELY(!track->has_ended))
        queue_remove(&track->window->handoff_candidates, &open->for_handoff);
    if (G_UNLIKELY(open->extra)) {
        if (open->marker_flags & MARKER_HAS_ID)
            relink_id(analysis, open, FALSE);
        POOL_FREE(&analysis->pool, open->extra);
    }
    free_open(analysis, open);
    if (G_UNLIKELY(!track->thread))
        track_retire_if_done(analysis, track);
}

G_GNUC_NO_INLINE static void drop_open(Analysis *analysis, Open *open)
{
    open->track->window->unclosed++;
    remove_open(analysis, open, FALSE);
}

/* A thread that ends a window itself is not one that hands it off. */
static void note_end(Track *track)
{
    for (Link *link = track->newest_open; link; link = link->older)
        queue_remove(&track->window->handoff_candidates,
                     &LINKED(link, Open, in_track)->for_handoff);
    track->has_ended = TRUE;
}

/* The END could as well be the rival's, so the rival's own END will be a guess too. */
static void note_rival(Open *open, Open *rival)
{
    if (!rival)
        return;
    open->is_guessed = rival->is_guessed = TRUE;
    if (rival->track != open->track)
        open->track->window->has_guesses_across_threads = TRUE;
}

/* Keys can collide, so the chain may hold other ids. */
static Open *next_with_id(Link *link, const Event *marker)
{
    for (; link; link = link->older) {
        Open *open = LINKED(link, OpenExtra, same_id)->open;
        gboolean is_span = open->marker_flags & MARKER_IS_SPAN;
        if (open->extra->id == marker->value &&
            (marker->tid == NO_NAME ? is_span : !is_span && open->track->window->id == marker->tid))
            return open;
    }
    return NULL;
}

/* Walks the id's STARTs and the thread's at once, as either list may be long. */
static Open *find_own_by_id(const Track *track, Link *with_id, const Event *marker)
{
    Link *own = track->newest_open;
    for (; own && with_id; own = own->older, with_id = with_id->older) {
        Open *open = LINKED(own, Open, in_track);
        if ((open->marker_flags & (MARKER_HAS_ID | MARKER_IS_SPAN)) == MARKER_HAS_ID &&
            open->extra->id == marker->value)
            return open;
        open = LINKED(with_id, OpenExtra, same_id)->open;
        if (open->track == track && next_with_id(with_id, marker) == open)
            return open;
    }
    return NULL;
}

/* track is NULL for a span. */
static Open *find_by_id(Analysis *analysis, const Thread *writer, const Track *track,
                        const Event *marker)
{
    guint64 key = id_key(marker->detail, marker->tid, marker->value);
    Link *with_id = idmap_get(&analysis->opens_by_id, key);
    Open *open =
        track && writer != &analysis->nobody ? find_own_by_id(track, with_id, marker) : NULL;
    if (open)
        return open;
    open = next_with_id(with_id, marker);
    Open *rival = open ? next_with_id(open->extra->same_id.older, marker) : NULL;
    gboolean is_recursion = rival && rival->track->thread == writer &&
                            open->track->thread == writer && writer != &analysis->nobody;
    if (!is_recursion)
        note_rival(open, rival);
    return open;
}

/* The START that the same END would have closed, had this one not been there. */
static inline Open *namesake_around(const Open *open)
{
    Open *outer = LINKED(open->in_track.older, Open, in_track);
    if (G_LIKELY(!outer) || (outer->marker_flags ^ open->marker_flags) & MARKER_HAS_ID)
        return NULL;
    return open->marker_flags & MARKER_HAS_ID && outer->extra->id != open->extra->id ? NULL : outer;
}

/* Keeps what tells a window that calls itself from one that only skips ENDs. */
static inline void note_sample(const Open *open, guint64 end_ns)
{
    Open *outer = namesake_around(open);
    Window *window = open->track->window;
    open->track->has_samples = TRUE;
    window->recurses |= open->holds_namesake;
    window->has_lone_sample |= !outer || outer->holds_namesake ||
                               open->start_ns - outer->start_ns <= (end_ns - open->start_ns) / 10;
    if (outer)
        outer->holds_namesake = TRUE;
}

void pairing_note_lost_ends(Thread *thread)
{
    for (Link *link = thread->newest_open; link; link = link->older) {
        const Open *open = LINKED(link, Open, in_thread);
        Track *track = open->track;
        track->window->has_lost_end |= open->holds_namesake;
        track->window->is_reversed |= track->began_with_end && track->has_samples &&
                                      track->open_count == 1 && !open->holds_namesake;
    }
}

static Open *find_handoff(const Analysis *analysis, const Thread *writer, const Track *track)
{
    Window *window = track->window;
    Link *oldest = window->handoff_candidates.oldest;
    if (!oldest || !writer->may_take_over || track->has_started || analysis->has_missed_events)
        return NULL;
    Open *open = LINKED(oldest, Open, for_handoff);
    const Open *rival = LINKED(oldest->newer, Open, for_handoff);
    if (rival) {
        window->last_contested_ordinal = analysis->start_count;
        window->has_guesses_across_threads |= rival->track != open->track;
    }
    open->is_guessed = open->ordinal <= window->last_contested_ordinal;
    return open;
}

G_GNUC_NO_INLINE static Open *find_start(Analysis *analysis, Thread *writer, const Event *marker)
{
    if (marker->tid == NO_NAME) {
        Open *open = find_by_id(analysis, writer, NULL, marker);
        if (open && open->track->thread == writer && !open->track->has_ended)
            note_end(open->track);
        return open;
    }
    Track *track = track_of(analysis, writer, window_at(analysis, marker->tid));
    gboolean is_first_marker = !track->has_started && !track->has_ended;
    if (!track->has_ended)
        note_end(track);
    Open *open = LINKED(track->newest_open, Open, in_track);
    if (marker->detail & MARKER_HAS_ID)
        open = find_by_id(analysis, writer, track, marker);
    else if (!open)
        open = find_handoff(analysis, writer, track);
    else if (writer == &analysis->nobody)
        note_rival(open, LINKED(open->in_track.older, Open, in_track));
    if (!open)
        track->began_with_end = is_first_marker && writer->may_take_over;
    return open;
}

G_GNUC_NO_INLINE static void end_elsewhere(Analysis *analysis, Open *open, guint64 now_ns,
                                           guint64 exact_alloc)
{
    Thread *starter = open->track->thread;
    if (starter && starter->state == THREAD_RUNNING)
        thread_read_clock(analysis, starter, now_ns);
    if (starter)
        charge_stack(starter);
    samples_add_wall_only(analysis, open, now_ns, exact_alloc);
    remove_open(analysis, open, FALSE);
}

void pairing_end(Analysis *analysis, Thread *writer, const Event *marker, guint64 exact_alloc)
{
    /* Most ENDs are for the newest START of their thread. */
    Open *open = newest_open(writer);
    if (G_LIKELY(open && open->track->window->id == marker->tid &&
                 !(marker->detail & MARKER_HAS_ID) && writer != &analysis->nobody)) {
        if (!open->track->has_ended)
            note_end(open->track);
    } else if (!(open = find_start(analysis, writer, marker))) {
        pairing_reject(analysis, marker);
        return;
    }

    if (G_UNLIKELY(open->track->thread != writer || writer == &analysis->nobody ||
                   open->is_guessed)) {
        end_elsewhere(analysis, open, marker->time_ns, exact_alloc);
        return;
    }
    thread_read_clock(analysis, writer, marker->time_ns);
    charge_stack(writer);
    note_sample(open, marker->time_ns);
    if (G_UNLIKELY(open->in_thread.newer)) {
        newest_open(writer)->crossed_by = MIN(newest_open(writer)->crossed_by, open->ordinal);
        open->is_crossed = open->ordinal <= writer->last_crossed_ordinal;
        writer->last_crossed_ordinal = analysis->start_count;
    }
    open->is_crossed |= open->crossed_by < open->ordinal;
    remove_open(analysis, open, samples_add(analysis, writer, open, marker->time_ns, exact_alloc));
}

gboolean pairing_try_end(Analysis *analysis, Thread *writer, const Event *marker,
                         guint64 exact_alloc)
{
    Open *open = newest_open(writer);
    if (G_UNLIKELY(!open || open->extra || open->crossed_by < open->ordinal))
        return FALSE;
    Track *track = open->track;
    if (G_UNLIKELY(track->window->id != marker->tid ||
                   !samples_is_ordinary(writer, track->window, marker->time_ns - open->start_ns)))
        return FALSE;
    if (!track->has_ended)
        note_end(track);
    thread_advance_clock(writer, marker->time_ns);
    note_sample(open, marker->time_ns);
    samples_add_ordinary(analysis, writer, open, marker->time_ns, exact_alloc);
    chain_pop(&writer->newest_open);
    chain_pop(&track->newest_open);
    waits_release(analysis, open);
    free_open(analysis, open);
    return TRUE;
}

gboolean pairing_try_pair(Analysis *analysis, Thread *writer, const Event *start, const Event *end)
{
    if (G_UNLIKELY(!samples_is_ordinary(writer, window_at(analysis, start->tid),
                                        end->time_ns - start->time_ns)))
        return FALSE;
    Open open;
    begin_open(analysis, writer, start, &open);
    thread_advance_clock(writer, end->time_ns);
    open.in_thread.newer = NULL;
    open.in_track.older = open.track->newest_open;
    note_sample(&open, end->time_ns);
    samples_add_ordinary(analysis, writer, &open, end->time_ns, 0);
    if (!open.track->has_ended)
        note_end(open.track);
    open.track->open_count--;
    return TRUE;
}

void pairing_note_alloc_counter(Analysis *analysis, Thread *writer, guint64 counter)
{
    Open *open = newest_open(writer);
    if (writer->held) {
        samples_release_held(analysis, writer, &counter);
    } else if (open && !(open->extra && open->extra->has_alloc_counter)) {
        if (!open->extra)
            add_extra(analysis, writer, open, &(Event){0});
        open->extra->has_alloc_counter = TRUE;
        open->extra->alloc_counter = counter;
    }
}

void pairing_reject(Analysis *analysis, const Event *marker)
{
    if (marker->tid == NO_NAME)
        analysis->unopened_spans++;
    else if (marker->kind == EVENT_END)
        window_at(analysis, marker->tid)->unopened++;
    else
        window_at(analysis, marker->tid)->unclosed++;
}

void pairing_drop_opens(Analysis *analysis, Thread *thread)
{
    while (thread->newest_open)
        drop_open(analysis, newest_open(thread));
}

static void drop_orphans_beyond(Analysis *analysis, guint kept_count)
{
    while (analysis->orphan_count > kept_count)
        drop_open(analysis, LINKED(analysis->orphans.oldest, Open, in_thread));
}

void pairing_orphan_opens(Analysis *analysis, Thread *thread)
{
    pairing_note_lost_ends(thread);
    Link *oldest = thread->newest_open;
    while (oldest->older)
        oldest = oldest->older;
    for (Link *link = oldest, *newer; link; link = newer) {
        Open *open = LINKED(link, Open, in_thread);
        newer = link->newer;
        if (open->track->has_ended && !(open->marker_flags & MARKER_HAS_ID)) {
            drop_open(analysis, open);
            continue;
        }
        release_from_thread(analysis, thread, open, FALSE);
        queue_push(&analysis->orphans, link);
        analysis->orphan_count++;
    }
    tracks_detach(analysis, thread);
    drop_orphans_beyond(analysis, MAX_ORPHANS);
}

void pairing_drop_orphans(Analysis *analysis)
{
    drop_orphans_beyond(analysis, 0);
}
