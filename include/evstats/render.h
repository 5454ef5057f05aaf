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
    gboolean shows_all;       /* every window, however many */
    gboolean shows_functions; /* every function of a window */
    gboolean has_colour;
} RenderOptions;

/* A format says what it needs, and writes. It has `write`, or else it writes sample by sample while
 * the log is being read, and has the two functions after that. */
typedef struct {
    const char *name;
    guint default_rows;
    const char *needs_time;                       /* as in AnalysisOptions */
    Needs (*needs)(const RenderOptions *options); /* or NULL */
    gboolean (*write)(const Report *report, const RenderOptions *options, GError **error);
    gboolean is_bare; /* it has no place to say that a filter is in force */
    gboolean is_streamed;
    Observer (*listen)(const Filters *filters, const RenderOptions *options);
    /* Frees the observer's data. is_whole: the log was read to its end. */
    void (*stop_listening)(gpointer data, gboolean is_whole);
} ReportFormat;

typedef struct {
    const char *name;
    void (*write)(const Comparison *comparison, const RenderOptions *options);
} ComparisonFormat;

const ReportFormat *report_format_find(const char *name, GError **error);
const ComparisonFormat *comparison_format_find(const char *name, GError **error);

/* An interval's report: as one line, or as a table of rates. */
void write_interval_json(const Report *report, const RenderOptions *options);
void write_interval_text(const Report *report, const RenderOptions *options);

/* The latest interval on a terminal, with the trend of those before it. */
typedef struct Screen Screen;
Screen *screen_new(const RenderOptions *options);
/* Takes over the report. */
void screen_add(Screen *screen, Report *report);
/* A size of 0 is unknown. `note` is ASCII, or NULL. */
void screen_draw(Screen *screen, guint columns, guint rows, const char *note);
void screen_free(Screen *screen);

/* Flushes, and fails if anything could not be written. */
gboolean render_check_output(FILE *out, GError **error);

/* Any bytes as one line that is safe on a terminal. Different valid UTF-8 stays different. */
char *visible_text(const char *text);

/* Wraps at spaces to the report's width; later lines are indented as far as the prefix. */
void write_paragraph(FILE *out, const char *prefix, const char *visible);
