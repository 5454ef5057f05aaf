#include "replay.h"

#include "bounds.h"
#include "counters.h"
#include "losses.h"
#include "messages.h"
#include "prefetch.h"
#include "threads.h"
#include "waits.h"

/* A batch comes from memory, not from a cache. */
#define PREFETCHED_EVENTS 64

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

static void migrate(Analysis *analysis, Thread *thread, guint stream)
{
    analysis->has_migrations = TRUE;
    thread->home = place_of(analysis, stream);
    if (G_UNLIKELY(stream >= analysis->present_capabilities) && analysis->is_lossy &&
        stream >= analysis->stream_limit)
        losses_note_capability(analysis, &analysis->capabilities[stream]);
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
    if (is_run) {
        thread_run(analysis, thread, event->stream, event->time_ns);
        thread->is_slice_partial = event->detail == RUN_WAS_UNDERWAY;
    } else {
        migrate(analysis, thread, (guint)event->value);
    }
    return TRUE;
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
        messages_name_writer(analysis, event);
        break;
    case EVENT_CALL_WAIT:
        waits_split_call(analysis, event);
        break;
    case EVENT_ALLOC_COUNTER:
        messages_note_other(analysis, event);
        break;
    case EVENT_LOST:
    case EVENT_RESUMED:
        losses_note(analysis, event);
        break;
    case EVENT_SEGMENT:
        losses_begin_segment(analysis, event);
        break;
    case EVENT_LOSSY:
        losses_expect(analysis, event);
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
            event = messages_start(replay, analysis, event);
            break;
        case EVENT_END:
            messages_end(replay, analysis, event);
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
            counters_add(analysis, event);
            break;
        case EVENT_WINDOW_ALLOC:
            messages_note_exact_alloc(analysis, event);
            break;
        case EVENT_MESSAGE:
            messages_note_other(analysis, event);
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

void replay_batch(Analysis *analysis, const EventBatch *batch)
{
    Replay replay = {analysis, batch->events + batch->count, batch->text, 2 * batch->count};
    gssize stride = analysis->window_count > MANY_WINDOWS ? PREFETCH_STRIDE : G_MAXSSIZE;
    for (Event *event = batch->events; event < replay.end;) {
        prefetch_windows(&replay, event);
        event = replay_until(&replay, event, event + MIN(stride, replay.end - event));
    }
    analysis->now_ns = replay.end[-1].time_ns;
}
