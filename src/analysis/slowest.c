#include "slowest.h"

#include "counters.h"
#include "tracks.h"

/* Apart from Slow, as a log with very many names mostly needs none. */
typedef struct {
    Waits waits;
    guint64 values[METRIC_COUNT];
} SlowDetails;

struct Slow {
    guint64 slowness;
    guint64 cpu_ns;
    guint64 start_ns;
    Label *label;
    SlowDetails *details;
    guint32 tid;
    guint16 known;
    guint8 has_tid;
};

G_STATIC_ASSERT(SLOWEST_COUNT * sizeof(Slow) <= SLOWEST_BYTES);

G_GNUC_NO_INLINE void slowest_add(Analysis *analysis, const Track *track,
                                  const Measurement *measurement, const Waits *waits)
{
    Window *window = track->window;
    if (!window->slowest)
        window->slowest = pool_keep(&analysis->pool, SLOWEST_BYTES);
    Slow added = {.slowness = slowness(analysis, measurement),
                  .cpu_ns = measurement->values[METRIC_CPU],
                  .start_ns = measurement->start_ns,
                  .label = label_ref(track_label(track)),
                  .tid = track->row.tid,
                  .known = (guint16)measurement->known,
                  .has_tid = track->row.thread_count > 0};
    if (waits || measurement->known >> METRIC_ALLOC) {
        added.details = POOL_NEW0(&analysis->pool, SlowDetails);
        if (waits)
            added.details->waits = *waits;
        for (guint metric = METRIC_ALLOC; metric < METRIC_COUNT; metric++)
            if (is_measured(measurement, metric))
                added.details->values[metric] = measurement->values[metric];
    }

    guint place = MIN(window->slowest_count, SLOWEST_COUNT - 1);
    label_unref(window->slowest[place].label, &analysis->pool);
    POOL_FREE(&analysis->pool, window->slowest[place].details);
    window->slowest_count = place + 1;
    for (; place > 0 && window->slowest[place - 1].slowness < added.slowness; place--)
        window->slowest[place] = window->slowest[place - 1];
    window->slowest[place] = added;
    if (window->slowest_count == SLOWEST_COUNT)
        window->slowest_floor = window->slowest[SLOWEST_COUNT - 1].slowness + 1;
}

void breakdown_from_waits(const Waits *waits, guint64 wall_ns, Breakdown *breakdown)
{
    *breakdown = (Breakdown){.is_known = TRUE, .ns[CAUSE_RUNNING] = wall_ns};
    for (guint cause = 0; cause < CAUSE_RUNNING; cause++) {
        breakdown->ns[cause] = waits->ns[cause];
        breakdown->ns[CAUSE_RUNNING] -= waits->ns[cause];
    }
}

void slowest_describe(const Analysis *analysis, const Window *window, WindowReport *report)
{
    static const SlowDetails no_details;
    for (guint i = 0; i < window->slowest_count; i++) {
        const Slow *slow = &window->slowest[i];
        const SlowDetails *details = slow->details ? slow->details : &no_details;
        if (analysis->is_untimed && !(slow->known & 1U << METRIC_CPU))
            continue;
        SlowSample *sample = &report->slowest[report->slowest_count++];
        Measurement *measurement = &sample->measurement;
        *measurement = (Measurement){.thread = {slow->has_tid, slow->tid, label_text(slow->label)},
                                     .start_ns = slow->start_ns,
                                     .known = slow->known};
        memcpy(measurement->values, details->values, sizeof measurement->values);
        measurement->values[METRIC_WALL] = slow->slowness;
        measurement->values[METRIC_CPU] = slow->cpu_ns;
        if (window->has_false_exact)
            measurement->known &= ~(1U << METRIC_ALLOC);
        if (analysis->is_untimed)
            measurement->known &= ~(1U << METRIC_ALL_THREADS_CPU);
        if (report->breakdown.is_known)
            breakdown_from_waits(&details->waits, slow->slowness, &sample->breakdown);
    }
}
