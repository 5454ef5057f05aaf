/* -f html: one page that needs no network. It reads the same without its script, which only sorts.
 */
#include "charts.h"
#include "render/formats.h"
#include "render/functions.h"
#include "render/views.h"

#include <gio/gio.h>

static void write_element(FILE *out, const char *opening, const char *visible, const char *closing)
{
    g_autofree char *escaped = g_markup_escape_text(visible, -1);
    fprintf(out, "%s%s%s", opening, escaped, closing);
}

static void write_resource(FILE *out, const char *tag, const char *path)
{
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    fprintf(out, "<%s>\n%s</%s>\n", tag, (const char *)g_bytes_get_data(bytes, NULL), tag);
}

static void write_head(const Report *report, const RenderOptions *options)
{
    FILE *out = options->out;
    g_autofree char *base_name = g_path_get_basename(options->log_name);
    g_autofree char *name = visible_text(base_name);
    g_autofree char *remark = describe_log(report);
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n",
          out);
    write_element(out, "<title>", name, " - evstats</title>\n");
    write_resource(out, "style", "/evstats/render/page/report.css");
    write_element(out, "</head><body><header><h1>", name, "</h1>");
    write_element(out, "<p class=\"remark\">", remark, "</p></header>\n");
    for (guint i = 0; i < report->warnings->len; i++) {
        g_autofree char *message =
            visible_text(g_array_index(report->warnings, Warning, i).message);
        write_element(out, "<p class=\"notice\">", message, "</p>\n");
    }
}

static void write_rows(FILE *out, const Report *report, const Rows *rows, const char *heading)
{
    g_autoptr(GPtrArray) tables = rows_tables(report, rows);
    if (tables->len && heading)
        fprintf(out, "<h3>%s</h3>", heading);
    for (guint i = 0; i < tables->len; i++)
        table_write_html(tables->pdata[i], out);
}

static void write_charts(FILE *out, const Report *report, const WindowReport *window)
{
    Metric metric = report->is_timed ? METRIC_WALL : METRIC_CPU;
    const Figure *figure = &window->figures[metric];
    if (figure->knows < KNOWS_SHAPE || figure->count < 2)
        return;
    fputs("<div class=\"charts\">", out);
    write_histogram(out, figure, window->bins, window->bin_count);
    if (report->is_timed)
        write_time_plot(out, figure, &window->timeline, "Wall time, by when each sample began",
                        "sample");
    fputs("</div>\n", out);
}

static void write_window(const RenderOptions *options, const Report *report,
                         const WindowReport *window)
{
    FILE *out = options->out;
    g_autofree char *name = visible_name(window->name);
    g_autofree char *remark = describe_window(report, window);
    g_autoptr(Table) figures = figures_table(window);
    write_element(out, "<h2>", name, "</h2>");
    write_element(out, "<p class=\"remark\">", remark, "</p>\n");
    if (table_row_count(figures))
        table_write_html(figures, out);
    write_charts(out, report, window);
    if (window->breakdown.is_known && window->figures[METRIC_WALL].total) {
        fputs("<h3>Where the wall time went</h3>", out);
        write_breakdown_bar(out, &window->breakdown);
    }
    write_functions_html(window->functions, options);
    if (window->slowest_count > 1) {
        g_autoptr(Table) slowest = slowest_table(report, window, SLOWEST_COUNT);
        fputs("<h3>Slowest samples</h3>", out);
        table_write_html(slowest, out);
    }
    if (rows_count(window->threads) > 1)
        write_rows(out, report, window->threads, "Threads");
    if (window->concurrent)
        write_rows(out, report, window->concurrent, "Other threads, while it was open");
}

Needs html_needs(G_GNUC_UNUSED const RenderOptions *options)
{
    return (Needs){.charts = TRUE, .max_windows = MAX_LISTED_WINDOWS};
}

gboolean write_html(const Report *report, const RenderOptions *options,
                    G_GNUC_UNUSED GError **error)
{
    FILE *out = options->out;
    gsize listed = report->window_count;
    gsize shown = options->shows_all ? listed : MIN(listed, MAX_SHOWN_WINDOWS);
    write_head(report, options);
    if (listed) {
        g_autoptr(Table) overview = overview_table(report, listed, shown);
        g_autofree char *omitted = describe_omitted(report, listed, shown);
        fputs("<section id=\"overview\"><h2>Windows</h2>", out);
        table_write_html(overview, out);
        if (omitted)
            write_element(out, "<p class=\"remark\">", omitted, "</p>");
        fputs("</section>\n", out);
    }

    const char *advice = NULL;
    const char *caveat = NULL;
    for (gsize i = 0; i < shown; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        fprintf(out, "<section id=\"window-%zu\">", i);
        write_window(options, report, &window);
        fputs("</section>\n", out);
        advice = advice ? advice : allocation_advice(&window);
        caveat = caveat ? caveat : foreign_remark(report, &window);
    }
    if (rows_count(report->threads)) {
        fputs("<section><h2>Threads over the whole run</h2>"
              "<p class=\"remark\">one sample per run slice</p>",
              out);
        write_rows(out, report, report->threads, NULL);
        fputs("</section>\n", out);
    }
    if (caveat)
        write_element(out, "<p class=\"remark\">", caveat, "</p>\n");
    if (advice)
        write_element(out, "<p class=\"remark\">", advice, "</p>\n");
    write_resource(out, "script", "/evstats/render/page/report.js");
    fputs("</body></html>\n", out);
    return TRUE;
}
