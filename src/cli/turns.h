/* Records two commands in turns, until their comparison is settled. */
#pragma once

#include "evstats/analysis.h"
#include "evstats/compare.h"

typedef struct {
    char **commands;          /* the base's and the head's, each as a shell would take it */
    const char *load_command; /* or NULL */
    const char *keep_folder;  /* or NULL */
    const AnalysisOptions *analysis;
    const CompareOptions *rules;
} TurnOptions;

/* Adds to the Runs of each side. After a run that failed it stops, prints why, and sets
 * *has_failed. Ctrl-C ends evstats, as half a comparison must not pass. */
Comparison *compare_in_turns(const TurnOptions *options, GPtrArray *const *sides,
                             gboolean *has_failed, GError **error);
