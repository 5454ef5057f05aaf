/* What is compared, and how much change is too much: --metric and --threshold. */
#pragma once

#include "run.h"

typedef enum {
    USE_PER_CALL, /* for a window whose calls are the same, or follow the load */
    USE_TOTALS,   /* for any other */
    USE_ALWAYS,   /* it was asked for with its statistic, and is judged as it stands */
} Use;

typedef struct {
    char *metric;
    Stat stat;
    Use use;
    char *name;                  /* "cpu.p50" */
    const char *children_metric; /* or NULL */
    const char *asked_as;        /* the --metric behind it, or NULL */
    gboolean is_unclosed;        /* it is for the STARTs without an END, and has no statistic */
    gboolean is_exact;           /* it repeats from run to run, unless threads contend */
    gboolean is_secondary; /* an avg or total of times: too noisy to decide alone on few runs */
    double threshold;      /* as a share */
    double few_runs_threshold;
} Gate;

/* An array of Gate. */
GArray *gates_new(const CompareOptions *options, GError **error);
