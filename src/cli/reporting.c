#include "reporting.h"

#include "evstats/error.h"
#include "reading.h"
#include "terminal.h"

#include <unistd.h>

static gboolean choose_rows(ReportOptions *options, GError **error)
{
    AnalysisOptions *analysis = &options->common.analysis;
    const char *grouping = options->grouping;
    guint64 max_rows = options->format->default_rows;
    if (options->max_lines &&
        !g_ascii_string_to_unsigned(options->max_lines, 10, 0, G_MAXINT32, &max_rows, NULL))
        return FAIL(error, USAGE, "-n %s: expected a number of rows, or 0 for all",
                    options->max_lines);
    analysis->max_rows = (guint)max_rows;
    options->render.shows_all = max_rows == 0;
    analysis->by_label = g_strcmp0(grouping, "label") == 0;
    return !grouping || analysis->by_label || g_str_equal(grouping, "thread") ||
           FAIL(error, USAGE, "--by %s: expected thread or label", grouping);
}

gboolean report_options_parse(ReportOptions *options, const Usage *usage, int argc, char **argv,
                              GError **error)
{
    const GOptionEntry entries[] = {
        {"detailed", 'd', 0, G_OPTION_ARG_NONE, &options->render.is_detailed,
         "A table per window and metric, in exact integers", NULL},
        {"max-lines", 'n', 0, G_OPTION_ARG_FILENAME, &options->max_lines,
         "Thread rows per table (10; 1000 in JSON); 0 shows all", "N"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &options->grouping,
         "One row per thread (default) or per label", "thread|label"},
        {"functions", 0, 0, G_OPTION_ARG_NONE, &options->render.shows_functions,
         "List all functions of a profile, and put them into -f folded", NULL},
        {"concurrent", 0, 0, G_OPTION_ARG_NONE, &options->common.analysis.wants_concurrent,
         "Add what other threads used while each window was open", NULL},
        G_OPTION_ENTRY_NULL};
    Usage whole = *usage;
    whole.shared_entries = entries;
    if (!common_options_parse(&options->common, &whole, argc, argv, error))
        return FALSE;
    options->common.analysis.wants_functions = options->render.shows_functions;
    options->common.analysis.expects_profile |= options->render.shows_functions;
    options->format = report_format_find(options->common.format, error);
    return options->format && choose_rows(options, error);
}

void report_options_clear(ReportOptions *options)
{
    common_options_clear(&options->common);
    g_free(options->max_lines);
    g_free(options->grouping);
}

ExitStatus report_on_log(ReportOptions *options, const char *path, const char *name, Output *output,
                         GError **error)
{
    AnalysisOptions *analysis = &options->common.analysis;
    RenderOptions *render = &options->render;
    render->out = output->stream;
    render->log_name = name;
    render->has_colour = wants_colour(output->stream);
    if (!options->format->is_streamed || !isatty(fileno(output->stream)))
        analysis->progress = progress_bar();

    g_autoptr(Source) source =
        output_spares(output, path, error) ? source_open(path, analysis->progress, error) : NULL;
    g_autoptr(Report) report =
        source ? read_and_write(source, options->format, analysis, render, error) : NULL;
    if (!report && !g_error_matches(*error, EVSTATS_ERROR, EVSTATS_ERROR_OUTPUT))
        g_prefix_error(error, "%s: ", name);
    if (!report || !output_commit(output, error))
        return STATUS_UNUSABLE;
    for (guint i = 0; i < report->warnings->len; i++)
        print_warning(NULL, g_array_index(report->warnings, Warning, i).message);
    return report->is_complete || options->common.allows_partial ? STATUS_FINE : STATUS_PARTIAL;
}
