/* The default report, for a terminal of 100 columns. */
#include "formats.h"
#include "functions.h"
#include "numbers.h"
#include "overview/listing.h"
#include "overview/whole_run_view.h"
#include "views.h"

#define INDENT 2
#define SHOWN_SLOWEST 3
/* So many windows all get details, and so many of those that options have asked about. */
#define FEW_WINDOWS 3
#define MAX_ASKED_WINDOWS 20

/* The remark, a list, follows on the same line if there is room, and else wraps between items. */
static void write_heading(const RenderOptions *options, const char *title, const char *remark)
{
    g_autofree char *shown = shorten(title, REPORT_COLUMNS);
    write_styled(options, STYLE_BOLD, shown);
    if (text_columns(shown) + 3 + text_columns(remark) <= REPORT_COLUMNS) {
        fprintf(options->out, "%s%s\n", *remark ? "   " : "", remark);
        return;
    }
    fputc('\n', options->out);
    const char *comma = text_columns(remark) > REPORT_COLUMNS - INDENT
                            ? g_strrstr_len(remark, REPORT_COLUMNS - INDENT, ", ")
                            : NULL;
    if (comma)
        fprintf(options->out, "  %.*s,\n", (int)(comma - remark), remark);
    write_paragraph(options->out, "  ", comma ? comma + 2 : remark);
}

static void write_rows(const Report *report, const Rows *rows, const char *heading,
                       const RenderOptions *options)
{
    g_autoptr(GPtrArray) tables = rows_tables(report, rows);
    for (guint i = 0; i < tables->len; i++) {
        if (i > 0 || heading)
            fprintf(options->out, "\n%s", i == 0 ? heading : "");
        table_write_text(tables->pdata[i], options, INDENT);
    }
}

static void write_table(const Table *table, guint indent, const RenderOptions *options)
{
    if (!table_row_count(table))
        return;
    fputc('\n', options->out);
    table_write_text(table, options, indent);
}

static void write_remark(FILE *out, const char *remark)
{
    if (!remark)
        return;
    fputc('\n', out);
    write_paragraph(out, "", remark);
}

static void write_window(const Report *report, const WindowReport *window,
                         const RenderOptions *options)
{
    g_autofree char *name = visible_name(window->name);
    g_autofree char *remark = describe_window(report, window);
    fputc('\n', options->out);
    write_heading(options, name, remark);
    g_autoptr(Table) figures = figures_table(report, window, TRUE);
    if (table_row_count(figures))
        table_write_text(figures, options, INDENT);

    g_autoptr(GPtrArray) outliers = describe_outliers(window);
    for (guint i = 0; i < outliers->len; i++) {
        fprintf(options->out, "%*s", INDENT, "");
        write_styled(options, STYLE_WARNING, outliers->pdata[i]);
        fputc('\n', options->out);
    }
    g_autofree char *causes = describe_breakdown(&window->breakdown);
    const Figure *cpu = &window->figures[METRIC_CPU];
    if (*causes)
        write_paragraph(options->out, "  wall time: ", causes);
    if (window->has_self && window->self_ns < cpu->total)
        fprintf(options->out, "  self cpu:  %s (%s); the rest is in newer windows\n",
                amount_text((double)window->self_ns, UNIT_NS).text,
                share_text((double)window->self_ns, (double)cpu->total).text);
    write_functions_text(window->functions, options);

    if (window->slowest_count > 1) {
        g_autoptr(Table) slowest = slowest_table(report, window, SHOWN_SLOWEST);
        write_table(slowest, INDENT, options);
    }
    if (window->concurrent)
        write_rows(report, window->concurrent, "  other threads, while it was open:\n", options);
}

Needs text_needs(const RenderOptions *options)
{
    return (Needs){.max_windows =
                       options->shows_all || options->is_detailed ? 0 : MAX_LISTED_WINDOWS};
}

static void write_findings(const Highlights *highlights, FILE *out)
{
    for (guint i = 0; i < highlights->finding_count; i++) {
        const Finding *finding = &highlights->findings[i];
        g_autofree char *sentence = g_strdup_printf("\"%s\" %s", finding->name, finding->rest);
        fputs(i ? "" : "\n", out);
        write_paragraph(out, "- ", sentence);
    }
}

static Highlights *choose_details(const Tree *tree, const RenderOptions *options)
{
    const Report *report = tree->report;
    Highlights *highlights = highlights_new(tree);
    WindowReport first;
    report_get_window(report, 0, &first);
    if (options->shows_all || report->window_count == 1)
        for (gsize i = 0; i < report->window_count; i++)
            highlights_add(highlights, i);
    else if (report->window_count <= FEW_WINDOWS)
        highlights_fill(highlights, report, FEW_WINDOWS);
    else if (report->filters->window_globs || first.concurrent || options->shows_functions)
        highlights_fill(highlights, report, MAX_ASKED_WINDOWS);
    return highlights;
}

static void write_windows(const Report *report, const RenderOptions *options)
{
    g_autoptr(Tree) tree = tree_new(report);
    g_autoptr(Highlights) highlights = choose_details(tree, options);
    write_findings(highlights, options->out);
    if (report->window_count > 1) {
        g_autoptr(Table) overview = overview_table(tree, FALSE);
        g_autofree char *notes = describe_overview(tree);
        write_table(overview, 0, options);
        write_remark(options->out, notes);
    }
    g_autoptr(GArray) order = highlights_in_order(highlights, tree);
    for (guint i = 0; i < order->len; i++) {
        WindowReport window;
        report_get_window(report, g_array_index(order, gsize, i), &window);
        write_window(report, &window, options);
    }
    g_autoptr(Table) others = other_windows_table(tree, highlights);
    if (table_row_count(others)) {
        fputc('\n', options->out);
        write_heading(options, "Other windows", "--window NAME gives the details of one");
        table_write_text(others, options, INDENT);
    }
}

static void write_whole_run(const Report *report, const RenderOptions *options)
{
    g_autoptr(Table) totals = totals_table(report);
    g_autoptr(Table) labels = labels_table(report);
    write_table(totals, 0, options);
    write_table(labels, 0, options);
    write_remark(options->out, whole_run_remark(report));
}

static void write_summary(const Report *report, const RenderOptions *options)
{
    g_autofree char *name = visible_text(options->log_name);
    g_autofree char *remark = describe_log(report);
    g_autofree char *filtering = describe_filtering(report->filters);
    write_heading(options, name, remark);
    if (filtering)
        write_paragraph(options->out, "", filtering);
    if (describe_limits(report))
        write_paragraph(options->out, "", describe_limits(report));

    (report->window_count ? write_windows : write_whole_run)(report, options);
    if (rows_count(report->threads)) {
        fputc('\n', options->out);
        write_heading(options, "Threads over the whole run", RUN_SLICES_REMARK);
        write_rows(report, report->threads, NULL, options);
    }
    write_remark(options->out, foreign_remark(report));
    write_remark(options->out, allocation_advice(report));
}

gboolean write_text(const Report *report, const RenderOptions *options,
                    G_GNUC_UNUSED GError **error)
{
    (options->is_detailed ? write_detailed : write_summary)(report, options);
    return TRUE;
}
