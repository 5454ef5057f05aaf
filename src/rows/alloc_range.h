/* Bounds on what the samples of a row allocated. All zeros is none. */
#pragma once

#include "stats/moments.h"

typedef struct {
    guint64 low_bytes;
    guint64 high_bytes;
    /* Intervals between collections that were touched, but whose bytes were not waited for. They
     * count as the largest of the run, once their epoch is over. */
    guint64 unsized_intervals;
    guint32 last_unsized_epoch;
    guint32 awaited_count; /* samples whose upper bound is still to come */
} AllocRange;

static inline void alloc_range_add(AllocRange *range, guint64 low_bytes, guint64 high_bytes)
{
    range->low_bytes = add_totals(range->low_bytes, low_bytes);
    range->high_bytes = add_totals(range->high_bytes, high_bytes);
}

static inline void alloc_range_add_unsized(AllocRange *range, guint64 intervals, guint32 epoch)
{
    range->unsized_intervals += intervals;
    range->last_unsized_epoch = epoch;
}

static inline void alloc_range_await(AllocRange *range, int change)
{
    range->awaited_count += (guint32)change;
}

static inline void alloc_range_set(AllocRange *range, guint64 low_bytes, guint64 high_bytes)
{
    *range = (AllocRange){.low_bytes = low_bytes, .high_bytes = high_bytes};
}

static inline void alloc_range_merge(AllocRange *into, const AllocRange *from)
{
    if (from->low_bytes | from->high_bytes)
        alloc_range_add(into, from->low_bytes, from->high_bytes);
    alloc_range_add_unsized(into, from->unsized_intervals,
                            MAX(into->last_unsized_epoch, from->last_unsized_epoch));
    into->awaited_count += from->awaited_count;
}
