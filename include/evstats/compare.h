/*
 * JSON reports to verdicts, by the rules of docs/compare.md.
 *
 * The run is the unit: each report gives one value per window and statistic. A log is compared by
 * way of its report, so the two cannot disagree.
 */
#pragma once

#include "evstats/report.h"

#include <jansson.h>

#define REPORT_SCHEMA_PREFIX "evstats.report/"
#define REPORT_SCHEMA REPORT_SCHEMA_PREFIX "1"
#define COMPARE_SCHEMA "evstats.compare/1"
#define MAX_STORED_REPORT_BYTES (256 << 20)
/* With fewer runs on a side, timings get no significance test. */
#define RUNS_FOR_A_TEST 4

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

/* What one report says of its run. */
typedef struct Run Run;

/* Checks all that a comparison reads. */
Run *run_from_json(const json_t *report, GError **error);
/* A report as users save it. */
Run *run_parse(const char *bytes, gsize length, GError **error);
/* Whether these bytes were meant as a report, however broken. A NUL must follow them. */
gboolean run_is_claimed_by(const char *bytes, gsize length);
gboolean run_is_complete(const Run *run);
/* Whether the two have the same figures, as a log and its report do. */
gboolean runs_are_one(const Run *a, const Run *b);
void run_free(Run *run);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Run, run_free)

typedef struct {
    char **metrics;    /* "cpu" or "wall.p99"; NULL for the usual ones */
    char **thresholds; /* "10" or "cpu=10"; or NULL */
    const Filters *filters;
    gboolean fails_on_missing;
} CompareOptions;

/* Lets a mistake show before any log is read. */
gboolean compare_options_check(const CompareOptions *options, GError **error);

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
    const char *window;
    const char *metric; /* with its statistic: "cpu.p50" */
    const char *source;
    Unit unit;
    guint base_runs, head_runs;
    double base, head;
    double change;                  /* head / base - 1; NAN if base is 0 and head is not */
    double change_low, change_high; /* its 95% interval; NAN with one run on a side */
    Verdict verdict;
    gboolean has_grown_cause; /* for a regression in wall time */
    Cause grown_cause;
    double growth_ns; /* per sample */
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

/* Its strings last as long as it and the runs do. */
typedef struct {
    guint base_runs, head_runs;
    gboolean is_complete;
    gboolean has_failed;
    guint verdict_counts[VERDICT_COUNT];
    GArray *results;
    GArray *skipped;
    GArray *count_changes;
    GPtrArray *added; /* names of windows */
    GPtrArray *missing;
    GStringChunk *strings;
} Comparison;

/* Each side holds Runs. It is an error if nothing, or nothing of a named metric, can be compared.
 */
Comparison *compare_runs(const GPtrArray *base, const GPtrArray *head,
                         const CompareOptions *options, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)
