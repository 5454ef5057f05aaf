/* The report's parts as tables and lines of visible text, shared by the terminal and the page. */
#pragma once

#include "table.h"

/* So many windows get a line in the overview, and so many of those a section of their own. */
#define MAX_LISTED_WINDOWS 1000
#define MAX_SHOWN_WINDOWS 20

/* "GHC-9.0.2 rts_thr_l, 4 capabilities, 12.4 s, GC 6.1%, 38% of CPU time in no window" */
char *describe_log(const Report *report);
/* "48,210 samples on 64 threads, 2 unclosed" */
char *describe_window(const Report *report, const WindowReport *window);
/* "47% mvar, 21% runnable"; the parts that matter, largest first. */
char *describe_breakdown(const Breakdown *breakdown);
double breakdown_total_ns(const Breakdown *breakdown);
/* Fills `causes` with all of them, largest first. */
void rank_causes(const Breakdown *breakdown, Cause *causes);
/* What is left out when only the first windows are listed or shown; NULL if nothing is. */
char *describe_omitted(const Report *report, gsize listed, gsize shown);
/* What "foreign" includes, where the window has much of it and the log cannot split it; else NULL.
 */
const char *foreign_remark(const Report *report, const WindowReport *window);
/* How to get exact bytes, for a report that has none; else NULL. */
const char *allocation_advice(const WindowReport *window);

/* The first `shown` rows link to "window-" and their index. */
Table *overview_table(const Report *report, gsize listed, gsize shown);
Table *figures_table(const WindowReport *window);
Table *slowest_table(const Report *report, const WindowReport *window, guint max_rows);

/* A Table for each of CPU time and allocation, or else wall time, of which a row has a total. */
GPtrArray *rows_tables(const Report *report, const Rows *rows);
/* Adds a row's tid and label. */
void add_thread_cells(Table *table, const Report *report, const RowReport *row);
