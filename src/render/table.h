/* A table of visible text, to be laid out for a terminal, in Markdown or in HTML. */
#pragma once

#include "visible.h"

typedef struct {
    char *text;
    Style style;
    double sort_key; /* NAN to sort by the text */
    char *link;      /* a place on the same page, or NULL */
    gboolean spans;  /* it may run over the empty cells to its right */
} Cell;

typedef struct {
    GString *alignments; /* per column: 'l', 'r', or 'n' for names, which may be shortened */
    GArray *cells;       /* row by row, headings first */
} Table;

/* Columns are "l:heading" and so on, between '|'. */
Table *table_new(const char *columns);
/* The cell may be changed until the next is added. */
G_GNUC_PRINTF(2, 3) Cell *table_add(Table *table, const char *format, ...);
/* Fills the row up with empty cells. */
void table_end_row(Table *table);
guint table_row_count(const Table *table);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Fits REPORT_COLUMNS. Columns that are empty below their heading are left out, here and below. */
void table_write_text(const Table *table, const RenderOptions *options, guint indent);
/* As wide as it takes, with a rule under the headings. */
void table_write_ruled(const Table *table, const RenderOptions *options);
void table_write_markdown(const Table *table, FILE *out);
void table_write_html(const Table *table, FILE *out);

/* Visible text that Markdown shows as it is. */
char *escape_markdown(const char *visible);
