/* The statistics of one metric, and how much of them the log supports. */
#pragma once

#include <glib.h>

typedef enum {
    UNIT_NS,
    UNIT_BYTES,
    UNIT_COUNT
} Unit;

/* Each level knows all that the ones before it do. */
typedef enum {
    KNOWS_NOTHING, /* the metric is absent */
    KNOWS_COUNT,
    KNOWS_TOTAL,  /* and avg */
    KNOWS_SPREAD, /* min, max, stddev, is_noisy */
    KNOWS_SHAPE,  /* percentiles and outliers */
} Knowledge;

#define UNBOUNDED G_MAXUINT64

typedef struct {
    Knowledge knows;
    const char *metric;
    const char *source;
    Unit unit;
    guint64 count, total, min, max;
    double avg, stddev;
    gboolean is_noisy;
    guint64 p50, p90, p99;
    struct {
        guint64 fence, count;
        double avg_without, stddev_without;
    } outliers;
    gboolean is_range; /* the true total lies in low..high; the other figures are estimates */
    guint64 low, high; /* high may be UNBOUNDED */
} Figure;

/* `count` samples lie within 1% of `value`. */
typedef struct {
    guint64 value;
    guint64 count;
} HistogramBin;
