#include "replay.h"

#include "evstats/error.h"
#include "figures.h"
#include "markers.h"
#include "prefetch.h"
#include "profiling.h"
#include "scheduling.h"

/* A batch comes from memory, not from this core's cache. */
#define PREFETCHED_EVENTS 64

typedef struct {
    Event *end;
    const char *text;
    gsize reorderings_left; /* a damaged log could ask for them without end */
} Batch;

/* Whether `later` has to come before the thread can turn up somewhere else. */
static gboolean releases_thread(const Event *later, guint32 tid, const Thread *thread)
{
    if (!thread || thread->home == NO_HOME)
        return later->kind == EVENT_CREATE && later->tid == tid;
    return (later->kind == EVENT_MIGRATE ||
            (later->kind == EVENT_STOP && thread->state == THREAD_RUNNING)) &&
           later->tid == tid && later->stream == thread->home;
}

/* Equal times leave the order of capabilities open. If the event's thread has yet to leave
 * another one, that capability's events move to the front. */
G_GNUC_NO_INLINE static gboolean reorder_tie(Batch *batch, Event *event, const Thread *thread)
{
    Event *end = event + MIN(batch->end - event, MAX_TIE);
    Event *release = event + 1;
    while (release < end && release->time_ns == event->time_ns &&
           (release->stream == event->stream || !releases_thread(release, event->tid, thread)))
        release++;
    if (release == end || release->time_ns != event->time_ns || !batch->reorderings_left)
        return FALSE;

    batch->reorderings_left--;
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

/* Takes a RUN or a MIGRATE. Returns FALSE if other events were moved to its place. */
static inline gboolean replay_arrival(Engine *engine, Batch *batch, Event *event, gboolean is_run)
{
    ThreadParts *thread = scheduling_find(engine, event->tid);
    if (G_UNLIKELY(!thread ||
                   !thread_is_expected(&thread->thread, &engine->losses, event->stream))) {
        if (engine->traits.has_times && reorder_tie(batch, event, (Thread *)thread))
            return FALSE;
        thread = scheduling_arrive(engine, event);
        if (!thread)
            return TRUE;
    }
    if (is_run)
        scheduling_run(engine, thread, event);
    else
        scheduling_migrate(engine, thread, event);
    return TRUE;
}

static void replay_pause(Engine *engine, const Event *event)
{
    if (pauses_note(&engine->pauses, event))
        figures_note_pause(engine, engine->pauses.pause_start_ns, event->time_ns);
}

static void replay_heap_total(Engine *engine, const Event *event)
{
    ThreadParts *running = running_on(engine, event->stream);
    guint64 bytes;
    if (pauses_read_heap(&engine->pauses, event, &bytes) &&
        ranges_read_heap(&engine->ranges, event->stream, bytes) && running)
        ranges_run(&engine->ranges, &running->range, &running->thread, event->stream);
}

static void replay_loss(Engine *engine, const Event *event)
{
    losses_note(&engine->losses, event);
    if (event->kind == EVENT_LOST)
        replay_pause(engine, event);
    if (event->kind == EVENT_LOSSY || event->stream == PROCESS_STREAM)
        return;
    messages_forget(&engine->unowned_messages[event->stream]);
    ranges_taint(&engine->ranges, event->stream);
    if (running_on(engine, event->stream))
        scheduling_interrupt(engine, running_on(engine, event->stream));
    markers_drop_starts(engine, &engine->nobody);
}

/* Logging was off between two segments, or they are of different runs. */
static void end_segment(Engine *engine, gboolean is_end_of_run)
{
    for (Event loss = {.time_ns = engine->now_ns, .kind = EVENT_LOST}; loss.stream < MAX_STREAMS;
         loss.stream++) {
        replay_pause(engine, &loss);
        ranges_taint(&engine->ranges, loss.stream);
    }
    if (is_end_of_run) {
        pauses_end_run(&engine->pauses);
        scheduling_end_run(engine);
    } else {
        scheduling_lose_track(engine);
    }
}

static void replay_header(Engine *engine, const Event *event)
{
    gboolean is_first = !engine->traits.is_known;
    if (!traits_read_header(&engine->traits, event))
        (void)FAIL(&engine->error, INPUT, "it joins the logs of a stock and a patched GHC");
    else if (engine->options.needs_time && !engine->traits.has_times)
        (void)FAIL(&engine->error, USAGE, "%s needs timestamps, which a patched GHC's log lacks",
                   engine->options.needs_time);
    else if (is_first)
        figures_adapt(engine);
    else
        end_segment(engine, event->detail & SEGMENT_NEW_RUN);
    losses_note(&engine->losses, event);
    threads_read_header(&engine->threads, event);
}

G_GNUC_NO_INLINE static void replay_rare(Engine *engine, const Event *event, const char *text)
{
    ThreadParts *running = running_on(engine, event->stream);
    switch (event->kind) {
    case EVENT_HEAP_ALLOCATED:
        replay_heap_total(engine, event);
        break;
    case EVENT_LOG_WRITE:
        scheduling_write_log(engine, event);
        break;
    case EVENT_ON_THREAD:
        scheduling_name_writer(engine, event);
        break;
    case EVENT_CALL_WAIT:
        waits_split_call(&engine->waits, running ? &running->waits : NULL,
                         running ? &running->call : NULL, event->value);
        break;
    case EVENT_ALLOC_COUNTER:
        markers_take_other(engine, event);
        break;
    case EVENT_LOST:
    case EVENT_RESUMED:
    case EVENT_LOSSY:
        replay_loss(engine, event);
        break;
    case EVENT_SEGMENT:
        replay_header(engine, event);
        break;
    case EVENT_LABEL:
        scheduling_label(engine, event, text);
        break;
    case EVENT_BINARY:
    case EVENT_COST_CENTRE:
        functions_define(&engine->functions, event, text);
        break;
    case EVENT_COUNTER_NAMES:
        if (!engine->pairing.start_count)
            traits_name_counters(&engine->traits, text + event->text.offset, event->text.length);
        break;
    default:
        replay_pause(engine, event);
        break;
    }
}

/* All that this calls is inlined into one loop, but for what is marked as too rare for that.
 * Returns the next event, which is `until` or the one after it; or the batch's end, after an error.
 */
G_GNUC_NO_INLINE __attribute__((flatten)) static Event *
replay_until(Engine *engine, Event *event, const Event *until, Batch *batch)
{
    while (event < until) {
        __builtin_prefetch(event + PREFETCHED_EVENTS);
        guint8 kind = event->kind;
        if (kind == EVENT_RUN) {
            if (!replay_arrival(engine, batch, event, TRUE))
                continue;
        } else if (kind == EVENT_STOP) {
            scheduling_stop(engine, event);
        } else if (kind == EVENT_START) {
            event += markers_start(engine, event, batch->end);
        } else if (kind == EVENT_END) {
            markers_end(engine, event);
        } else if (kind == EVENT_WAKEUP) {
            scheduling_wake(engine, event);
        } else if (kind == EVENT_CREATE) {
            scheduling_create(engine, event);
        } else if (kind == EVENT_SAME_LABEL) {
            scheduling_label(engine, event, NULL);
        } else if (kind == EVENT_MIGRATE) {
            if (!replay_arrival(engine, batch, event, FALSE))
                continue;
        } else if (kind == EVENT_USAGE) {
            scheduling_use(engine, event);
        } else if (kind == EVENT_WINDOW_ALLOC || kind == EVENT_MESSAGE) {
            markers_take_other(engine, event);
        } else if (kind == EVENT_STACK_SAMPLE || kind == EVENT_CODE_SAMPLE) {
            profiling_take(engine, event, batch->text);
        } else {
            if (!engine->error)
                replay_rare(engine, event, batch->text);
            if (engine->error)
                return batch->end;
        }
        event++;
    }
    return event;
}

void replay_events(Engine *engine, Event *events, gsize count, const char *text)
{
    Event *end = events + count;
    Batch batch = {end, text, 2 * count};
    gboolean has_many_windows = engine->windows.count > MANY_WINDOWS;
    for (Event *event = events; event < end;)
        event =
            replay_until(engine, event,
                         has_many_windows ? prefetch_for_starts(engine, event, end) : end, &batch);
}
