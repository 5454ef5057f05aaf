/* -d: a table per window and metric, in exact integers, with hperf's columns. */
#include "formats.h"
#include "functions.h"
#include "numbers.h"
#include "views.h"

#include <math.h>

static char *exact_text(const Figure *figure, Knowledge needed, guint64 value)
{
    if (figure->knows < needed)
        return g_strdup("-");
    return g_strconcat(figure->is_range ? "~" : "", count_text(value).text, NULL);
}

static char *total_text(const Figure *figure)
{
    if (!figure->is_range || figure->knows >= KNOWS_TOTAL)
        return exact_text(figure, KNOWS_TOTAL, figure->total);
    return g_strconcat(count_text(figure->low).text, "..",
                       figure->high == UNBOUNDED ? "" : count_text(figure->high).text, NULL);
}

static void add_exact(Table *table, const Figure *figure, Knowledge needed, guint64 value)
{
    g_autofree char *text = exact_text(figure, needed, value);
    table_add(table, "%s", text);
}

static void add_statistics(Table *table, const Figure *figure)
{
    g_autofree char *total = total_text(figure);
    table_add(table, "%s", total);
    table_add(table, "%s", count_text(figure->count).text);
    add_exact(table, figure, KNOWS_TOTAL, (guint64)nearbyint(figure->avg));
    add_exact(table, figure, KNOWS_SPREAD, figure->min);
    add_exact(table, figure, KNOWS_SPREAD, figure->max);
    add_exact(table, figure, KNOWS_SPREAD, (guint64)nearbyint(figure->stddev));
}

typedef struct {
    guint64 total;
    gsize index;
} RowRank;

static int by_falling_total(gconstpointer a, gconstpointer b)
{
    guint64 first = ((const RowRank *)a)->total;
    guint64 second = ((const RowRank *)b)->total;
    return (first < second) - (first > second);
}

/* The rows that have the metric, by its own total. *sum gets their sum, as far as that is known. */
static GArray *rank_rows(const Rows *rows, Metric metric, Figure *sum)
{
    GArray *ranks = g_array_new(FALSE, FALSE, sizeof(RowRank));
    for (gsize i = 0; i < rows_count(rows); i++) {
        RowReport row;
        rows_get(rows, i, &row);
        const Figure *figure = &row.figures[metric];
        if (!figure->knows)
            continue;
        RowRank rank = {row.is_folded ? 0 : figure->is_range ? figure->low : figure->total, i};
        g_array_append_val(ranks, rank);
        if (ranks->len == 1)
            *sum = *figure;
        else if (figure->is_range || !g_uint64_checked_add(&sum->total, sum->total, figure->total))
            sum->knows = KNOWS_NOTHING;
        sum->knows = MIN(sum->knows, figure->knows);
    }
    g_array_sort(ranks, by_falling_total);
    return ranks;
}

/* `whole` is the figure of all the rows' samples, or NULL to add the rows up. */
static void write_table(const Report *report, const char *title, const Rows *rows, Metric metric,
                        const Figure *whole, const RenderOptions *options)
{
    Figure sum = {0};
    g_autoptr(GArray) ranks = rank_rows(rows, metric, &sum);
    if (!ranks->len && !(whole && whole->knows))
        return;
    whole = whole ? whole : &sum;

    g_autoptr(Table) table =
        table_new("r:tid|r:label|r:total|r:count|r:avg|r:minimum|r:maximum|r:stddev");
    for (guint i = 0; i < ranks->len; i++) {
        RowReport row;
        rows_get(rows, g_array_index(ranks, RowRank, i).index, &row);
        add_thread_cells(table, report, &row);
        add_statistics(table, &row.figures[metric]);
    }
    if (!ranks->len) { /* the log has no threads */
        table_add(table, "-");
        table_add(table, "-");
        add_statistics(table, whole);
    }

    g_autofree char *heading = g_strdup_printf("%s: %s (%s, from %s)", title, whole->metric,
                                               unit_name(whole->unit), whole->source);
    g_autofree char *total = total_text(whole);
    fputc('\n', options->out);
    write_styled(options, STYLE_BOLD, heading);
    fputc('\n', options->out);
    table_write_ruled(table, options);
    if (whole->knows)
        fprintf(options->out, "Grand total: %s\n", total);
}

static void write_tables(const Report *report, const char *title, const Rows *rows,
                         const Figure *wholes, const RenderOptions *options)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        write_table(report, title, rows, metric, wholes ? &wholes[metric] : NULL, options);
}

void write_detailed(const Report *report, const RenderOptions *options)
{
    g_autofree char *log_name = visible_text(options->log_name);
    g_autofree char *remark = describe_log(report);
    fprintf(options->out, "%s   %s\n", log_name, remark);

    g_autofree char *filtering = describe_filtering(report->filters);
    if (filtering)
        fprintf(options->out, "%s\n", filtering);

    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        g_autofree char *name = visible_name(window.name);
        g_autofree char *title = g_strdup_printf("Window [%s]", name);
        g_autofree char *others_title = g_strconcat(title, ", other threads", NULL);
        write_tables(report, title, window.threads, window.figures, options);
        if (options->shows_functions)
            write_functions_text(window.functions, options);
        if (window.concurrent)
            write_tables(report, others_title, window.concurrent, NULL, options);
    }
    write_tables(report, "Whole run", report->threads, NULL, options);
    const char *advice = allocation_advice(report);
    if (advice)
        fprintf(options->out, "\n%s\n", advice);
}
