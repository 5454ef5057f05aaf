/* -f html: one page that needs no network. It reads the same without its script. */
#include "charts.h"
#include "glossary.h"
#include "markup.h"
#include "render/formats.h"
#include "render/functions.h"
#include "render/overview/listing.h"
#include "render/overview/whole_run_view.h"
#include "render/views.h"

#include <gio/gio.h>

/* So many windows get details, or more if more than that stand out. */
#define USUAL_DETAILS 20
#define LEADERS_PER_COLUMN 3

static void write_resource(FILE *out, const char *tag, const char *path)
{
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    fprintf(out, "<%s>\n%s</%s>\n", tag, (const char *)g_bytes_get_data(bytes, NULL), tag);
}

static void write_remark(FILE *out, const char *visible)
{
    write_element(out, "<p class=\"remark\">", visible, "</p>\n");
}

static void write_head(const Report *report, const RenderOptions *options)
{
    FILE *out = options->out;
    g_autofree char *base_name = g_path_get_basename(options->log_name);
    g_autofree char *name = visible_text(base_name);
    g_autofree char *remark = describe_log(report);
    g_autofree char *filtering = describe_filtering(report->filters);
    fputs("<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
          "<link rel=\"icon\" href=\"data:,\">\n",
          out);
    write_element(out, "<title>", name, " - evstats</title>\n");
    write_resource(out, "style", "/evstats/render/page/report.css");
    write_element(out, "</head><body><header><h1>", name, "</h1>");
    write_element(out, "<p class=\"remark\">", remark,
                  ". <a href=\"#words\">What do the words mean?</a></p></header>\n");
    write_element(out, "<p class=\"notice info\">", filtering, "</p>\n");
    write_element(out, "<p class=\"notice info\">", describe_limits(report), "</p>\n");
    for (guint i = 0; i < report->warnings->len; i++) {
        g_autofree char *message =
            visible_text(g_array_index(report->warnings, Warning, i).message);
        write_element(out, "<p class=\"notice\">", message, "</p>\n");
    }
}

static void write_rows(FILE *out, const Report *report, const Rows *rows, const char *heading)
{
    g_autoptr(GPtrArray) tables = rows_tables(report, rows);
    if (tables->len)
        write_element(out, "<h3>", heading, "</h3>");
    for (guint i = 0; i < tables->len; i++)
        write_html_table(out, tables->pdata[i]);
}

static void write_slowest(FILE *out, const Report *report, const WindowReport *window)
{
    if (window->slowest_count < 2)
        return;
    g_autoptr(Table) slowest = slowest_table(report, window, SLOWEST_COUNT);
    fputs("<div class=\"slowest\"><h3>Slowest samples</h3>", out);
    write_html_table(out, slowest);
    fputs("</div>", out);
}

/* Without a time plot, the slowest samples take its place. */
static void write_samples(FILE *out, const Report *report, const WindowReport *window)
{
    const Figure *figure = &window->figures[report->is_timed ? METRIC_WALL : METRIC_CPU];
    gboolean has_charts = figure->knows == KNOWS_SHAPE && figure->count > 1;
    if (has_charts) {
        fputs("<div class=\"halves\">", out);
        write_histogram(out, figure, window->bins, window->bin_count);
        if (report->is_timed)
            write_time_plot(out, figure, &window->timeline, "Wall time, by when samples began",
                            "sample");
        else
            write_slowest(out, report, window);
        fputs("</div>\n", out);
    }
    if (report->is_timed || !has_charts)
        write_slowest(out, report, window);
}

static void write_window(const Report *report, const WindowReport *window,
                         const RenderOptions *options)
{
    FILE *out = options->out;
    g_autofree char *name = visible_name(window->name);
    g_autofree char *remark = describe_window(report, window);
    g_autoptr(Table) figures = figures_table(report, window, FALSE);
    g_autoptr(GPtrArray) outliers = describe_outliers(window);
    write_element(out, "<a class=\"up\" href=\"#overview\">all windows</a><h2>", name, "</h2>");
    write_remark(out, remark);
    if (window->breakdown.is_known && window->figures[METRIC_WALL].total)
        write_breakdown(out, &window->breakdown);
    write_html_table(out, figures);
    for (guint i = 0; i < outliers->len; i++)
        write_element(out, "<p class=\"warning\">", outliers->pdata[i], "</p>\n");
    write_functions_html(window->functions, options);
    write_samples(out, report, window);
    if (rows_count(window->threads) > 1) {
        fputs("<details><summary>Threads</summary>", out);
        write_rows(out, report, window->threads, NULL);
        fputs("</details>\n", out);
    }
    if (window->concurrent)
        write_rows(out, report, window->concurrent, "Other threads, while it was open");
}

/* Whatever comes first when the overview is sorted by this column. */
static void add_leaders(Highlights *highlights, const Tree *tree, const Table *overview,
                        guint column)
{
    g_autofree guint8 *leads = g_new0(guint8, tree->lines->len);
    for (guint place = 0; place < LEADERS_PER_COLUMN; place++) {
        guint best = 0;
        double best_key = 0;
        for (guint i = 0; i < tree->lines->len; i++) {
            double key = table_cell(overview, i + 1, column)->sort_key;
            if (key > best_key && !leads[i] && !tree_line(tree, i)->part) {
                best = i;
                best_key = key;
            }
        }
        leads[best] = TRUE;
        if (best_key > 0)
            highlights_add(highlights, tree_line(tree, best)->window);
    }
}

static void write_findings(FILE *out, const Highlights *highlights)
{
    if (!highlights->finding_count)
        return;
    fputs("<ul class=\"findings\">", out);
    for (guint i = 0; i < highlights->finding_count; i++) {
        const Finding *finding = &highlights->findings[i];
        fprintf(out, "<li class=\"%s\"><a href=\"#window-%zu\">", cause_name(finding->cause),
                finding->window);
        write_element(out, "<bdi>", finding->name, "</bdi></a>");
        write_element(out, " ", finding->rest, "</li>\n");
    }
    fputs("</ul>", out);
}

static void write_windows(const Report *report, const RenderOptions *options)
{
    FILE *out = options->out;
    g_autoptr(Tree) tree = tree_new(report);
    g_autoptr(Table) overview = overview_table(tree, TRUE);
    g_autofree char *notes = describe_overview(tree);
    g_autoptr(Highlights) highlights = highlights_new(tree);
    for (guint column = 1; column < table_column_count(overview); column++)
        add_leaders(highlights, tree, overview, column);
    highlights_fill(highlights, report, options->shows_all ? G_MAXSIZE : USUAL_DETAILS);

    write_findings(out, highlights);
    fputs("<section id=\"overview\"><h2>Windows</h2>", out);
    write_html_table(out, overview);
    write_remark(out, notes);
    fputs("</section>\n", out);
    g_autoptr(GArray) order = highlights_in_order(highlights, tree);
    for (guint i = 0; i < order->len; i++) {
        WindowReport window;
        report_get_window(report, g_array_index(order, gsize, i), &window);
        fprintf(out, "<section id=\"window-%zu\">", g_array_index(order, gsize, i));
        write_window(report, &window, options);
        fputs("</section>\n", out);
    }
    g_autoptr(Table) others = other_windows_table(tree, highlights);
    if (table_row_count(others)) {
        fputs("<section id=\"others\"><h2>Other windows</h2>", out);
        write_remark(out, "--window NAME makes a page with the details of one.");
        write_html_table(out, others);
        fputs("</section>\n", out);
    }
}

static void write_whole_run(FILE *out, const Report *report)
{
    g_autoptr(Table) totals = totals_table(report);
    g_autoptr(Table) labels = labels_table(report);
    if (!table_row_count(totals) && !table_row_count(labels))
        return;
    fputs("<section id=\"run\"><h2>The run</h2><div class=\"halves\">", out);
    write_tiles(out, totals);
    if (report->pauses.knows == KNOWS_SHAPE && report->pauses.count > 1)
        write_time_plot(out, &report->pauses, &report->pause_timeline, "GC pauses over the run",
                        "pause");
    fputs("</div>", out);
    write_html_table(out, labels);
    write_remark(out, whole_run_remark(report));
    fputs("</section>\n", out);
}

Needs html_needs(G_GNUC_UNUSED const RenderOptions *options)
{
    return (Needs){.charts = TRUE, .max_windows = MAX_LISTED_WINDOWS};
}

gboolean write_html(const Report *report, const RenderOptions *options,
                    G_GNUC_UNUSED GError **error)
{
    FILE *out = options->out;
    write_head(report, options);
    if (report->window_count)
        write_windows(report, options);
    else
        write_whole_run(out, report);
    if (rows_count(report->threads)) {
        fputs("<section><h2>Threads over the whole run</h2>", out);
        write_remark(out, RUN_SLICES_REMARK);
        write_rows(out, report, report->threads, NULL);
        fputs("</section>\n", out);
    }
    write_remark(out, foreign_remark(report));
    write_remark(out, allocation_advice(report));
    write_glossary(out);
    write_resource(out, "script", "/evstats/render/page/report.js");
    fputs("</body></html>\n", out);
    return TRUE;
}
