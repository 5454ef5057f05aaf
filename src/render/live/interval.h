/* An interval's parts as tables and lines of visible text, shared by the screen and plain text. */
#pragma once

#include "render/table.h"

/* "10 s to 20 s: cpu 140%, GC 3.1%" */
char *describe_interval(const Report *report);

/* The last column is for a trend: the caller fills it, or ends the row. */
Table *rates_table_new(void);
void rates_table_add(Table *table, const Report *report, const WindowReport *window);

/* The windows that have been open longest; NULL if none is open. */
Table *open_table(const Report *report, guint max_rows);
