/* Loads one side of a comparison: a log, a stored report, or a folder of them. */
#pragma once

#include "evstats/analysis.h"
#include "output.h"

/* An array of at least one Run. It is an error if `output` would replace one of their files. */
GPtrArray *side_load(const char *path, const AnalysisOptions *analysis, const Output *output,
                     GError **error);
