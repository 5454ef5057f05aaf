/* Each window's longest samples. Of equally long ones, the earlier stay. */
#pragma once

#include "windows/sample.h"

typedef struct {
    guint64 length_ns;
    guint64 start_ns;
    Label *label;
    struct SlowDetails *details; /* apart, as a log with very many names mostly needs none */
    guint32 tid;
    guint16 known;
    guint8 has_tid;
} Slow;

/* All zeros is a window without samples. */
typedef struct {
    guint64 floor_ns; /* a shorter sample is not among them */
    Slow *samples;
    guint count;
} WindowSlowest;

void slowest_insert(WindowSlowest *slowest, Pool *pool, const ClosedSample *sample,
                    guint64 length_ns);

static inline void slowest_add(WindowSlowest *slowest, Pool *pool, const ClosedSample *sample)
{
    /* A log without times has only CPU time to go by. */
    Metric metric = G_LIKELY(sample_has(sample, METRIC_WALL)) ? METRIC_WALL : METRIC_CPU;
    if (G_LIKELY(!sample_has(sample, metric) || sample->values[metric] < slowest->floor_ns))
        return;
    ClosedSample copy; /* field by field, so that the caller's can stay in registers */
    copy.thread = sample->thread;
    copy.start_ns = sample->start_ns;
    copy.waited = (Waited){sample->waited.runnable_ns, sample->waited.from, sample->waited.to};
    copy.known = sample->known;
#pragma GCC unroll 16
    for (guint tally = 0; tally < METRIC_COUNT; tally++)
        if (sample_has(sample, tally))
            copy.values[tally] = sample->values[tally];
    slowest_insert(slowest, pool, &copy, sample->values[metric]);
}

void slowest_restart(WindowSlowest *slowest, Pool *pool);

/* After the window's breakdown. shown_metrics has a bit for each metric that may be given. */
void slowest_describe(const WindowSlowest *slowest, guint shown_metrics, Report *report,
                      WindowReport *window);
