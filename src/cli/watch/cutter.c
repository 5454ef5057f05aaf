#include "cutter.h"

/* A log whose first event is later than this was joined in mid-run. */
#define MAX_START_UP_NS NS_PER_SECOND
/* After so many intervals without events they last a second or more, and then they double. */
#define SHORT_SILENCE 1000
#define LONG_SILENCE 100000
/* The runtime's managers use less than this as a program goes idle. */
#define IDLE_CPU_NS 10000000

struct Cutter {
    Engine *engine;
    guint64 every_ns;
    IntervalFunc take;
    gpointer data;

    gboolean has_begun;
    gboolean is_stopped;
    guint64 from_ns; /* of the present interval */
    guint64 complete_ns;
    guint64 last_event_ns;
    guint64 silent_count; /* of intervals that have ended since then */

    gboolean has_late_events; /* they lie before from_ns, and have been in no report */
    guint64 late_from_ns;
};

/* How it is known that no event before some time is to come. */
typedef enum {
    BY_EVENT,
    BY_LOG,
    BY_ASSUMPTION,
} Evidence;

Cutter *cutter_new(const AnalysisOptions *options, guint64 every_ns, IntervalFunc take,
                   gpointer data)
{
    AnalysisOptions by_interval = *options;
    by_interval.is_by_interval = TRUE;
    by_interval.needs = (Needs){.max_windows = options->needs.max_windows};
    Cutter *cutter = g_new(Cutter, 1);
    *cutter = (Cutter){
        .engine = engine_new(&by_interval), .every_ns = every_ns, .take = take, .data = data};
    return cutter;
}

static guint64 boundary_before(const Cutter *cutter, guint64 time_ns)
{
    return time_ns - time_ns % cutter->every_ns;
}

static guint64 planned_end_ns(const Cutter *cutter)
{
    guint64 least_ns = cutter->silent_count < SHORT_SILENCE ? 0
                       : cutter->silent_count < LONG_SILENCE
                           ? NS_PER_SECOND
                           : cutter->from_ns - cutter->last_event_ns;
    return boundary_before(cutter, cutter->from_ns + MAX(least_ns, cutter->every_ns));
}

/* Mostly the late events are only the collection that the runtime makes when it goes idle. */
static gboolean catch_up(Cutter *cutter, GError **error)
{
    cutter->has_late_events = FALSE;
    g_autoptr(Report) report =
        engine_end_interval(cutter->engine, cutter->late_from_ns, cutter->from_ns);
    return (!report->window_count && report->cpu_ns < IDLE_CPU_NS) ||
           cutter->take(cutter->data, g_steal_pointer(&report), error);
}

static gboolean end_intervals(Cutter *cutter, guint64 until_ns, Evidence evidence, GError **error)
{
    if (!cutter->has_begun || until_ns < cutter->from_ns)
        return TRUE;
    if (cutter->has_late_events && !catch_up(cutter, error))
        return FALSE;
    for (;;) {
        guint64 to_ns = planned_end_ns(cutter);
        if (evidence == BY_EVENT)
            to_ns = MIN(to_ns, boundary_before(cutter, until_ns));
        if (to_ns > until_ns || to_ns <= cutter->from_ns)
            return TRUE;
        Report *report = engine_end_interval(cutter->engine, cutter->from_ns, to_ns);
        if (evidence == BY_ASSUMPTION)
            report->has_gc = report->has_allocated = FALSE;
        cutter->from_ns = to_ns;
        cutter->silent_count++;
        if (!cutter->take(cutter->data, report, error))
            return FALSE;
    }
}

static gsize count_before(const Event *events, gsize count, guint64 time_ns)
{
    gsize low = 0;
    while (low < count) {
        gsize middle = low + (count - low) / 2;
        if (events[middle].time_ns < time_ns)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

/* Feeds the events that share the first one's interval, and takes them off the batch. */
static gboolean feed_interval(Cutter *cutter, EventBatch *rest, GError **error)
{
    guint64 first_ns = rest->events->time_ns;
    if (!cutter->has_begun)
        cutter->from_ns = first_ns > MAX_START_UP_NS ? first_ns : 0;
    cutter->has_begun = TRUE;
    if (!end_intervals(cutter, first_ns, BY_EVENT, error))
        return FALSE;
    if (first_ns < cutter->from_ns && !cutter->has_late_events) {
        cutter->has_late_events = TRUE;
        cutter->late_from_ns = MIN(cutter->complete_ns, first_ns);
    }

    EventBatch part = *rest;
    guint64 end_ns = boundary_before(cutter, first_ns) + cutter->every_ns;
    part.count = MAX(count_before(rest->events, rest->count, end_ns), 1);
    rest->events += part.count;
    rest->count -= part.count;
    cutter->last_event_ns = part.events[part.count - 1].time_ns;
    cutter->silent_count = 0;
    return engine_feed(cutter->engine, &part, error);
}

gboolean cutter_feed(Cutter *cutter, const EventBatch *batch, GError **error)
{
    gboolean is_new_run = batch->count && batch->events->kind == EVENT_SEGMENT &&
                          batch->events->detail & SEGMENT_NEW_RUN;
    if (is_new_run && cutter->has_begun && !cutter_finish(cutter, error))
        return FALSE;

    /* What the reader tells before a run's first event has no time of its own. */
    EventBatch head = *batch;
    for (head.count = 0; head.count < batch->count && !cutter->has_begun; head.count++)
        if (head.events[head.count].time_ns)
            break;
    if (!engine_feed(cutter->engine, &head, error))
        return FALSE;

    EventBatch rest = *batch;
    rest.events += head.count;
    rest.count -= head.count;
    while (rest.count)
        if (!feed_interval(cutter, &rest, error))
            return FALSE;
    cutter->is_stopped = batch->info->stopped;
    cutter->complete_ns = batch->complete_ns;
    return end_intervals(cutter, batch->complete_ns, BY_LOG, error);
}

gboolean cutter_assume_idle(Cutter *cutter, guint64 until_ns, GError **error)
{
    return end_intervals(cutter, until_ns, BY_ASSUMPTION, error);
}

gboolean cutter_finish(Cutter *cutter, GError **error)
{
    if (!cutter->is_stopped) /* else what is open stays so, and is listed */
        engine_finish(cutter->engine, NULL);
    guint64 from_ns = cutter->has_late_events ? cutter->late_from_ns : cutter->from_ns;
    Report *report =
        engine_end_interval(cutter->engine, from_ns, MAX(cutter->complete_ns, from_ns));
    cutter->has_begun = cutter->has_late_events = FALSE;
    cutter->from_ns = cutter->complete_ns = cutter->silent_count = 0;
    return cutter->take(cutter->data, report, error);
}

void cutter_free(Cutter *cutter)
{
    engine_free(cutter->engine);
    g_free(cutter);
}
