/* What to find out about a log, and who is told of each sample on the way. */
#pragma once

#include "evstats/report.h"
#include "evstats/source.h"
#include "evstats/symbols.h"

typedef struct {
    Measurement measurement;
    guint32 window_id; /* small, and one per name */
    const char *window;
    guint32 parent_id;
    const char *parent; /* the window that it opened directly inside, or NULL */
    gboolean has_breakdown;
    const guint64 *waits_ns; /* by Cause, up to CAUSE_RUNNING */
    gboolean has_id;         /* its markers had a number */
    guint64 id;
    gboolean is_handed_off; /* it ended on another thread, or on none that is known */
    gboolean is_crossed;    /* an older window of its thread may have ended inside it */
    gboolean is_guessed;    /* its START may be another's: start and wall time are not exact */
} Sample;

/* Hears of things in time order, on the thread that feeds the engine. Any function may be NULL.
 * Pointers last for the call. */
typedef struct {
    gpointer data;
    gboolean draws_threads; /* else no sample is_crossed, and thread_gone may not be called */
    void (*begin)(gpointer data, const MetricTable *metrics); /* before the first sample */
    void (*sample)(gpointer data, const Sample *sample);
    void (*gc_pause)(gpointer data, guint64 start_ns, guint64 end_ns);
    void (*thread_gone)(gpointer data, const ThreadName *thread);
} Observer;

/* What a format needs of a report, beyond or short of the usual. */
typedef struct {
    gboolean stacks;
    gboolean charts;
    gsize max_windows; /* the costliest, and those that stand out otherwise; 0 for all */
} Needs;

typedef struct {
    char **starts; /* as in ReaderOptions */
    char **ends;
    Filters filters;
    guint max_rows;  /* per table; 0 for all */
    guint max_names; /* a log with more is refused; 0 for the reader's own limit */
    gboolean by_label;
    gboolean wants_concurrent;
    gboolean is_by_interval;  /* for engine_end_interval(); not with stacks or charts */
    gboolean wants_functions; /* in the stacks too */
    gboolean expects_profile; /* so a log without one gets a warning */
    Symbols *symbols;         /* names the probe's samples, and reads files for that; or NULL */
    const char *needs_time;   /* if set, an untimed log is refused in the name of this option */
    Needs needs;
    Observer observer;
    ProgressFunc progress; /* or NULL */
} AnalysisOptions;
