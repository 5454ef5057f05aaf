#include "pairing.h"

static guint64 id_key(gboolean is_span, guint32 window_id, guint64 id)
{
    return is_span ? id : id ^ (window_id + G_GUINT64_CONSTANT(1)) * GOLDEN_RATIO;
}

/* Adds the START to the chain of its id, or takes it out. */
static void relink_id(Pairing *pairing, OpenStart *start, gboolean is_added)
{
    guint64 key = id_key(start->is_span, start->own->window_id, start->id->value);
    Link *newest = idmap_get(&pairing->by_id, key);
    if (is_added)
        chain_push(&newest, &start->id->same_id);
    else
        chain_remove(&newest, &start->id->same_id);
    idmap_set(&pairing->by_id, pairing->pool, key, newest);
}

G_GNUC_NO_INLINE static void add_id(Pairing *pairing, OpenStart *start, const Event *marker)
{
    start->id = pool_take(pairing->pool, sizeof(StartId));
    *start->id = (StartId){.value = marker->id, .start = start};
    start->is_span = (marker->detail & MARKER_IS_SPAN) != 0;
    relink_id(pairing, start, TRUE);
}

G_GNUC_NO_INLINE static void remove_id(Pairing *pairing, OpenStart *start)
{
    relink_id(pairing, start, FALSE);
    POOL_FREE(pairing->pool, start->id);
}

void pairing_init_own(OwnStarts *own, ThreadStarts *thread, WindowStarts *window, guint32 window_id)
{
    *own = (OwnStarts){.thread = thread, .window = window, .window_id = window_id};
}

/* Whether its STARTs are among their window's candidates for a handoff. */
static inline gboolean is_listed(const Pairing *pairing, const OwnStarts *own)
{
    return G_UNLIKELY(pairing->expects_handoffs) && !own->has_ended;
}

static int by_ordinal(gconstpointer a, gconstpointer b)
{
    guint64 first = (*(const OpenStart *const *)a)->ordinal;
    guint64 second = (*(const OpenStart *const *)b)->ordinal;
    return (first > second) - (first < second);
}

static void add_candidates(const Pairing *pairing, const Link *newest, GPtrArray *candidates)
{
    for (OpenStart *start = LINKED(newest, OpenStart, in_thread); start; start = older_start(start))
        if (is_listed(pairing, start->own))
            g_ptr_array_add(candidates, start);
}

void pairing_expect_handoffs(Pairing *pairing, const GPtrArray *threads)
{
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    pairing->expects_handoffs = TRUE;
    add_candidates(pairing, pairing->orphans.newest, candidates);
    for (guint i = 0; i < threads->len; i++)
        add_candidates(pairing, ((const ThreadStarts *)threads->pdata[i])->newest, candidates);
    g_ptr_array_sort(candidates, by_ordinal);
    for (guint i = 0; i < candidates->len; i++) {
        OpenStart *start = candidates->pdata[i];
        queue_push(&start->own->window->handoff_candidates, &start->for_handoff);
    }
}

void pairing_open(Pairing *pairing, ThreadStarts *thread, OwnStarts *own, OpenStart *start,
                  const Event *marker)
{
    start->own = own;
    start->id = NULL;
    start->ordinal = ++pairing->start_count;
    start->start_ns = marker->time_ns;
    start->is_span = start->is_guessed = FALSE;
    chain_push(&thread->newest, &start->in_thread);
    chain_push(&own->newest, &start->in_own);
    if (is_listed(pairing, own))
        queue_push(&own->window->handoff_candidates, &start->for_handoff);
    own->has_started = TRUE;
    own->open_count++;
    pairing->open_count++;
    if (G_UNLIKELY(marker->detail & MARKER_HAS_ID))
        add_id(pairing, start, marker);
}

void pairing_remove(Pairing *pairing, ThreadStarts *thread, OpenStart *start, gboolean is_closed)
{
    OwnStarts *own = start->own;
    if (G_LIKELY(thread)) {
        chain_remove(&thread->newest, &start->in_thread);
    } else {
        queue_remove(&pairing->orphans, &start->in_thread);
        pairing->orphan_count--;
    }
    chain_remove(&own->newest, &start->in_own);
    if (is_listed(pairing, own))
        queue_remove(&own->window->handoff_candidates, &start->for_handoff);
    if (G_UNLIKELY(start->id))
        remove_id(pairing, start);
    if (!is_closed)
        own->window->unclosed++;
    own->open_count--;
    pairing->open_count--;
}

/* A thread that ends a window itself is not one that hands it off. */
void pairing_note_first_end(const Pairing *pairing, OwnStarts *own)
{
    for (Link *link = own->newest; is_listed(pairing, own) && link; link = link->older)
        queue_remove(&own->window->handoff_candidates,
                     &LINKED(link, OpenStart, in_own)->for_handoff);
    own->has_ended = TRUE;
}

/* The END could as well be the rival's, so the rival's own END will be a guess too. */
static void note_rival(OpenStart *start, OpenStart *rival)
{
    if (!rival)
        return;
    start->is_guessed = rival->is_guessed = TRUE;
    start->own->window->has_guesses_across_threads |= rival->own != start->own;
}

static gboolean has_id_of(const OpenStart *start, const Event *end)
{
    return start->id && start->id->value == end->id &&
           (end->name == NO_NAME ? start->is_span
                                 : !start->is_span && start->own->window_id == end->name);
}

/* Keys can collide, so the chain may hold other ids. */
static OpenStart *next_with_id(Link *link, const Event *end)
{
    while (link && !has_id_of(LINKED(link, StartId, same_id)->start, end))
        link = link->older;
    return link ? LINKED(link, StartId, same_id)->start : NULL;
}

/* Walks the id's STARTs and the thread's at once, as either list may be long. */
static OpenStart *find_own_by_id(const OwnStarts *own, Link *with_id, const Event *end)
{
    for (Link *link = own->newest; link && with_id; link = link->older, with_id = with_id->older) {
        OpenStart *start = LINKED(link, OpenStart, in_own);
        if (has_id_of(start, end))
            return start;
        start = LINKED(with_id, StartId, same_id)->start;
        if (start->own == own && has_id_of(start, end))
            return start;
    }
    return NULL;
}

/* `writer` and `own` are NULL if the log has no threads. */
static OpenStart *find_by_id(const Pairing *pairing, const ThreadStarts *writer,
                             const OwnStarts *own, const Event *end)
{
    Link *with_id =
        idmap_get(&pairing->by_id, id_key(end->detail & MARKER_IS_SPAN, end->name, end->id));
    OpenStart *start = own ? find_own_by_id(own, with_id, end) : NULL;
    if (start)
        return start;
    start = next_with_id(with_id, end);
    OpenStart *rival = start ? next_with_id(start->id->same_id.older, end) : NULL;
    if (!(rival && writer && rival->own->thread == writer && start->own->thread == writer))
        note_rival(start, rival);
    return start;
}

static OpenStart *find_handoff(const Pairing *pairing, WindowStarts *window)
{
    Link *oldest = window->handoff_candidates.oldest;
    if (!oldest)
        return NULL;
    OpenStart *start = LINKED(oldest, OpenStart, for_handoff);
    const OpenStart *rival =
        LINKED(chain_newer(window->handoff_candidates.newest, oldest), OpenStart, for_handoff);
    if (rival) {
        window->last_contested_ordinal = pairing->start_count;
        window->has_guesses_across_threads |= rival->own != start->own;
    }
    start->is_guessed = start->ordinal <= window->last_contested_ordinal;
    return start;
}

static OpenStart *find_span(Pairing *pairing, const ThreadStarts *writer, const Thread *thread,
                            const Event *end)
{
    OpenStart *start = find_by_id(pairing, thread ? writer : NULL, NULL, end);
    if (!start)
        pairing->unopened_spans++;
    else if (start->own->thread == writer && !start->own->has_ended)
        pairing_note_first_end(pairing, start->own);
    return start;
}

G_GNUC_NO_INLINE OpenStart *pairing_find(Pairing *pairing, const ThreadStarts *writer,
                                         OwnStarts *own, const Thread *thread, const Losses *losses,
                                         const Event *end)
{
    if (!own)
        return find_span(pairing, writer, thread, end);
    gboolean is_seen_whole = thread && thread->is_seen_whole;
    gboolean is_first_marker = !own->has_started && !own->has_ended;
    if (!own->has_ended)
        pairing_note_first_end(pairing, own);

    OpenStart *start = LINKED(own->newest, OpenStart, in_own);
    if (end->detail & MARKER_HAS_ID)
        start = find_by_id(pairing, thread ? writer : NULL, thread ? own : NULL, end);
    else if (!start && is_seen_whole && !own->has_started && !losses->has_missed_events)
        start = find_handoff(pairing, own->window);
    else if (start && !thread)
        note_rival(start, LINKED(start->in_own.older, OpenStart, in_own));
    if (!start) {
        own->window->unopened++;
        own->began_with_end = is_first_marker && is_seen_whole;
    }
    return start;
}

void pairing_reject(Pairing *pairing, WindowStarts *window, const Event *marker)
{
    if (!window)
        pairing->unopened_spans++;
    else if (marker->kind == EVENT_END)
        window->unopened++;
    else
        window->unclosed++;
}

gboolean pairing_can_be_orphan(const OpenStart *start)
{
    return !start->own->has_ended || start->id;
}

void pairing_make_orphan(Pairing *pairing, OpenStart *start)
{
    chain_remove(&start->own->thread->newest, &start->in_thread);
    queue_push(&pairing->orphans, &start->in_thread);
    pairing->orphan_count++;
}

void pairing_detach(OwnStarts *own)
{
    own->thread = NULL;
}
