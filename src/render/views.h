/* The report's parts as tables and lines of visible text, shared by the terminal and the page. */
#pragma once

#include "table.h"

/* "GHC-9.0.2, 4 capabilities, 12.4 s, GC 6.1%, cpu is scheduled time, 38% in no window" */
char *describe_log(const Report *report);
/* "Filtered by --from 2s"; NULL if no filter is in force. */
char *describe_filtering(const Filters *filters);
/* Why whole columns are missing from this log's report; NULL if none is. */
const char *describe_limits(const Report *report);
/* "48,210 samples on 64 threads, 2 unclosed" */
char *describe_window(const Report *report, const WindowReport *window);
/* "on 64 threads", "on thread 7 worker-3"; or NULL. */
char *describe_threads(const Report *report, const WindowReport *window);
/* "47% mvar, 21% runnable"; the parts that matter, largest first. */
char *describe_breakdown(const Breakdown *breakdown);
/* "waits for the collector" */
const char *cause_phrase(Cause cause);
double breakdown_total_ns(const Breakdown *breakdown);
/* Fills `causes` with all of them, largest first. */
void rank_causes(const Breakdown *breakdown, Cause *causes);
/* What "foreign" includes, if a window has much of it and the log cannot split it; or NULL. */
const char *foreign_remark(const Report *report);
/* How to get exact bytes, if a window has none; or NULL. */
const char *allocation_advice(const Report *report);
#define RUN_SLICES_REMARK "a sample is one stay on a capability"

/* Whether it has a total, or a range that says something. */
gboolean is_telling(const Figure *figure);
/* Whether its outliers make the avg a poor guide to a usual sample. */
gboolean is_misled(const Figure *figure);
/* "! wall avg is 1.42 ms, but 370 µs without 198 outliers above 1.10 ms", for each such figure. */
GPtrArray *describe_outliers(const WindowReport *window);

/* A cell that is empty unless the figure knows as much as is needed. */
Cell *add_amount(Table *table, const Figure *figure, Knowledge needed, double value);
Cell *add_count(Table *table, guint64 count);
/* The largest causes. It sorts by the share of waiting. */
void add_causes(Table *table, const Breakdown *breakdown, guint max_count);
#define STATISTICS_COLUMNS "r:count|r:total|r:avg|r:min|r:max|r:stddev"
void add_statistics_cells(Table *table, const Figure *figure);
/* Adds a row's tid and label. */
void add_thread_cells(Table *table, const Report *report, const RowReport *row);

/* A row for each metric. has_threads: under CPU time and allocation, one for each thread too. */
Table *figures_table(const Report *report, const WindowReport *window, gboolean has_threads);
Table *slowest_table(const Report *report, const WindowReport *window, guint max_rows);
/* A Table for each of CPU time and allocation, or else wall time, of which a row has a total. */
GPtrArray *rows_tables(const Report *report, const Rows *rows);
