/*
 * Reports to verdicts, by the rules of docs/compare.md.
 *
 * The run is the unit: each report gives one value per window and statistic. A log gives the same
 * Run as its stored report does. Time and memory are linear in the runs' windows.
 */
#pragma once

#include "evstats/report.h"

#include <jansson.h>

#define REPORT_SCHEMA_PREFIX "evstats.report/"
#define REPORT_SCHEMA REPORT_SCHEMA_PREFIX "1"
#define COMPARE_SCHEMA "evstats.compare/1"
#define MAX_STORED_REPORT_BYTES (256 << 20)
/* With fewer runs on a side, only a large change in a timing counts. */
#define RUNS_FOR_A_TEST 4
/* Runs that are made in turns are first compared when each side has so many. */
#define RUNS_FOR_A_LOOK 5
#define DEFAULT_MAX_RUNS 30
#define UNCLOSED_METRIC "unclosed"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* What one report says of its run. */
typedef struct Run Run;

Run *run_from_report(const Report *report);
/* A report as users save it. Checks all that a comparison reads. */
Run *run_parse(const char *bytes, gsize length, GError **error);
/* Whether these bytes were meant as a report, however broken. A NUL must follow them. */
gboolean run_is_claimed_by(const char *bytes, gsize length);
/* Whether the two have the same figures, as a log and its report do. */
gboolean runs_are_one(const Run *a, const Run *b);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

typedef struct {
    char **metrics;    /* "cpu" or "wall.p99"; NULL for the usual ones */
    char **thresholds; /* "10" or "cpu=10"; or NULL */
    const Filters *filters;
    gboolean fails_on_missing;
    /* 0 unless the runs are made in turns, and compared after each pair from RUNS_FOR_A_LOOK on,
     * until the comparison is settled or each side has this many. */
    guint max_runs;
} CompareOptions;

/* Lets a mistake show before any log is read. */
gboolean compare_options_check(const CompareOptions *options, GError **error);

typedef enum {
    SIDE_BASE,
    SIDE_HEAD,
    SIDE_COUNT,
} Side;

const char *side_name(Side side);

/* In the order in which results are listed. */
typedef enum {
    VERDICT_REGRESSED,
    VERDICT_IMPROVED,
    VERDICT_INCONCLUSIVE,
    VERDICT_UNCHANGED,
    VERDICT_COUNT,
} Verdict;

const char *verdict_name(Verdict verdict);

typedef struct {
    const char *name, *module;   /* as in a FunctionRow */
    double shares[SIDE_COUNT];   /* of the window's profile */
    guint64 samples[SIDE_COUNT]; /* in that profile, over all runs */
} GrownFunction;

typedef struct {
    const char *window;
    const char *metric; /* with its statistic: "cpu.p50" */
    const char *source;
    Unit unit;
    guint base_runs, head_runs;
    double base, head;
    double change;                  /* head / base - 1; NAN if base is 0 and head is not */
    double change_low, change_high; /* its 95% interval; NAN with one run on a side */
    Verdict verdict;
    gboolean is_clear;        /* more runs would hardly change whether it is a regression */
    gboolean has_children;    /* the figures include what forked threads used */
    gboolean is_per_load;     /* they are totals for each call of the comparison's load_window */
    gboolean has_grown_cause; /* for a regression in wall time */
    Cause grown_cause;
    double growth_ns;            /* per sample */
    gboolean has_grown_function; /* for a regression that the profiles explain */
    GrownFunction grown_function;
} Result;

typedef struct {
    const char *window;
    const char *metric;
    const char *reason;
} Skipped;

typedef struct {
    const char *window;
    double base, head; /* samples per run */
} CountChange;

typedef struct {
    Side side;
    const char *code;
    const char *message;
} SideWarning;

/* Its strings last as long as it and the runs do. */
typedef struct {
    guint base_runs, head_runs;
    gboolean is_complete;
    gboolean has_failed;
    gboolean fails_on_missing;
    gboolean is_settled;     /* there is no need for more runs */
    const char *load_window; /* shows that the load ran for a fixed time; else NULL */
    const char *filters;     /* the options in force, also those of stored reports; or NULL */
    guint verdict_counts[VERDICT_COUNT];
    GArray *results;
    GArray *skipped;
    GArray *count_changes;
    GArray *warnings;
    GPtrArray *added; /* names of windows */
    GPtrArray *missing;
    GStringChunk *strings;
} Comparison;

/* Each side holds Runs. It is an error if nothing, or nothing of a named metric, can be compared.
 */
Comparison *compare_runs(const GPtrArray *base, const GPtrArray *head,
                         const CompareOptions *options, GError **error);
/* Fails the comparison, as the program of one side did. */
void comparison_note_failure(Comparison *comparison, Side side, const char *failure);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
