/* What is compared, and how much change is too much: --metric and --threshold. */
#pragma once

#include "run.h"

typedef struct {
    char *metric;
    Stat stat;
    char *name;            /* "cpu.p50" */
    const char *asked_as;  /* the --metric behind it, or NULL */
    gboolean is_exact;     /* it repeats from run to run, so one run is enough */
    gboolean is_secondary; /* an avg beside a p50: too noisy to decide on few runs */
    double threshold;      /* as a share */
    double few_runs_threshold;
} Gate;

/* An array of Gate. */
GArray *gates_new(const CompareOptions *options, GError **error);
