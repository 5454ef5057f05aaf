/* The report's options and its writing, for a log that is given and for one that is recorded. */
#pragma once

#include "commands.h"
#include "evstats/render.h"
#include "options.h"
#include "output.h"

#define REPORT_FORMATS "text (default), json, samples, benchmark, html, trace or folded"

typedef struct {
    CommonOptions common;
    char *max_lines;
    char *grouping;
    char *every;
    guint64 every_ns;     /* 0 for one report */
    gboolean follows;     /* set by the command, as is the next */
    const char *why_late; /* as in WatchOptions */
    RenderOptions render;
    const ReportFormat *format;
} ReportOptions;

/* Afterwards `format` is set. Exits after --help. */
gboolean report_options_parse(ReportOptions *options, const Usage *usage, int argc, char **argv,
                              GError **error);
void report_options_clear(ReportOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ReportOptions, report_options_clear)

/* Opens -o, and checks that it suits the other options. */
Output *report_open_output(const ReportOptions *options, GError **error);

/* Writes the log's report, commits the output, and prints the warnings. `name` is what the report
 * and errors call the log. */
ExitStatus report_on_log(ReportOptions *options, const char *path, const char *name, Output *output,
                         GError **error);
/* The same for a log that is open, and whose reading nothing stops. */
ExitStatus report_on_source(ReportOptions *options, const Source *source, const char *name,
                            Output *output, GError **error);
