/* Each format's entry, as ReportFormat.run and ComparisonFormat.write describe them. */
#pragma once

#include "evstats/render.h"

typedef Report *FormatRun(const Source *source, AnalysisOptions *analysis,
                          const RenderOptions *options, GError **error);
FormatRun run_samples, run_html, run_trace, run_folded;

/* Formats that need only the finished report. */
typedef void ReportWrite(const Report *report, const RenderOptions *options);
ReportWrite write_text, write_detailed, write_json, write_benchmark;

typedef void ComparisonWrite(const Comparison *comparison, const RenderOptions *options);
ComparisonWrite write_comparison_text, write_comparison_markdown, write_comparison_json;
