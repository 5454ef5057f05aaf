/* Takes a log through the analysis, from its first byte to its report. */
#pragma once

#include "evstats/reader.h"
#include "evstats/render.h"

Reader *open_reader(const Source *source, const AnalysisOptions *options, GError **error);

/* A cut or damaged log is no error. */
Report *read_log(const Source *source, const AnalysisOptions *options, GError **error);

/* The same, and writes the result in this format. */
Report *read_and_write(const Source *source, const ReportFormat *format,
                       const AnalysisOptions *analysis, const RenderOptions *render,
                       GError **error);
