/* The default report, for a terminal of 100 columns. */
#include "formats.h"
#include "functions.h"
#include "numbers.h"
#include "views.h"

#define INDENT 2
#define SHOWN_SLOWEST 3

/* The remark follows on the same line if there is room. */
static void write_heading(const RenderOptions *options, const char *title, const char *remark)
{
    g_autofree char *shown = shorten(title, REPORT_COLUMNS);
    write_styled(options, STYLE_BOLD, shown);
    if (text_columns(shown) + 3 + text_columns(remark) <= REPORT_COLUMNS) {
        fprintf(options->out, "%s%s\n", *remark ? "   " : "", remark);
    } else {
        fputc('\n', options->out);
        write_paragraph(options->out, "  ", remark);
    }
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

static void write_window(const Report *report, const WindowReport *window,
                         const RenderOptions *options)
{
    g_autofree char *name = visible_name(window->name);
    g_autofree char *remark = describe_window(report, window);
    fputc('\n', options->out);
    write_heading(options, name, remark);
    g_autoptr(Table) figures = figures_table(window);
    if (table_row_count(figures))
        table_write_text(figures, options, INDENT);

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
        fputc('\n', options->out);
        table_write_text(slowest, options, INDENT);
    }
    if (rows_count(window->threads) > 1)
        write_rows(report, window->threads, "", options);
    if (window->concurrent)
        write_rows(report, window->concurrent, "  other threads, while it was open:\n", options);
}

Needs text_needs(const RenderOptions *options)
{
    return (Needs){.max_windows =
                       options->shows_all || options->is_detailed ? 0 : MAX_LISTED_WINDOWS};
}

static void write_summary(const Report *report, const RenderOptions *options)
{
    g_autofree char *name = visible_text(options->log_name);
    g_autofree char *remark = describe_log(report);
    write_heading(options, name, remark);

    gsize listed = report->window_count;
    gsize shown = MIN(report->window_count, options->shows_all ? G_MAXSIZE : MAX_SHOWN_WINDOWS);
    if (listed > 1) {
        g_autoptr(Table) overview = overview_table(report, listed, 0);
        g_autofree char *omitted = describe_omitted(report, listed, shown);
        fputc('\n', options->out);
        table_write_text(overview, options, 0);
        if (omitted)
            write_paragraph(options->out, "", omitted);
    }

    const char *advice = NULL;
    const char *caveat = NULL;
    for (gsize i = 0; i < shown; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        write_window(report, &window, options);
        advice = advice ? advice : allocation_advice(&window);
        caveat = caveat ? caveat : foreign_remark(report, &window);
    }
    if (rows_count(report->threads)) {
        fputc('\n', options->out);
        write_heading(options, "Threads over the whole run", "one sample per run slice");
        write_rows(report, report->threads, NULL, options);
    }
    if (caveat)
        fprintf(options->out, "\n%s\n", caveat);
    if (advice)
        fprintf(options->out, "\n%s\n", advice);
}

gboolean write_text(const Report *report, const RenderOptions *options,
                    G_GNUC_UNUSED GError **error)
{
    (options->is_detailed ? write_detailed : write_summary)(report, options);
    return TRUE;
}
