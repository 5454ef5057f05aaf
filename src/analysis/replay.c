#include "replay.h"

#include "bounds.h"
#include "counters.h"
#include "evstats/error.h"
#include "pairing.h"
#include "slowest.h"
#include "threads.h"
#include "waits.h"
#include "windows.h"

/* With this many windows, they no longer fit the processor's cache. */
#define MANY_WINDOWS 2000
#define PREFETCH_STRIDE 8
/* A batch comes from memory, not from a cache. */
#define PREFETCHED_EVENTS 64

typedef struct {
    Analysis *analysis;
    Event *end;
    const char *text;
    gsize reorderings_left; /* a damaged log could ask for them without end */
} Replay;

/* Whether `later` has to come before the thread can turn up somewhere else. */
static gboolean releases_thread(const Event *later, guint32 tid, const Thread *thread)
{
    if (later->tid != tid)
        return FALSE;
    if (!thread || !thread->home)
        return later->kind == EVENT_CREATE;
    return later->stream == stream_of(thread->home) &&
           (later->kind == EVENT_MIGRATE ||
            (later->kind == EVENT_STOP && thread->state == THREAD_RUNNING));
}

/* Equal times leave the order of capabilities open. If the event's thread has yet to leave
 * another one, that capability's events move to the front. */
G_GNUC_NO_INLINE static gboolean reorder_tie(Replay *replay, Event *event, const Thread *thread)
{
    Event *end = event + MIN(replay->end - event, MAX_TIE);
    Event *release = event + 1;
    while (release < end && release->time_ns == event->time_ns &&
           (release->stream == event->stream || !releases_thread(release, event->tid, thread)))
        release++;
    if (release == end || release->time_ns != event->time_ns || !replay->reorderings_left)
        return FALSE;

    replay->reorderings_left--;
    guint16 stream = release->stream;
    for (Event *each = event; each <= release; each++) {
        if (each->stream != stream)
            continue;
        Event moved = *each;
        memmove(event + 1, event, (gsize)(each - event) * sizeof(Event));
        *event++ = moved;
    }
    return TRUE;
}

static void note_lost_capability(Analysis *analysis, Capability *capability)
{
    analysis->lost_capabilities += !capability->is_lost;
    analysis->is_lossy = analysis->has_missed_events = capability->is_lost = TRUE;
}

static void migrate(Analysis *analysis, Thread *thread, guint stream)
{
    analysis->has_migrations = TRUE;
    thread->home = place_of(analysis, stream);
    if (G_UNLIKELY(stream >= analysis->present_capabilities) && analysis->is_lossy &&
        stream >= analysis->stream_limit)
        note_lost_capability(analysis, &analysis->capabilities[stream]);
}

/* Returns FALSE if other events were moved to its place. */
static inline gboolean replay_arrival(Replay *replay, Analysis *analysis, Event *event,
                                      gboolean is_run)
{
    Thread *thread = thread_find(analysis, event->tid);
    if (G_UNLIKELY(!thread_is_expected(analysis, thread, event->stream))) {
        if (!analysis->is_untimed && reorder_tie(replay, event, thread))
            return FALSE;
        thread = thread_arrive(analysis, event->tid, event->stream);
        if (!thread)
            return TRUE;
    }
    if (is_run)
        thread_run(analysis, thread, event->stream, event->time_ns);
    else
        migrate(analysis, thread, (guint)event->value);
    return TRUE;
}

/* Where a log starts or resumes amid a slice, the STOP that ends it tells whose it is. */
static void find_running_thread(Replay *replay, const Event *event)
{
    Analysis *analysis = replay->analysis;
    Capability *capability = &analysis->capabilities[event->stream];
    if (capability->searched_batch == analysis->batch_number ||
        analysis->unscheduled_batch == analysis->batch_number)
        return;

    gboolean is_scheduled = FALSE;
    for (const Event *later = event; later < replay->end; later++) {
        is_scheduled |= later->kind == EVENT_RUN || later->kind == EVENT_STOP;
        if (later->stream != event->stream ||
            (later->kind != EVENT_RUN && later->kind != EVENT_STOP && later->kind != EVENT_LOST))
            continue;
        Thread *thread = later->kind == EVENT_STOP && !analysis->is_untimed
                             ? thread_arrive(analysis, later->tid, event->stream)
                             : NULL;
        if (!thread)
            break;
        thread_run(analysis, thread, event->stream, event->time_ns);
        thread->is_slice_partial = TRUE;
        return;
    }
    capability->searched_batch = analysis->batch_number;
    analysis->report->has_threads |= is_scheduled;
    if (!is_scheduled && !analysis->stream_limit)
        analysis->unscheduled_batch = analysis->batch_number;
}

/* NULL if the message is of a thread that cannot be told. */
G_GNUC_NO_INLINE static Thread *find_writer(Replay *replay, const Event *event)
{
    Analysis *analysis = replay->analysis;
    find_running_thread(replay, event);
    Thread *running = analysis->capabilities[event->stream].running;
    if (running || analysis->stream_limit || analysis->report->has_threads)
        return running;
    return analysis->lost_capabilities ? NULL : &analysis->nobody;
}

static inline MessageState *message_state(Capability *capability)
{
    return G_LIKELY(capability->running) ? &capability->running->messages : &capability->messages;
}

/* All that tells a marker from another, but for its id. */
static inline guint64 identity_of(const Event *marker)
{
    return marker->head & ~event_head(0, G_MAXUINT16, 0, 0);
}

/* GHC logs its passes through both channels, one right after the other. */
static inline gboolean is_repeat(const MessageState *state, const Event *marker)
{
    return (identity_of(marker) ^ state->last_marker) ==
               event_head(0, 0, 0, CHANNEL_EVENT ^ CHANNEL_MARKER) &&
           marker->value == state->last_marker_id;
}

static inline void remember_marker(MessageState *state, const Event *marker)
{
    *state = (MessageState){identity_of(marker), marker->value, 0};
}

G_GNUC_NO_INLINE __attribute__((flatten)) static void replay_any_marker(Replay *replay,
                                                                        const Event *event)
{
    Analysis *analysis = replay->analysis;
    Capability *capability = &analysis->capabilities[event->stream];
    Thread *writer =
        G_LIKELY(capability->running) ? capability->running : find_writer(replay, event);
    MessageState *state = message_state(capability);
    if (G_UNLIKELY(is_repeat(state, event))) {
        state->last_marker = 0;
        return;
    }
    if (G_UNLIKELY(!writer))
        pairing_reject(analysis, event);
    else if (event->kind == EVENT_END)
        pairing_end(analysis, writer, event, state->exact_alloc);
    else
        pairing_start(analysis, writer, event);
    remember_marker(state, event);
}

/* The running thread, if the marker is of the kind that pairing.h has shortcuts for. */
static inline Thread *plain_writer(const Analysis *analysis, const Event *marker)
{
    Thread *writer = analysis->capabilities[marker->stream].running;
    return G_LIKELY(writer && marker->detail == CHANNEL_EVENT && !analysis->inspects_samples &&
                    !is_repeat(&writer->messages, marker))
               ? writer
               : NULL;
}

/* Returns the last event that it dealt with. */
static inline Event *replay_start(Replay *replay, Analysis *analysis, Event *event)
{
    const guint64 start_to_end = event_head(0, 0, EVENT_START ^ EVENT_END, 0);
    Thread *writer = plain_writer(analysis, event);
    if (G_UNLIKELY(!writer)) {
        replay_any_marker(replay, event);
        return event;
    }
    if (event + 1 < replay->end && (event[1].head ^ event->head) == start_to_end &&
        pairing_try_pair(analysis, writer, event, event + 1))
        event++;
    else
        pairing_start(analysis, writer, event);
    remember_marker(&writer->messages, event);
    return event;
}

static inline void replay_end(Replay *replay, Analysis *analysis, const Event *event)
{
    Thread *writer = plain_writer(analysis, event);
    if (G_LIKELY(writer && pairing_try_end(analysis, writer, event, writer->messages.exact_alloc)))
        remember_marker(&writer->messages, event);
    else
        replay_any_marker(replay, event);
}

static void replay_loss(Analysis *analysis, const Event *event)
{
    Capability *capability = &analysis->capabilities[event->stream];
    if (event->kind == EVENT_LOST)
        waits_note_pause(analysis, event);
    if (event->stream == PROCESS_STREAM)
        return;
    capability->losses += LOSS_STEP;
    capability->messages = (MessageState){0};
    bounds_taint(analysis, event->stream);
    if (capability->running)
        thread_interrupt(analysis, capability->running);
    pairing_drop_opens(analysis, &analysis->nobody);
    if (event->kind == EVENT_LOST) {
        note_lost_capability(analysis, capability);
    } else {
        analysis->lost_capabilities -= capability->is_lost;
        capability->is_lost = FALSE;
    }
}

/* Patched logs without scheduler events: each message names its thread, and that is all. */
static void replay_on_thread(Analysis *analysis, const Event *event)
{
    Thread *thread = analysis->stream_limit ? NULL : thread_get(analysis, event->tid);
    if (!thread)
        return;
    guint32 place = place_of(analysis, event->stream);
    analysis->has_unordered_threads |= thread->home && thread->home != place;
    analysis->report->has_threads = TRUE;
    if (analysis->capabilities[event->stream].running)
        thread_interrupt(analysis, analysis->capabilities[event->stream].running);
    thread_interrupt(analysis, thread);
    thread->home = place;
    thread->state = THREAD_RUNNING;
    analysis->capabilities[event->stream].running = thread;
}

static void choose_dialect(Analysis *analysis, gboolean is_untimed)
{
    analysis->is_untimed = is_untimed;
    analysis->report->is_timed = !is_untimed;
    if (!is_untimed)
        return;
    analysis->has_counted_cpu = analysis->wants_extras = analysis->wants_visits = TRUE;
    analysis->inspects_samples = TRUE;
    counters_use_patched_names(analysis->report);
    if (analysis->options->needs_time)
        (void)FAIL(&analysis->error, USAGE, "%s needs timestamps, which a patched GHC's log lacks",
                   analysis->options->needs_time);
}

/* Logging was off between two segments, or they are of different runs. */
static void end_segment(Analysis *analysis, gboolean is_end_of_run)
{
    Event loss = {.time_ns = analysis->now_ns, .kind = EVENT_LOST};
    for (; loss.stream < MAX_STREAMS; loss.stream++) {
        Capability *capability = &analysis->capabilities[loss.stream];
        waits_note_pause(analysis, &loss);
        bounds_taint(analysis, loss.stream);
        capability->is_lost = FALSE;
        if (is_end_of_run)
            capability->allocated_bytes = 0;
    }
    analysis->lost_capabilities = 0;
    pairing_drop_orphans(analysis);
    (is_end_of_run ? threads_finish_all : threads_lose_track)(analysis);
}

static void replay_segment(Analysis *analysis, const Event *event)
{
    gboolean is_untimed = (event->detail & SEGMENT_UNTIMED) != 0;
    if (analysis->segment_count++ == 0)
        choose_dialect(analysis, is_untimed);
    else if (is_untimed == analysis->is_untimed)
        end_segment(analysis, event->detail & SEGMENT_NEW_RUN);
    else
        (void)FAIL(&analysis->error, INPUT, "it joins the logs of a stock and a patched GHC");
    analysis->is_lossy = (event->detail & SEGMENT_LOSSY) != 0;
    analysis->present_capabilities = (guint)event->value;
    analysis->has_missed_events = analysis->is_lossy && event->value == 0;
}

G_GNUC_NO_INLINE static void replay_rare(Replay *replay, const Event *event)
{
    Analysis *analysis = replay->analysis;
    const char *text = replay->text;
    switch (event->kind) {
    case EVENT_HEAP_ALLOCATED:
        bounds_read(analysis, event);
        break;
    case EVENT_LOG_WRITE:
        waits_note_log_write(analysis, event);
        break;
    case EVENT_ON_THREAD:
        replay_on_thread(analysis, event);
        break;
    case EVENT_LOST:
    case EVENT_RESUMED:
        replay_loss(analysis, event);
        break;
    case EVENT_SEGMENT:
        replay_segment(analysis, event);
        break;
    case EVENT_LABEL:
        thread_label(analysis, event, text);
        break;
    case EVENT_COUNTER_NAMES:
        counters_set_names(analysis, text + event->text.offset, event->text.length);
        break;
    default:
        waits_note_pause(analysis, event);
        break;
    }
}

G_ALWAYS_INLINE static inline void prefetch_bytes(const void *memory, gsize bytes)
{
    /* The last step covers memory that starts within a line. */
    for (gsize offset = 0; memory && offset < bytes + 48; offset += 64)
        __builtin_prefetch((const char *)memory + offset, 1);
}

static inline void note_exact_alloc(Analysis *analysis, const Event *event)
{
    gboolean is_exact = !(event->detail & USAGE_UNKNOWN) && event->value < OVERFLOWED;
    message_state(&analysis->capabilities[event->stream])->exact_alloc =
        is_exact ? event->value + 1 : 0;
}

/* Two strides ahead, the markers' windows; one stride ahead, what those point to. GCC would drop a
 * call to a function that only prefetches. */
G_ALWAYS_INLINE static inline void prefetch_windows(const Replay *replay, const Event *event)
{
    if (replay->end - event < 3L * PREFETCH_STRIDE)
        return;
    for (const Event *soon = event + PREFETCH_STRIDE; soon < event + 2L * PREFETCH_STRIDE; soon++) {
        const Event *later = soon + PREFETCH_STRIDE;
        if (later->kind == EVENT_START)
            prefetch_bytes(window_at(replay->analysis, later->tid), offsetof(Window, times));
        const Window *window =
            soon->kind == EVENT_START ? window_at(replay->analysis, soon->tid) : NULL;
        if (window && window->last_track && window->slowest) {
            prefetch_bytes(window->last_track, offsetof(Track, row.times));
            prefetch_bytes(window->slowest, SLOWEST_BYTES);
            prefetch_bytes(window->unbroken.newest, sizeof(Chunk));
        }
    }
}

/* Returns the next event to replay: the first from `stop` on, or the batch's end after a fault.
 * All that it calls is inlined, but for what is marked as too rare for that. */
G_GNUC_NO_INLINE __attribute__((flatten)) static Event *replay_until(Replay *replay, Event *event,
                                                                     const Event *stop)
{
    Analysis *analysis = replay->analysis;
    while (event < stop) {
        __builtin_prefetch(event + PREFETCHED_EVENTS);
        switch (event->kind) {
        case EVENT_START:
            event = replay_start(replay, analysis, event);
            break;
        case EVENT_END:
            replay_end(replay, analysis, event);
            break;
        case EVENT_RUN:
            if (!replay_arrival(replay, analysis, event, TRUE))
                continue;
            break;
        case EVENT_MIGRATE:
            if (!replay_arrival(replay, analysis, event, FALSE))
                continue;
            break;
        case EVENT_STOP:
            thread_stop(analysis, event);
            break;
        case EVENT_WAKEUP:
            waits_wake(analysis, event);
            break;
        case EVENT_CREATE:
            thread_create(analysis, event);
            break;
        case EVENT_SAME_LABEL:
            thread_label(analysis, event, NULL);
            break;
        case EVENT_USAGE:
            if (G_UNLIKELY(!analysis->capabilities[event->stream].running) && !analysis->is_untimed)
                find_writer(replay, event);
            counters_add(analysis, event);
            break;
        case EVENT_WINDOW_ALLOC:
            note_exact_alloc(analysis, event);
            break;
        case EVENT_MESSAGE:
            message_state(&analysis->capabilities[event->stream])->last_marker = 0;
            break;
        default:
            replay_rare(replay, event);
            if (analysis->error)
                return replay->end;
            break;
        }
        event++;
    }
    return event;
}

void replay_batch(Analysis *analysis, EventBatch *batch)
{
    Replay replay = {analysis, batch->events + batch->count, batch->text->str, 2 * batch->count};
    gssize stride = analysis->window_count > MANY_WINDOWS ? PREFETCH_STRIDE : G_MAXSSIZE;
    analysis->batch_number++;
    for (Event *event = batch->events; event < replay.end;) {
        prefetch_windows(&replay, event);
        event = replay_until(&replay, event, event + MIN(stride, replay.end - event));
    }
    analysis->now_ns = replay.end[-1].time_ns;
}
