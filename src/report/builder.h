/* Makes a Report. Whatever is put into one is copied, so that it outlives the analysis. */
#pragma once

#include "evstats/report.h"

Report *report_new(const LogInfo *log, const Filters *filters, const MetricTable *metrics);

/* Zeroed memory, and a copy of a text or of NULL, that last as long as the report. */
gpointer report_allocate(Report *report, gsize bytes);
const char *report_keep_text(Report *report, const char *text);

/* What the window or row points to must be the report's already. */
void report_add_window(Report *report, const WindowReport *window);
Rows *report_new_rows(Report *report, gsize max_count);
void report_add_row(Report *report, Rows *rows, const RowReport *row);

G_GNUC_PRINTF(3, 4) void report_warn(Report *report, const char *code, const char *format, ...);
