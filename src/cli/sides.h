/* Loads one side of a comparison: a log, a stored report, or a folder of them. */
#pragma once

#include "evstats/analysis.h"

/* An array of at least one Run. */
GPtrArray *side_load(const char *path, const AnalysisOptions *analysis, GError **error);
