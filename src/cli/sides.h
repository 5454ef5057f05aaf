/* Loads one side of a comparison: a log, a stored report, or a folder of them. */
#pragma once

#include "evstats/analysis.h"
#include "evstats/compare.h"
#include "output.h"

/* An array of at least one Run. It is an error if `output` would replace one of their files. */
GPtrArray *side_load(const char *path, const AnalysisOptions *analysis, const Output *output,
                     GError **error);

/* One log, which messages call `name`. */
Run *run_load(const char *path, const char *name, const AnalysisOptions *analysis, GError **error);
