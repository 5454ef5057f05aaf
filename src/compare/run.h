/* The inside of a Run. Its strings are interned or its own; an unknown number is NAN. */
#pragma once

#include "evstats/compare.h"

typedef enum {
    STAT_P50,
    STAT_AVG,
    STAT_P90,
    STAT_P99,
    STAT_MIN,
    STAT_MAX,
    STAT_TOTAL,
    STAT_COUNT,
} Stat;

extern const char *const stat_names[STAT_COUNT];

typedef struct {
    const char *metric;
    const char *source;
    Unit unit;
    gboolean is_range;
    double stats[STAT_COUNT];
} RunFigure;

typedef struct {
    const char *name;
    double count;
    double cause_ns[CAUSE_COUNT]; /* per sample */
    guint figure_count;
    RunFigure figures[];
} RunWindow;

struct Run {
    gboolean is_complete;
    char *sample_filters; /* as by describe_sample_filters() */
    GHashTable *windows;  /* by name; only those with samples */
    GStringChunk *strings;
};

const RunFigure *run_window_figure(const RunWindow *window, const char *metric);

/* The options that choose among a window's samples, as a user would write them; "" for none. */
char *describe_sample_filters(const Filters *filters);
