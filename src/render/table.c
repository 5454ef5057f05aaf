#include "table.h"

#include <math.h>
#include <string.h>

#define MIN_NAME_COLUMNS 12
#define MIN_SHORTENED_COLUMNS 3

static void clear_cell(gpointer data)
{
    Cell *cell = data;
    g_free(cell->text);
    g_free(cell->link);
    g_free(cell->branch);
    g_free(cell->anchor);
    g_free(cell->breakdown);
}

Table *table_new(const char *columns)
{
    Table *table = g_new(Table, 1);
    *table = (Table){g_string_new(NULL), g_array_new(FALSE, FALSE, sizeof(Cell))};
    g_array_set_clear_func(table->cells, clear_cell);
    g_auto(GStrv) parts = g_strsplit(columns, "|", -1);
    for (char **part = parts; *part; part++) {
        g_string_append_c(table->alignments, **part);
        table_add(table, "%s", *part + 2)->style = STYLE_DIM;
    }
    return table;
}

Cell *table_add(Table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Cell cell = {.text = g_strdup_vprintf(format, arguments), .sort_key = NAN};
    va_end(arguments);
    g_array_append_val(table->cells, cell);
    return &g_array_index(table->cells, Cell, table->cells->len - 1);
}

guint table_column_count(const Table *table)
{
    return (guint)table->alignments->len;
}

void table_end_row(Table *table)
{
    while (table->cells->len % table_column_count(table))
        table_add(table, "%s", "");
}

guint table_row_count(const Table *table)
{
    g_assert(table_column_count(table) > 0);
    return table->cells->len / table_column_count(table) - 1;
}

void table_free(Table *table)
{
    g_string_free(table->alignments, TRUE);
    g_array_unref(table->cells);
    g_free(table);
}

const Cell *table_cell(const Table *table, guint row, guint column)
{
    return &g_array_index(table->cells, Cell, row * table_column_count(table) + column);
}

static guint fixed_columns(const Cell *cell)
{
    return (cell->branch ? text_columns(cell->branch) : 0) +
           (cell->note ? text_columns(cell->note) : 0);
}

guint *table_measure(const Table *table)
{
    guint *widths = g_new0(guint, table_column_count(table));
    for (guint column = 0; column < table_column_count(table); column++) {
        gboolean is_used = FALSE;
        for (guint row = 0; row <= table_row_count(table); row++) {
            const Cell *cell = table_cell(table, row, column);
            is_used |= row > 0 && *cell->text;
            if (!cell->spans)
                widths[column] =
                    MAX(widths[column], fixed_columns(cell) + text_columns(cell->text));
        }
        widths[column] *= (guint)is_used;
    }
    return widths;
}

static void write_row(const Table *table, guint row, const guint *widths, guint indent, guint gap,
                      const RenderOptions *options)
{
    int pending_spaces = (int)indent; /* negative after a cell that ran over */
    for (guint column = 0; column < table_column_count(table); column++) {
        const Cell *cell = table_cell(table, row, column);
        if (!widths[column])
            continue;
        int room = (int)widths[column] - (int)fixed_columns(cell);
        g_autofree char *text =
            shorten(cell->text, cell->spans ? G_MAXUINT : (guint)MAX(room, MIN_SHORTENED_COLUMNS));
        int padding = room - (int)text_columns(text);
        int before = table->alignments->str[column] == 'r' ? MAX(padding, 0) : 0;
        pending_spaces += before;
        if (*text) {
            fprintf(options->out, "%*s", MAX(pending_spaces, 0), "");
            write_styled(options, STYLE_DIM, cell->branch ? cell->branch : "");
            write_styled(options, cell->style, text);
            write_styled(options, STYLE_DIM, cell->note ? cell->note : "");
            pending_spaces = 0;
        }
        pending_spaces += padding - before + (int)gap;
    }
    fputc('\n', options->out);
}

void table_write_text(const Table *table, const RenderOptions *options, guint indent)
{
    enum {
        GAP = 2
    };
    g_autofree guint *widths = table_measure(table);
    int excess = (int)indent - GAP - REPORT_COLUMNS;
    for (guint column = 0; column < table_column_count(table); column++)
        excess += widths[column] ? (int)widths[column] + GAP : 0;
    const char *names = strchr(table->alignments->str, 'n');
    guint *name_width = names ? &widths[names - table->alignments->str] : NULL;
    if (name_width && excess > 0 && *name_width > MIN_NAME_COLUMNS)
        *name_width = (guint)MAX((int)*name_width - excess, MIN_NAME_COLUMNS);
    for (guint row = 0; row <= table_row_count(table); row++)
        write_row(table, row, widths, indent, GAP, options);
}

void table_write_ruled(const Table *table, const RenderOptions *options)
{
    g_autofree guint *widths = table_measure(table);
    write_row(table, 0, widths, 0, 1, options);
    const char *gap = "";
    for (guint column = 0; column < table_column_count(table); column++) {
        g_autofree char *rule = g_strnfill(widths[column], '-');
        if (*rule) {
            fprintf(options->out, "%s%s", gap, rule);
            gap = " ";
        }
    }
    fputc('\n', options->out);
    for (guint row = 1; row <= table_row_count(table); row++)
        write_row(table, row, widths, 0, 1, options);
}

/* A code span is the only place where GitHub also leaves mentions, links and emoji alone. */
char *escape_markdown(const char *visible)
{
    gsize longest_run = 0;
    for (const char *tick = visible; (tick = strchr(tick, '`')); tick += strspn(tick, "`"))
        longest_run = MAX(longest_run, strspn(tick, "`"));
    g_autofree char *fence = g_strnfill(longest_run + 1, '`');
    const char *space = longest_run ? " " : "";
    return g_strconcat(fence, space, visible, space, fence, NULL);
}

void table_write_markdown(const Table *table, FILE *out)
{
    g_autofree guint *widths = table_measure(table);
    for (guint row = 0; row <= table_row_count(table); row++) {
        for (guint column = 0; column < table_column_count(table); column++) {
            const Cell *cell = table_cell(table, row, column);
            gboolean is_name = row > 0 && table->alignments->str[column] == 'n';
            g_autofree char *escaped = is_name ? escape_markdown(cell->text) : NULL;
            g_autoptr(GString) text = g_string_new(is_name ? escaped : cell->text);
            g_string_replace(text, "|", "\\|", 0);
            if (widths[column])
                fprintf(out, cell->style == STYLE_BAD ? "| **%s** " : "| %s ", text->str);
        }
        fputs("|\n", out);
        for (guint column = 0; row == 0 && column < table_column_count(table); column++)
            if (widths[column])
                fputs(table->alignments->str[column] == 'r' ? "|--:" : "|:--", out);
        if (row == 0)
            fputs("|\n", out);
    }
}
