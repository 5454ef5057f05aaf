/*
 * The report and the comparison as text, JSON and the other formats of docs/formats.md.
 *
 * Output is UTF-8 whatever the locale, and names from a log stay plain text in each format. A
 * failed write is left for the caller to find with render_check_output().
 */
#pragma once

#include "evstats/analysis.h"
#include "evstats/compare.h"

#include <stdio.h>

typedef struct {
    FILE *out;
    const char *log_name;
    gboolean is_detailed;
    gboolean shows_all; /* every window, however many */
    gboolean has_colour;
} RenderOptions;

typedef struct {
    const char *name;
    guint default_rows;
    gboolean is_streamed; /* it writes while the log is being read */
    /* Adds what it needs to the analysis options, analyses the log, and writes the result. */
    Report *(*run)(const Source *source, AnalysisOptions *analysis, const RenderOptions *options,
                   GError **error);
} ReportFormat;

typedef struct {
    const char *name;
    void (*write)(const Comparison *comparison, const RenderOptions *options);
} ComparisonFormat;

const ReportFormat *report_format_find(const char *name, GError **error);
const ComparisonFormat *comparison_format_find(const char *name, GError **error);

/* The JSON report without its tables of threads. */
json_t *render_json_summary(const Report *report);

/* Flushes, and fails if anything could not be written. */
gboolean render_check_output(FILE *out, GError **error);

/* Any bytes as one line that is safe on a terminal. Different valid UTF-8 stays different. */
char *visible_text(const char *text);

/* Wraps at spaces to the report's width; later lines are indented as far as the prefix. */
void write_paragraph(FILE *out, const char *prefix, const char *visible);
