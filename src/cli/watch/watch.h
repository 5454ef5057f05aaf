/* Takes a log through the analysis with --every, and writes each interval as soon as it is over. */
#pragma once

#include "cli/output.h"
#include "evstats/render.h"

typedef struct {
    guint64 every_ns;
    const ReportFormat *format;
    const AnalysisOptions *analysis;
    const RenderOptions *render;
    Output *output;       /* the caller commits it */
    const char *why_late; /* one line for the user, if it is known that nothing flushes the log */
} WatchOptions;

/* Refuses a format that has no way to show intervals in this output. */
gboolean watch_check_format(const ReportFormat *format, const Output *output, GError **error);

/* Returns the report that was written last: of the whole run, or in JSON of the last interval. */
Report *watch_log(const Source *source, const WatchOptions *options, GError **error);
