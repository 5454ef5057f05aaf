/*
 * The report model: what the analysis of one log found. docs/figures.md defines each figure.
 *
 * Whatever the log cannot support is marked as unknown here, so that a renderer only has to print
 * what it is given. Names and labels are valid UTF-8, and differ whenever their bytes in the log
 * did; they may hold control characters. A window's figures are worked out when it is asked for.
 */
#pragma once

#include "evstats/events.h"
#include "evstats/source.h"

/* Places in arrays of measurements. A Counter's metric is METRIC_CPU plus that counter. */
typedef enum {
    METRIC_WALL,
    METRIC_CPU,
    METRIC_ALLOC,
    METRIC_NAMED,
    METRIC_COUNT = METRIC_NAMED + MAX_NAMED_COUNTERS,
} Metric;

typedef enum {
    UNIT_NS,
    UNIT_BYTES,
    UNIT_COUNT
} Unit;

/* What a thread spends wall time on. */
typedef enum {
    CAUSE_EVENTLOG,
    CAUSE_GC,
    CAUSE_GC_SYNC,
    CAUSE_RUNNABLE,
    CAUSE_FOREIGN,
    CAUSE_SLEEP,
    CAUSE_IO,
    CAUSE_MVAR,
    CAUSE_STM,
    CAUSE_BLACKHOLE,
    CAUSE_OTHER,
    CAUSE_RUNNING, /* last, as it is what the others leave */
    CAUSE_COUNT,
} Cause;

typedef struct {
    gboolean is_known;
    guint64 ns[CAUSE_COUNT];
} Breakdown;

const char *cause_name(Cause cause);
const char *unit_name(Unit unit);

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

/* Who a row or sample belongs to. */
typedef struct {
    gboolean has_tid;
    guint32 tid;
    const char *label; /* or NULL */
} ThreadName;

typedef struct {
    ThreadName thread;
    gboolean is_folded;   /* stands for the rows past the limit */
    guint64 thread_count; /* more than 1 only if folded or by label */
    guint64 count;
    Figure figures[METRIC_COUNT];
} RowReport;

/* Costliest first, then the folded row if there is one. */
typedef struct Rows Rows;
gsize rows_count(const Rows *rows);
void rows_get(const Rows *rows, gsize index, RowReport *row_report);

typedef struct {
    ThreadName thread;
    guint64 start_ns; /* unknown, like the wall time, in an untimed log */
    guint known;      /* bit n: values[n] is exact */
    guint64 values[METRIC_COUNT];
} Measurement;

static inline gboolean is_measured(const Measurement *measurement, guint metric)
{
    return (measurement->known >> metric & 1) != 0;
}

typedef struct {
    Measurement measurement;
    Breakdown breakdown;
} SlowSample;

#define SLOWEST_COUNT 5

typedef struct {
    guint32 id; /* as in Sample */
    const char *name;
    guint64 count, unclosed, unopened;
    gboolean has_self;
    guint64 self_ns;
    Figure figures[METRIC_COUNT];
    Breakdown breakdown;
    SlowSample slowest[SLOWEST_COUNT];
    guint slowest_count;
    Rows *threads;
    Rows *concurrent; /* NULL unless it was asked for */
} WindowReport;

typedef struct {
    const char *code; /* static */
    char *message;    /* one line, but for control characters in the names that it quotes */
} Warning;

/* Which samples are kept. The globs are NULL, or lists that end in NULL. */
typedef struct {
    char **window_globs;
    char **thread_globs;
    guint64 from_ns;
    guint64 to_ns; /* exclusive; UNBOUNDED for no limit */
} Filters;

/* Whether any of the globs matches; TRUE if there are none. */
gboolean globs_match(char **globs, const char *text);

typedef struct Analysis Analysis;

typedef struct {
    LogInfo log;
    const Filters *filters;
    gboolean is_complete;
    gboolean is_timed;    /* FALSE for the patched dialect */
    gboolean has_threads; /* FALSE without scheduler events */
    gboolean is_by_label;
    gboolean has_gc;
    guint64 gc_count, gc_total_ns, gc_sync_ns;
    gboolean has_allocated;
    guint64 allocated_bytes;
    gboolean has_true_cpu;   /* from counters; else it is the time that threads were scheduled */
    gboolean has_call_waits; /* else CAUSE_FOREIGN holds the wait for a capability after a call */
    gboolean has_cpu;
    guint64 cpu_ns, cpu_outside_windows_ns;
    const char *metric_names[METRIC_COUNT]; /* NULL where there is no such metric */
    Unit metric_units[METRIC_COUNT];
    gsize window_count;
    Rows *threads;    /* over the whole run, one sample per slice */
    GArray *warnings; /* of Warning */
    Analysis *analysis;
} Report;

/* Windows are numbered by falling cost. The result lasts no longer than the report. Any number of
 * threads may read a report. */
void report_get_window(const Report *report, gsize index, WindowReport *window_report);
void window_report_clear(WindowReport *window);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WindowReport, window_report_clear)

/* `count` samples lie within 1% of `value`. */
typedef struct {
    guint64 value;
    guint64 count;
} HistogramBin;

/* The rising HistogramBins of a metric whose figure KNOWS_SHAPE. */
GArray *report_get_histogram(const Report *report, const WindowReport *window, Metric metric);

/* Calls visit for each stack of windows, outermost first, in which CPU time was spent. Needs
 * AnalysisOptions.wants_stacks. */
typedef void (*StackVisitor)(gpointer data, const char *const *names, guint depth, guint64 self_ns);
void report_visit_stacks(const Report *report, StackVisitor visit, gpointer data);

void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)
