/* An allocation range as a figure: how much more than its bounds can be told. */
#pragma once

#include "ranges.h"

typedef struct {
    guint64 low_bytes;
    guint64 high_bytes; /* or UNBOUNDED */
} Bounds;

/* The better of the row's own range and the joint one. `joint` is NULL but for the sum of a
 * window's rows. */
Bounds range_bounds(const Ranges *ranges, const Row *row, const WindowRange *joint);

/* A row's range is no wider than its window's. */
Bounds range_narrow(Bounds row, Bounds window, gboolean is_only_row);

/* `count` samples of the row lie within the bounds, in all. */
void range_describe(Bounds bounds, const Row *row, guint64 count, const MetricTable *metrics,
                    Figure *figure);
