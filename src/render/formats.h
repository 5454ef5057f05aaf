/* Each format's functions, as ReportFormat and ComparisonFormat describe them. */
#pragma once

#include "evstats/render.h"

typedef Needs FormatNeeds(const RenderOptions *options);
FormatNeeds text_needs, html_needs, folded_needs;

typedef gboolean ReportWrite(const Report *report, const RenderOptions *options, GError **error);
ReportWrite write_text, write_json, write_benchmark, write_html, write_folded;

/* Text with -d. */
void write_detailed(const Report *report, const RenderOptions *options);

typedef Observer FormatListen(const Filters *filters, const RenderOptions *options);
FormatListen samples_listen, trace_listen;
typedef void FormatStop(gpointer data, gboolean is_whole);
FormatStop samples_stop, trace_stop;

typedef void ComparisonWrite(const Comparison *comparison, const RenderOptions *options);
ComparisonWrite write_comparison_text, write_comparison_markdown, write_comparison_json;
