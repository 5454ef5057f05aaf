#include "reporting.h"

#include "evstats/error.h"
#include "reading.h"
#include "terminal.h"
#include "watch/leaving.h"
#include "watch/watch.h"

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

static gboolean choose_interval(ReportOptions *options, GError **error)
{
    return parse_time("--every", options->every, &options->every_ns, error) &&
           (!options->every || options->every_ns ||
            FAIL(error, USAGE, "--every %s: expected a time above 0", options->every));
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
        {"every", 0, 0, G_OPTION_ARG_FILENAME, &options->every,
         "A report for each interval of the log's time, as it ends (10s)", "TIME"},
        G_OPTION_ENTRY_NULL};
    Usage whole = *usage;
    whole.shared_entries = entries;
    if (!common_options_parse(&options->common, &whole, argc, argv, error))
        return FALSE;
    options->common.analysis.wants_functions = options->render.shows_functions;
    options->common.analysis.expects_profile |= options->render.shows_functions;
    options->format = report_format_find(options->common.format, error);
    return options->format && choose_rows(options, error) && choose_interval(options, error);
}

void report_options_clear(ReportOptions *options)
{
    common_options_clear(&options->common);
    g_free(options->max_lines);
    g_free(options->grouping);
    g_free(options->every);
}

Output *report_open_output(const ReportOptions *options, GError **error)
{
    g_autoptr(Output) output = output_open(options->common.output_path, error);
    if (output && options->every_ns && !watch_check_format(options->format, output, error))
        return NULL;
    return g_steal_pointer(&output);
}

static Report *write_report(ReportOptions *options, const Source *source, Output *output,
                            GError **error)
{
    const AnalysisOptions *analysis = &options->common.analysis;
    if (!options->every_ns)
        return read_and_write(source, options->format, analysis, &options->render, error);
    const WatchOptions watch = {options->every_ns, options->format, analysis,
                                &options->render,  output,          options->why_late};
    return watch_log(source, &watch, error);
}

ExitStatus report_on_log(ReportOptions *options, const char *path, const char *name, Output *output,
                         GError **error)
{
    AnalysisOptions *analysis = &options->common.analysis;
    if (!options->every_ns && (!options->format->is_streamed || !isatty(fileno(output->stream))))
        analysis->progress = progress_bar();
    g_autoptr(Stopper) stopper = output_spares(output, path, error) ? stopper_new(error) : NULL;
    const SourceOptions how = {
        .follow = options->follows, .stopper = stopper, .progress = analysis->progress};
    g_autoptr(Source) source = stopper ? source_open_with(path, &how, error) : NULL;
    if (!source) {
        if (!g_error_matches(*error, EVSTATS_ERROR, EVSTATS_ERROR_OUTPUT))
            g_prefix_error(error, "%s: ", name);
        return STATUS_UNUSABLE;
    }
    G_GNUC_UNUSED g_autoptr(Leaving) leaving =
        source->inflow ? leaving_prepare(source, stopper) : NULL;
    return report_on_source(options, source, name, output, error);
}

ExitStatus report_on_source(ReportOptions *options, const Source *source, const char *name,
                            Output *output, GError **error)
{
    RenderOptions *render = &options->render;
    render->out = output->stream;
    render->log_name = name;
    render->has_colour = wants_colour(output->stream);
    g_autofree char *filters = describe_filters(&options->common.analysis.filters);
    if (filters && options->format->is_bare)
        print_note("filtered by", filters);
    g_autoptr(Report) report = write_report(options, source, output, error);
    if (!report && !g_error_matches(*error, EVSTATS_ERROR, EVSTATS_ERROR_OUTPUT))
        g_prefix_error(error, "%s: ", name);
    if (!report || !output_commit(output, error))
        return STATUS_UNUSABLE;
    for (guint i = 0; i < report->warnings->len; i++)
        print_warning(NULL, g_array_index(report->warnings, Warning, i).message);
    return report->is_complete || options->common.allows_partial ? STATUS_FINE : STATUS_PARTIAL;
}
