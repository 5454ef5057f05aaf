/* A table of visible text, to be laid out for a terminal, in Markdown or on the page. */
#pragma once

#include "visible.h"

typedef struct {
    char *text;
    Style style;
    double sort_key;  /* NAN to sort by the text */
    char *link;       /* a place on the same page, or NULL */
    gboolean spans;   /* it may run over the empty cells to its right */
    char *branch;     /* before the text: its place in a tree; or NULL */
    const char *note; /* static, after the text; or NULL. Neither is ever shortened */
    /* Only the page shows these. */
    char *anchor;         /* the name of this place, or NULL */
    double share;         /* from 0 to 1, as a bar */
    Breakdown *breakdown; /* as a bar, or NULL */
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
guint table_column_count(const Table *table);
/* Row 0 holds the headings. */
const Cell *table_cell(const Table *table, guint row, guint column);
/* The width of each column; 0 for one that is empty below its heading, and is left out. */
guint *table_measure(const Table *table);
void table_free(Table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Table, table_free)

/* Fits REPORT_COLUMNS. */
void table_write_text(const Table *table, const RenderOptions *options, guint indent);
/* As wide as it takes, with a rule under the headings. */
void table_write_ruled(const Table *table, const RenderOptions *options);
void table_write_markdown(const Table *table, FILE *out);

/* Visible text that Markdown shows as it is. */
char *escape_markdown(const char *visible);
