#include "range_figure.h"

Bounds range_bounds(const Ranges *ranges, const Row *row, const WindowRange *joint)
{
    const AllocRange *range = &row->range;
    guint64 low_bytes = range->low_bytes & OVERFLOWED ? 0 : range->low_bytes;
    Wide high_bytes =
        range->high_bytes + (Wide)range->unsized_intervals * ranges->largest_interval_bytes;
    if (joint && !joint->has_wrong_high)
        high_bytes = MIN(high_bytes, joint->high_bytes);
    if (joint && !joint->uncounted_starts && joint->low_bytes > (gint64)low_bytes)
        low_bytes = (guint64)joint->low_bytes;
    gboolean is_bounded = range->last_unsized_epoch < ranges->epoch && !range->awaited_count &&
                          high_bytes < OVERFLOWED;
    return (Bounds){low_bytes, is_bounded ? (guint64)high_bytes : UNBOUNDED};
}

Bounds range_narrow(Bounds row, Bounds window, gboolean is_only_row)
{
    return (Bounds){is_only_row ? window.low_bytes : row.low_bytes,
                    row.high_bytes == UNBOUNDED ? UNBOUNDED
                                                : MIN(row.high_bytes, window.high_bytes)};
}

/* The estimates stand in for the samples only if each one has a tight range. */
void range_describe(Bounds bounds, const Row *row, guint64 count, const MetricTable *metrics,
                    Figure *figure)
{
    gboolean is_tight = range_is_tight(bounds.low_bytes, bounds.high_bytes);
    Moments estimates = row_moments(row, TALLY_ALLOC_ESTIMATE);
    *figure = (Figure){0};
    if (!count)
        return;
    *figure = (Figure){.knows = is_tight ? KNOWS_TOTAL : KNOWS_COUNT,
                       .metric = metrics->names[METRIC_ALLOC],
                       .source = "gc_bounds",
                       .unit = UNIT_BYTES,
                       .count = count,
                       .is_range = TRUE,
                       .low = bounds.low_bytes,
                       .high = bounds.high_bytes};
    if (is_tight && estimates.sums.count == count)
        moments_describe(&estimates, figure);
    if (is_tight && (figure->total < figure->low || figure->total > figure->high)) {
        figure->total = (figure->low + figure->high) / 2;
        figure->avg = (double)figure->total / (double)count;
    }
}
