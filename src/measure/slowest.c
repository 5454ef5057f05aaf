#include "slowest.h"

#include "report/builder.h"

typedef struct SlowDetails {
    WaitClocks waits;
    guint64 values[METRIC_COUNT];
} SlowDetails;

/* NULL for a sample that has no more to it than its length. */
static SlowDetails *details_new(Pool *pool, const ClosedSample *sample, guint64 length_ns)
{
    if (!sample->waited.runnable_ns && !sample->waited.from && !(sample->known >> METRIC_ALLOC) &&
        (!sample_has(sample, METRIC_CPU) || sample->values[METRIC_CPU] == length_ns))
        return NULL;
    SlowDetails *details = POOL_NEW0(pool, SlowDetails);
    wait_clocks_add(&details->waits, sample->waited);
    for (Metric metric = METRIC_CPU; metric < METRIC_COUNT; metric++)
        if (sample_has(sample, metric))
            details->values[metric] = sample->values[metric];
    return details;
}

G_GNUC_NO_INLINE void slowest_insert(WindowSlowest *slowest, Pool *pool, const ClosedSample *sample,
                                     guint64 length_ns)
{
    if (!slowest->samples)
        slowest->samples = pool_take_zeroed(pool, SLOWEST_COUNT * sizeof(Slow));
    Slow *samples = slowest->samples;
    guint place = MIN(slowest->count, SLOWEST_COUNT - 1);
    label_unref(samples[place].label, pool);
    POOL_FREE(pool, samples[place].details);
    slowest->count = place + 1;
    for (; place > 0 && samples[place - 1].length_ns < length_ns; place--)
        samples[place] = samples[place - 1];

    samples[place] = (Slow){.length_ns = length_ns,
                            .start_ns = sample->start_ns,
                            .label = label_ref(sample->thread->label),
                            .details = details_new(pool, sample, length_ns),
                            .tid = sample->thread->tid,
                            .known = (guint16)(sample->known & ((1U << METRIC_COUNT) - 1)),
                            .has_tid = (guint8)sample->thread->has_tid};
    if (slowest->count == SLOWEST_COUNT)
        slowest->floor_ns = samples[SLOWEST_COUNT - 1].length_ns + 1;
}

void slowest_restart(WindowSlowest *slowest, Pool *pool)
{
    for (guint i = 0; i < slowest->count; i++) {
        label_unref(slowest->samples[i].label, pool);
        POOL_FREE(pool, slowest->samples[i].details);
    }
    pool_give(pool, slowest->samples, SLOWEST_COUNT * sizeof(Slow));
    *slowest = (WindowSlowest){0};
}

void slowest_describe(const WindowSlowest *slowest, guint shown_metrics, Report *report,
                      WindowReport *window)
{
    static const SlowDetails no_details;
    window->slowest_count = slowest->count;
    for (guint i = 0; i < slowest->count; i++) {
        const Slow *slow = &slowest->samples[i];
        const SlowDetails *details = slow->details ? slow->details : &no_details;
        Measurement *measurement = &window->slowest[i].measurement;
        *measurement = (Measurement){
            .thread = {slow->has_tid, slow->tid, report_keep_text(report, label_text(slow->label))},
            .start_ns = slow->start_ns,
            .known = slow->known & shown_metrics};
        memcpy(measurement->values, details->values, sizeof measurement->values);
        measurement->values[METRIC_WALL] = slow->length_ns;
        if (!slow->details)
            measurement->values[METRIC_CPU] = slow->length_ns;
        if (window->breakdown.is_known)
            wait_clocks_describe(&details->waits, slow->length_ns, &window->slowest[i].breakdown);
    }
}
