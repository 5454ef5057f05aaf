/* Visible text, tables and breakdowns as HTML. */
#pragma once

#include "render/table.h"

/* Escapes the text; `opening` and `closing` are markup. Writes nothing if the text is NULL. */
void write_element(FILE *out, const char *opening, const char *visible, const char *closing);

/* Each row's first cell is its heading. Writes nothing for a table without rows. */
void write_html_table(FILE *out, const Table *table);

/* Each cell that is not empty, large, under the headings of its row and column. */
void write_tiles(FILE *out, const Table *table);

/* A bar with a legend. */
void write_breakdown(FILE *out, const Breakdown *breakdown);
