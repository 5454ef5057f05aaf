/* The inside of a Run. Its strings are interned or its own; an unknown number is NAN. */
#pragma once

#include "evstats/compare.h"

#define RANGE_SOURCE "gc_bounds"
/* Fewer samples than this, in all the runs of a side, decide nothing without a test. */
#define ENOUGH_SAMPLES 8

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
    double count;
    double stats[STAT_COUNT];
} RunFigure;

typedef struct {
    const char *name;
    double count, unclosed;
    double cause_ns[CAUSE_COUNT]; /* per sample */
    Profile *functions;           /* its own, or NULL; with only names, modules and samples */
    guint figure_count;
    RunFigure figures[];
} RunWindow;

typedef struct {
    const char *code;
    const char *message;
} RunWarning;

struct Run {
    gboolean is_complete;
    gboolean knows_children; /* a window that has no figure for them forked none */
    double capabilities;
    double duration_ns; /* up to --to */
    double cpu_ns, busiest_thread_ns;
    char *sample_filters; /* as by describe_sample_filters() */
    GHashTable *windows;  /* by name; only those that were started */
    GArray *warnings;
    GStringChunk *strings;
};

Run *run_new(void);
void run_window_free(RunWindow *window);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RunWindow, run_window_free)
/* Takes the window. */
void run_add_window(Run *run, RunWindow *window);
void run_add_warning(Run *run, const char *code, const char *message);
/* After the duration is set. */
void run_set_filters(Run *run, const Filters *filters);

const RunFigure *run_window_figure(const RunWindow *window, const char *metric);

/* The options that choose among a window's samples, as a user would write them; "" for none. */
char *describe_sample_filters(const Filters *filters);
