/* A START and its END, with all that was measured between them. */
#pragma once

#include "runtime/waits.h"

/* What is added up: the report's metrics, and what some of those are worked out from. */
enum {
    TALLY_ALLOC_ESTIMATE = METRIC_COUNT, /* the middle of an allocation range that is tight */
    TALLY_ALL_THREADS_CPU,
    TALLY_UNMEASURED_CHILDREN, /* it forked, and part of what came of that is lost */
    TALLY_COUNT,
};

typedef struct {
    const ThreadTag *thread; /* that started it */
    guint64 start_ns;
    Waited waited;
    guint known; /* bit n: values[n] is set, and exact */
    guint64 values[TALLY_COUNT];
} ClosedSample;

static inline gboolean sample_has(const ClosedSample *sample, guint tally)
{
    return (sample->known >> tally & 1) != 0;
}

static inline void sample_set(ClosedSample *sample, guint tally, guint64 value)
{
    sample->known |= 1U << tally;
    sample->values[tally] = value;
}
