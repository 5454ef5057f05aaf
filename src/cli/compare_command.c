/* evstats compare [OPTIONS] BASE HEAD, where with --run the two are commands. */
#include "commands.h"
#include "evstats/error.h"
#include "evstats/render.h"
#include "options.h"
#include "output.h"
#include "sides.h"
#include "terminal.h"
#include "turns.h"

#include <malloc.h>

#define MOST_RUNS 1000

typedef struct {
    CommonOptions common;
    CompareOptions rules;
    gboolean runs_commands;
    char *load_command;
    char *keep_folder;
    char *max_runs;
} Request;

static void request_clear(Request *request)
{
    common_options_clear(&request->common);
    g_strfreev(request->rules.metrics);
    g_strfreev(request->rules.thresholds);
    g_free(request->load_command);
    g_free(request->keep_folder);
    g_free(request->max_runs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, request_clear)

static gboolean check_request(Request *request, GError **error)
{
    if (g_strv_length(request->common.paths) != 2)
        return FAIL(error, USAGE, "expected BASE and HEAD%s; see evstats compare --help",
                    request->runs_commands ? ", each a command in quotes" : "");
    if (!request->runs_commands && (request->load_command || request->keep_folder ||
                                    request->max_runs || request->common.analysis.expects_profile))
        return FAIL(error, USAGE, "--profile, --while, --keep and --max-runs need --run");
    guint64 max_runs = request->runs_commands ? DEFAULT_MAX_RUNS : 0;
    if (request->max_runs &&
        !g_ascii_string_to_unsigned(request->max_runs, 10, 1, MOST_RUNS, &max_runs, NULL))
        return FAIL(error, USAGE, "--max-runs %s: expected a number from 1 to %d",
                    request->max_runs, MOST_RUNS);
    if (request->keep_folder && !*request->keep_folder)
        return FAIL(error, USAGE, "--keep needs the name of a folder");
    request->rules.max_runs = (guint)max_runs;
    request->rules.filters = &request->common.analysis.filters;
    return compare_options_check(&request->rules, error);
}

static Comparison *compare_files(const Request *request, const Output *output,
                                 GPtrArray *const *sides, GError **error)
{
    const CommonOptions *common = &request->common;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        GPtrArray *runs = side_load(common->paths[side], &common->analysis, output, error);
        if (!runs)
            return NULL;
        g_ptr_array_extend_and_steal(sides[side], runs);
    }
    return compare_runs(sides[SIDE_BASE], sides[SIDE_HEAD], &request->rules, error);
}

static ExitStatus compare_sides(Request *request, GError **error)
{
    CommonOptions *common = &request->common;
    const ComparisonFormat *format = comparison_format_find(common->format, error);
    g_autoptr(Output) output = format ? output_open(common->output_path, error) : NULL;
    if (!output)
        return STATUS_UNUSABLE;
#ifdef M_MMAP_THRESHOLD
    /* Left to itself, glibc raises this after the first log, whose memory then stays in use. */
    mallopt(M_MMAP_THRESHOLD, 128 << 10);
#endif
    common->analysis.max_rows = 1;
    common->analysis.progress = request->runs_commands ? NULL : progress_bar();

    g_autoptr(GPtrArray) base = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GPtrArray) head = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    GPtrArray *sides[SIDE_COUNT] = {base, head};
    TurnOptions turns = {common->paths, request->load_command, request->keep_folder,
                         &common->analysis, &request->rules};
    gboolean has_failed_run = FALSE;
    g_autoptr(Comparison) comparison = request->runs_commands
                                           ? compare_in_turns(&turns, sides, &has_failed_run, error)
                                           : compare_files(request, output, sides, error);
    if (!comparison)
        return STATUS_UNUSABLE;

    format->write(comparison, &(RenderOptions){.out = output->stream,
                                               .has_colour = wants_colour(output->stream)});
    if (!output_commit(output, error))
        return STATUS_UNUSABLE;
    if (has_failed_run)
        return STATUS_PROGRAM_FAILED;
    if (!comparison->is_complete && !common->allows_partial)
        return STATUS_PARTIAL;
    return comparison->has_failed ? STATUS_REGRESSED : STATUS_FINE;
}

ExitStatus command_compare(int argc, char **argv, GError **error)
{
    g_auto(Request) request = {0};
    const GOptionEntry entries[] = {
        {"metric", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.rules.metrics,
         "Gate on this only, such as cpu or wall.p99 (repeatable)", "METRIC"},
        {"threshold", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &request.rules.thresholds,
         "Allow this much growth (repeatable)", "[METRIC=]PERCENT"},
        {"fail-on-missing", 0, 0, G_OPTION_ARG_NONE, &request.rules.fails_on_missing,
         "Fail if a window of BASE is not in HEAD", NULL},
        {"run", 0, 0, G_OPTION_ARG_NONE, &request.runs_commands,
         "BASE and HEAD are commands: record them in turns", NULL},
        {"max-runs", 0, 0, G_OPTION_ARG_FILENAME, &request.max_runs,
         "Make at most N runs a side (30)", "N"},
        {"while", 0, 0, G_OPTION_ARG_FILENAME, &request.load_command, WHILE_HELP, "COMMAND"},
        {"profile", 0, 0, G_OPTION_ARG_NONE, &request.common.analysis.expects_profile, PROFILE_HELP,
         NULL},
        {"keep", 0, 0, G_OPTION_ARG_FILENAME, &request.keep_folder,
         "Keep the logs in DIR/base and DIR/head", "DIR"},
        G_OPTION_ENTRY_NULL};
    const Usage usage = {
        .parameters = "BASE HEAD",
        .summary = "Finds regressions in each window's cpu, wall and exact alloc. Each side is a "
                   "log, a JSON\n"
                   "report, or a folder of them, one per run; or with --run a command:\n\n"
                   "  evstats compare --run './old input.txt' './new input.txt'\n\n"
                   "With 4 or more runs a side, a timing fails if it is significantly over 5% "
                   "worse; with\n"
                   "fewer, if it doubles. Exact bytes fail at 1%.",
        .formats = "text (default), markdown or json",
        .epilogue = "Exit status: 0 fine; 1 a regression; 2 wrong usage, unusable input or nothing "
                    "to compare;\n"
                    "3 a log is cut or damaged; 4 a command failed.",
        .entries = entries};
    g_set_prgname("evstats compare");
    if (!common_options_parse(&request.common, &usage, argc, argv, error) ||
        !check_request(&request, error))
        return STATUS_UNUSABLE;
    return compare_sides(&request, error);
}
