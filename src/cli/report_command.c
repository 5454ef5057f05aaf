/* evstats [OPTIONS] LOG */
#include "commands.h"
#include "evstats/error.h"
#include "evstats/render.h"
#include "options.h"
#include "output.h"
#include "reading.h"
#include "terminal.h"

#include <unistd.h>

static gboolean choose_rows(AnalysisOptions *analysis, const ReportFormat *format,
                            const char *max_lines, const char *grouping, GError **error)
{
    guint64 max_rows = format->default_rows;
    if (max_lines && !g_ascii_string_to_unsigned(max_lines, 10, 0, G_MAXINT32, &max_rows, NULL))
        return FAIL(error, USAGE, "-n %s: expected a number of rows, or 0 for all", max_lines);
    analysis->max_rows = (guint)max_rows;
    analysis->by_label = g_strcmp0(grouping, "label") == 0;
    return !grouping || analysis->by_label || g_str_equal(grouping, "thread") ||
           FAIL(error, USAGE, "--by %s: expected thread or label", grouping);
}

static Report *write_report(CommonOptions *options, const ReportFormat *format,
                            RenderOptions *render, GError **error)
{
    const char *path = options->paths[0];
    if (g_str_equal(path, "-") && isatty(STDIN_FILENO)) {
        (void)FAIL(error, USAGE, "standard input is a terminal, not a log");
        return NULL;
    }
    g_autoptr(Output) output = output_open(options->output_path, error);
    if (!output)
        return NULL;
    render->out = output->stream;
    render->log_name = input_name(path);
    render->has_colour = wants_colour(output->stream);
    if (!format->is_streamed || !isatty(fileno(output->stream)))
        options->analysis.progress = progress_bar();

    g_autoptr(Source) source = output_spares(output, path, error)
                                   ? source_open(path, options->analysis.progress, error)
                                   : NULL;
    g_autoptr(Report) report =
        source ? read_and_write(source, format, &options->analysis, render, error) : NULL;
    if (!report && !g_error_matches(*error, EVSTATS_ERROR, EVSTATS_ERROR_OUTPUT))
        g_prefix_error(error, "%s: ", input_name(path));
    return report && output_commit(output, error) ? g_steal_pointer(&report) : NULL;
}

ExitStatus command_report(int argc, char **argv, GError **error)
{
    g_auto(CommonOptions) options = {0};
    RenderOptions render = {0};
    g_autofree char *max_lines = NULL;
    g_autofree char *grouping = NULL;
    gboolean wants_version = FALSE;
    const GOptionEntry entries[] = {
        {"detailed", 'd', 0, G_OPTION_ARG_NONE, &render.is_detailed,
         "A table per window and metric, in exact integers", NULL},
        {"max-lines", 'n', 0, G_OPTION_ARG_FILENAME, &max_lines,
         "Thread rows per table (10; 1000 in JSON); 0 shows all", "N"},
        {"by", 0, 0, G_OPTION_ARG_FILENAME, &grouping, "One row per thread (default) or per label",
         "thread|label"},
        {"concurrent", 0, 0, G_OPTION_ARG_NONE, &options.analysis.wants_concurrent,
         "Add what other threads used while each window was open", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "Show the version", NULL},
        G_OPTION_ENTRY_NULL};
    const Usage usage = {
        "LOG",
        "Reports what the code between START:name and END:name markers in a GHC eventlog costs.\n"
        "Record a log with +RTS -l. LOG may be - or a FIFO, and may be compressed.\n\n"
        "Other commands:\n"
        "  evstats compare BASE HEAD   find regressions between two sets of runs\n"
        "  evstats instrument DIR      write the helpers that give exact bytes and CPU time",
        "text (default), json, samples, benchmark, html, trace or folded",
        "Exit status: 0 fine; 2 wrong usage, or unusable input or output; 3 the report was\n"
        "written, but the log is cut or damaged.",
        entries};
    if (!common_options_parse(&options, &usage, argc, argv, error))
        return STATUS_UNUSABLE;
    if (wants_version) {
        puts("evstats " EVSTATS_VERSION);
        return render_check_output(stdout, error) ? STATUS_FINE : STATUS_UNUSABLE;
    }
    if (g_strv_length(options.paths) != 1) {
        (void)FAIL(error, USAGE,
                   "expected one log, as in: evstats prog.eventlog; see evstats --help");
        return STATUS_UNUSABLE;
    }

    const ReportFormat *format = report_format_find(options.format, error);
    if (!format || !choose_rows(&options.analysis, format, max_lines, grouping, error))
        return STATUS_UNUSABLE;
    render.shows_all = options.analysis.max_rows == 0;
    g_autoptr(Report) report = write_report(&options, format, &render, error);
    if (!report)
        return STATUS_UNUSABLE;
    for (guint i = 0; i < report->warnings->len; i++)
        print_warning(NULL, g_array_index(report->warnings, Warning, i).message);
    return report->is_complete || options.allows_partial ? STATUS_FINE : STATUS_PARTIAL;
}
