/*
 * Events to samples to a Report. The analysis does no I/O of its own.
 *
 * Its memory follows live threads, open windows and names, not the log's length, and the cost of
 * an event does not grow with the number of open windows. The same log gives the same result.
 */
#pragma once

#include "evstats/report.h"

#define MAX_OPEN_WINDOWS 16000000
#define MAX_LIVE_THREADS 4000000
#define MAX_CONCURRENT_PAIRS 20000000

typedef struct {
    Measurement measurement;
    guint32 window_id; /* small, and the same in every analysis of this log with these options */
    const char *window;
    gboolean has_id; /* its markers had a number */
    guint64 id;
    gboolean is_handed_off; /* it ended on another thread, or on none that is known */
    gboolean is_crossed;    /* an older window of its thread ended inside it */
    gboolean is_guessed;    /* its START may be another's: start and wall time are not exact */
} Sample;

/* Hears of things in time order, on the caller's thread. Any function may be NULL. Pointers last
 * for the call, but a window's name for as long as the report. */
typedef struct {
    gpointer data;
    /* Before the first sample; only is_timed and the metrics' names are set by then. */
    void (*begin)(gpointer data, const Report *report);
    void (*sample)(gpointer data, const Sample *sample);
    void (*gc_pause)(gpointer data, guint64 start_ns, guint64 end_ns);
    void (*thread_gone)(gpointer data, const ThreadName *thread);
    /* Asked now and then; FALSE ends the analysis with that error. */
    gboolean (*may_go_on)(gpointer data, GError **error);
} Observer;

typedef struct {
    const char *start_prefix; /* NULL for the usual spellings */
    const char *end_prefix;
    Filters filters;
    guint max_rows; /* per table; 0 for all */
    gboolean by_label;
    gboolean wants_concurrent;
    gboolean wants_stacks;
    const char *needs_time; /* if set, an untimed log is refused in the name of this option */
    Observer observer;
    ProgressFunc progress; /* or NULL */
} AnalysisOptions;

/* The options must outlive the report. A cut or damaged log is no error. */
Report *analyse_log(const Source *source, const AnalysisOptions *options, GError **error);
