/* evstats compare [OPTIONS] BASE HEAD */
#include "commands.h"
#include "evstats/error.h"
#include "evstats/render.h"
#include "options.h"
#include "output.h"
#include "sides.h"
#include "terminal.h"

static ExitStatus compare_sides(CommonOptions *options, const CompareOptions *rules, GError **error)
{
    const ComparisonFormat *format = comparison_format_find(options->format, error);
    if (!format || !compare_options_check(rules, error))
        return STATUS_UNUSABLE;
    options->analysis.max_rows = 1;
    options->analysis.progress = progress_bar();

    g_autoptr(Output) output = output_open(options->output_path, error);
    g_autoptr(GPtrArray) base =
        output ? side_load(options->paths[0], &options->analysis, output, error) : NULL;
    g_autoptr(GPtrArray) head =
        base ? side_load(options->paths[1], &options->analysis, output, error) : NULL;
    g_autoptr(Comparison) comparison = head ? compare_runs(base, head, rules, error) : NULL;
    if (!comparison)
        return STATUS_UNUSABLE;

    format->write(comparison, &(RenderOptions){.out = output->stream,
                                               .has_colour = wants_colour(output->stream)});
    if (!output_commit(output, error))
        return STATUS_UNUSABLE;
    if (!comparison->is_complete && !options->allows_partial)
        return STATUS_PARTIAL;
    return comparison->has_failed ? STATUS_REGRESSED : STATUS_FINE;
}

ExitStatus command_compare(int argc, char **argv, GError **error)
{
    g_auto(CommonOptions) options = {0};
    g_auto(GStrv) metrics = NULL;
    g_auto(GStrv) thresholds = NULL;
    gboolean fails_on_missing = FALSE;
    const GOptionEntry entries[] = {{"metric", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &metrics,
                                     "Gate on this only, such as cpu or wall.p99 (repeatable)",
                                     "METRIC"},
                                    {"threshold", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &thresholds,
                                     "Allow this much growth (repeatable)", "[METRIC=]PERCENT"},
                                    {"fail-on-missing", 0, 0, G_OPTION_ARG_NONE, &fails_on_missing,
                                     "Fail if a window of BASE is not in HEAD", NULL},
                                    G_OPTION_ENTRY_NULL};
    const Usage usage = {
        "BASE HEAD",
        "Finds regressions in each window's cpu, wall and exact alloc. Each side is a log, a JSON\n"
        "report, or a folder of them, one per run. With 4 or more runs a side, a timing fails if "
        "it\n"
        "is significantly over 5% worse; with fewer, if its p50 doubles. Exact bytes fail at 1%.",
        "text (default), markdown or json",
        "Exit status: 0 fine; 1 a regression; 2 wrong usage, unusable input or nothing to "
        "compare;\n"
        "3 a log is cut or damaged.",
        entries,
        NULL,
        FALSE};
    g_set_prgname("evstats compare");
    if (!common_options_parse(&options, &usage, argc, argv, error))
        return STATUS_UNUSABLE;
    if (g_strv_length(options.paths) != 2) {
        (void)FAIL(error, USAGE, "expected BASE and HEAD; see evstats compare --help");
        return STATUS_UNUSABLE;
    }
    return compare_sides(
        &options,
        &(CompareOptions){metrics, thresholds, &options.analysis.filters, fails_on_missing}, error);
}
