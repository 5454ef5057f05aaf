/* Samples or pauses over the run's time, in a fixed number of slots that widen as it goes. */
#pragma once

#include "base/pool.h"
#include "evstats/report.h"

/* The first spans are kept as they are, since a log may have very many windows with few samples.
 * All zeros is empty. */
typedef struct {
    struct Span *spans;
    guint32 count, capacity;
    Slot *slots; /* or NULL */
    guint slot_bits;
} Series;

/* What all series of a run share. */
typedef struct {
    Pool *pool;
    guint64 first_ns;
    guint slot_bits; /* wide enough for every series */
} TimeScale;

/* start_ns must not be before first_ns. */
void series_add(TimeScale *scale, Series *series, guint64 start_ns, guint64 length_ns);

Timeline series_describe(const TimeScale *scale, const Series *series, Report *report);
