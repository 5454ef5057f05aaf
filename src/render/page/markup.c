#include "markup.h"

#include "glossary.h"
#include "render/numbers.h"
#include "render/views.h"

#include <math.h>

#define MIN_DRAWN_PERCENT 0.5

void write_element(FILE *out, const char *opening, const char *visible, const char *closing)
{
    if (!visible)
        return;
    g_autofree char *escaped = g_markup_escape_text(visible, -1);
    fprintf(out, "%s%s%s", opening, escaped, closing);
}

static void write_bar(FILE *out, const Breakdown *breakdown, gboolean has_values)
{
    Cause causes[CAUSE_COUNT];
    rank_causes(breakdown, causes);
    double total_ns = breakdown_total_ns(breakdown);
    fputs("<span class=\"bar\">", out);
    for (guint i = 0; i < CAUSE_COUNT; i++) {
        double part_ns = (double)breakdown->ns[causes[i]];
        if (100 * part_ns <= MIN_DRAWN_PERCENT * total_ns)
            break;
        fprintf(out, "<i class=\"%s\" style=\"flex:%.3g\"", cause_name(causes[i]),
                100 * part_ns / total_ns);
        if (has_values)
            fprintf(out, " title=\"%s: %s\"", cause_name(causes[i]),
                    amount_text(part_ns, UNIT_NS).text);
        fputs("></i>", out);
    }
    fputs("</span>", out);
}

void write_breakdown(FILE *out, const Breakdown *breakdown)
{
    Cause causes[CAUSE_COUNT];
    rank_causes(breakdown, causes);
    write_bar(out, breakdown, TRUE);
    fputs("<p class=\"legend\">Its wall time: ", out);
    for (guint i = 0; i < CAUSE_COUNT && breakdown->ns[causes[i]]; i++) {
        const char *name = cause_name(causes[i]);
        fprintf(out, "<span class=\"key %s\" title=\"The thread %s.\">%s ", name,
                cause_phrase(causes[i]), name);
        write_element(
            out, "",
            share_text((double)breakdown->ns[causes[i]], breakdown_total_ns(breakdown)).text,
            "</span> ");
    }
    fputs("</p>\n", out);
}

static void write_heading(FILE *out, const Cell *cell, gboolean is_left)
{
    fprintf(out, "<th scope=\"col\"%s", is_left ? " class=\"l\"" : "");
    write_element(out, " title=\"", explain_term(cell->text), "\"");
    write_element(out, ">", cell->text, "");
}

static void write_row_heading(FILE *out, const Cell *cell)
{
    fputs("<th scope=\"row\">", out);
    if (cell->branch && *cell->branch)
        write_element(out, "<span class=\"branch\" aria-hidden=\"true\">", cell->branch, "</span>");
    if (cell->link)
        fprintf(out, "<a href=\"#%s\">", cell->link);
    write_element(out, "<bdi>", cell->text, cell->link ? "</bdi></a>" : "</bdi>");
    write_element(out, "<small>", cell->note, "</small>");
}

/* `columns` is how many it covers. End tags of cells and rows are optional, and left out. */
static void write_cell(FILE *out, const Cell *cell, gboolean is_left, guint columns)
{
    fputs("<td", out);
    if (*cell->text && (is_left || columns > 1))
        fputs(cell->style == STYLE_WARNING ? " class=\"l warning\"" : " class=\"l\"", out);
    if (columns > 1)
        fprintf(out, " colspan=\"%u\"", columns);
    if (!isnan(cell->sort_key))
        fprintf(out, " data-key=\"%.9g\"", cell->sort_key);
    if (*cell->text && 100 * cell->share > MIN_DRAWN_PERCENT)
        fprintf(out, " style=\"--share:%.0f%%\"", 100 * MIN(cell->share, 1));
    fputc('>', out);
    if (cell->breakdown)
        write_bar(out, cell->breakdown, FALSE);
    write_element(out, "", cell->text, "");
}

static void write_row(FILE *out, const Table *table, guint row, const guint *widths)
{
    const Cell *first = table_cell(table, row, 0);
    guint column_count = table_column_count(table);
    fputs(row && first->style == STYLE_DIM ? "<tr class=\"minor\"" : "<tr", out);
    write_element(out, " id=\"", first->anchor, "\"");
    fputc('>', out);
    for (guint column = 0, end; column < column_count; column = end) {
        const Cell *cell = table_cell(table, row, column);
        gboolean is_left = column == 0 || table->alignments->str[column] != 'r';
        guint covered = 1;
        for (end = column + 1;
             cell->spans && end < column_count && !*table_cell(table, row, end)->text; end++)
            covered += widths[end] > 0;
        if (widths[column] && row == 0)
            write_heading(out, cell, is_left);
        else if (widths[column] && column == 0)
            write_row_heading(out, cell);
        else if (widths[column])
            write_cell(out, cell, is_left, covered);
    }
    fputc('\n', out);
}

void write_html_table(FILE *out, const Table *table)
{
    if (!table_row_count(table))
        return;
    g_autofree guint *widths = table_measure(table);
    fputs("<table><thead>", out);
    write_row(out, table, 0, widths);
    fputs("<tbody>", out);
    for (guint row = 1; row <= table_row_count(table); row++)
        write_row(out, table, row, widths);
    fputs("</table>\n", out);
}

void write_tiles(FILE *out, const Table *table)
{
    fputs("<dl class=\"tiles\">", out);
    for (guint row = 1; row <= table_row_count(table); row++) {
        for (guint column = 1; column < table_column_count(table); column++) {
            if (!*table_cell(table, row, column)->text)
                continue;
            write_element(out, "<div><dt>", table_cell(table, row, 0)->text, ", ");
            write_element(out, "", table_cell(table, 0, column)->text, "</dt>");
            write_element(out, "<dd>", table_cell(table, row, column)->text, "</dd></div>\n");
        }
    }
    fputs("</dl>", out);
}
