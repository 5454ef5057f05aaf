/*
 * The report model: what the analysis of one log found. docs/figures.md defines each figure.
 *
 * Whatever the log cannot support is marked as unknown here, so that a renderer only has to print
 * what it is given. Names and labels are valid UTF-8, and differ whenever their bytes in the log
 * did; they may hold control characters. A report is a value: it points into nothing
 * else, never changes, and lasts until report_free().
 */
#pragma once

#include "evstats/events.h"
#include "evstats/figure.h"
#include "evstats/profile.h"

/* Places in arrays of measurements. A Counter's metric is METRIC_CPU plus that counter. */
typedef enum {
    METRIC_WALL,
    METRIC_CPU,
    METRIC_ALLOC,
    METRIC_NAMED,
    METRIC_CHILDREN_CPU = METRIC_NAMED + MAX_NAMED_COUNTERS,
    METRIC_CHILDREN_ALLOC,
    METRIC_COUNT,
} Metric;

typedef struct {
    const char *names[METRIC_COUNT]; /* NULL where the log has no such metric */
    Unit units[METRIC_COUNT];
} MetricTable;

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
void rows_get(const Rows *rows, gsize index, RowReport *row);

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

/* A window that some of another's samples opened directly inside, with their number and cost. */
typedef struct {
    const char *name;
    guint64 count;
    gboolean has_cpu;
    guint64 cpu_ns;
} WindowParent;

#define TIMELINE_SLOTS 96

/* The samples or pauses that began in one stretch of the run. */
typedef struct {
    guint64 count;
    guint64 min_ns, max_ns;
    double total_ns;
    guint64 max_at_ns; /* when the longest began */
    guint64 pause_ns;  /* the longest GC pause within one of the samples */
} Slot;

typedef struct {
    guint64 first_ns, last_ns; /* when the first and the last of them began */
    const Slot *slots;         /* in order, and none is empty */
    guint slot_count;
} Timeline;

/* What the threads of one label used over the whole run. */
typedef struct {
    const char *label;      /* or NULL */
    gboolean is_family;     /* it stands for many labels, which all begin with this one */
    gboolean is_folded;     /* it stands for the labels past the limit */
    gboolean is_of_runtime; /* its threads are the runtime's managers, which wait for work */
    guint64 thread_count;
    guint64 cpu_ns;
    Breakdown breakdown; /* without the waits that had not ended */
} LabelReport;

typedef struct {
    const char *name;
    guint64 count, unclosed, unopened;
    gboolean has_self;
    guint64 self_ns;
    Figure figures[METRIC_COUNT];
    Breakdown breakdown;
    SlowSample slowest[SLOWEST_COUNT];
    guint slowest_count;
    const WindowParent *parents; /* by falling CPU time */
    guint parent_count;
    const Profile *functions; /* NULL without a profile, or without CPU time */
    const Rows *threads;
    const Rows *concurrent; /* NULL unless it was asked for */
    /* With Needs.charts, where wall time KNOWS_SHAPE; a log without times has bins of CPU time. */
    const HistogramBin *bins;
    guint bin_count;
    Timeline timeline;
} WindowReport;

typedef struct {
    const char *code; /* static */
    char *message;    /* one line, but for control characters in the names that it quotes */
} Warning;

/* Which samples are kept, and under what names. Each list is NULL, or ends in NULL. */
typedef struct {
    char **window_globs;
    char **thread_globs;
    char **renames;  /* the texts of --rename, in UTF-8 */
    char **relabels; /* and of --relabel */
    guint64 from_ns;
    guint64 to_ns; /* exclusive; UNBOUNDED for no limit */
} Filters;

/* The options that give these filters, as a shell takes them; NULL if none is in force. */
char *describe_filters(const Filters *filters);

/* Whether any of the globs matches; TRUE if there are none. */
gboolean globs_match(char **globs, const char *text);

/* A window within a stack of windows; or, if they are wanted, a function within that. */
typedef struct StackFrame StackFrame;
struct StackFrame {
    const StackFrame *parent; /* NULL for an outermost window */
    const char *name;
    guint64 self_ns; /* 0 if none was spent in just this stack, or if that is in doubt */
};

/* Windows nested deeper count as the one at this depth. */
#define MAX_STACK_DEPTH 512

/* A START that still awaits its END, on a thread that is alive. */
typedef struct {
    const char *name;
    ThreadName thread;
    guint64 start_ns;
} OpenWindow;

#define LONGEST_OPEN_COUNT 10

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
    MetricTable metrics;
    gsize window_count;
    gsize omitted_window_count; /* those past Needs.max_windows */
    const Rows *threads;        /* over the whole run, one sample per slice */
    const StackFrame *frames;   /* with Needs.stacks */
    gsize frame_count;
    /* Only a log without STARTs has these. Labels come by falling CPU time. */
    Figure pauses;
    Timeline pause_timeline;
    const LabelReport *labels;
    gsize label_count;
    GArray *warnings; /* of Warning */

    /* An interval's report knows neither log.events nor cpu_outside_windows_ns, and has the rest.
     */
    gboolean is_interval;
    guint64 from_ns, to_ns;
    guint64 open_count; /* at its end */
    OpenWindow longest_open[LONGEST_OPEN_COUNT];
    guint longest_open_count;
} Report;

/* Windows are numbered by falling cost. What the result points to lasts as long as the report. */
void report_get_window(const Report *report, gsize index, WindowReport *window);

void report_free(Report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Report, report_free)
