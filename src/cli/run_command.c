/* evstats run [OPTIONS] -- PROGRAM [ARGUMENT...] */
#include "evstats/error.h"
#include "evstats/record.h"
#include "reporting.h"
#include "scratch.h"
#include "terminal.h"

#include <errno.h>
#include <unistd.h>

typedef struct {
    ReportOptions report;
    char *load_command;
    gboolean wants_profile;
    char *keep; /* as given */
    char *kept_path;
} RunOptions;

static void run_options_clear(RunOptions *options)
{
    report_options_clear(&options->report);
    g_free(options->load_command);
    g_free(options->keep);
    g_free(options->kept_path);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RunOptions, run_options_clear)

/* In a folder, the log gets the name that the runtime would give it. */
static gboolean choose_kept_path(RunOptions *options, const Output *output, GError **error)
{
    const char *program = options->report.common.paths[0];
    g_autofree char *name = g_path_get_basename(program);
    g_autofree char *path = g_file_test(options->keep, G_FILE_TEST_IS_DIR)
                                ? g_strconcat(options->keep, "/", name, ".eventlog", NULL)
                                : g_strdup(options->keep);
    options->kept_path = follow_links(path);
    gboolean exists = g_file_test(path, G_FILE_TEST_EXISTS);
    if (!options->kept_path || (exists && access(path, W_OK) != 0))
        return FAIL(error, OUTPUT, "cannot write %s: %s", path, g_strerror(errno));
    if (!*path || (exists && !g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return FAIL(error, USAGE, "--keep %s: expected a file or a folder", path);
    if (output->path && is_same_place(output->path, options->kept_path))
        return FAIL(error, USAGE, "-o and --keep name the same file");
    g_autofree char *found = g_find_program_in_path(program);
    g_autofree char *binary = found ? follow_links(found) : NULL;
    if (binary && is_same_place(binary, options->kept_path))
        return FAIL(error, USAGE, "--keep %s would overwrite the program", path);
    return TRUE;
}

static gboolean record(const RunOptions *options, const Scratch *scratch, const Output *output,
                       Outcome *outcome, GError **error)
{
    const CommonOptions *common = &options->report.common;
    gboolean is_stdout_taken = output->stream == stdout && !g_str_equal(common->format, "text");
    RecordOptions how = {.command = common->paths,
                         .log_path = scratch->log_path,
                         .load_command = options->load_command,
                         .wants_profile = options->wants_profile,
                         .output_fd = is_stdout_taken ? STDERR_FILENO : 0};
    Recording *recording = recording_start(&how, error);
    if (!recording)
        return FALSE;
    recording_wait(recording, outcome);
    if (!scratch_has_log(scratch)) {
        record_explain_missing_log(how.command, outcome, error);
        return FALSE;
    }
    return !options->kept_path || scratch_keep_log(scratch, options->kept_path, error);
}

static ExitStatus record_and_report(RunOptions *options, GError **error)
{
    const char *program = options->report.common.paths[0];
    g_autofree char *binary = g_find_program_in_path(program);
    g_autoptr(Output) output = output_open(options->report.common.output_path, error);
    if (!output || !output_spares(output, binary, error) ||
        (options->keep && !choose_kept_path(options, output, error)))
        return STATUS_UNUSABLE;
    g_autofree char *parent = options->keep ? g_path_get_dirname(options->kept_path) : NULL;
    g_autoptr(Scratch) scratch = scratch_new(parent, error);
    g_auto(Outcome) outcome = {0};
    if (!scratch || !record(options, scratch, output, &outcome, error))
        return STATUS_UNUSABLE;

    g_autofree char *name = g_strconcat("the log from ", program, NULL);
    ExitStatus status =
        report_on_log(&options->report, options->keep ? options->kept_path : scratch->log_path,
                      options->keep ? options->kept_path : name, output, error);
    if (outcome.failure)
        print_failure(outcome.failure);
    return outcome.failure && status != STATUS_UNUSABLE ? STATUS_PROGRAM_FAILED : status;
}

ExitStatus command_run(int argc, char **argv, GError **error)
{
    g_auto(RunOptions) options = {0};
    const GOptionEntry entries[] = {
        {"while", 0, 0, G_OPTION_ARG_FILENAME, &options.load_command, WHILE_HELP, "COMMAND"},
        {"profile", 0, 0, G_OPTION_ARG_NONE, &options.wants_profile, PROFILE_HELP, NULL},
        {"keep", 0, 0, G_OPTION_ARG_FILENAME, &options.keep, "Keep the log there", "PATH"},
        G_OPTION_ENTRY_NULL};
    const Usage usage = {
        .parameters = "-- PROGRAM [ARGUMENT...]",
        .summary = "Runs a Haskell program with its eventlog on, then reports on the log. Ctrl-C "
                   "ends the\n"
                   "program, and still gives the report. For a wrapper, put {rts} where the "
                   "runtime's flags go:\n\n"
                   "  evstats run -- cabal run app -- {rts}",
        .formats = REPORT_FORMATS,
        .epilogue =
            "Exit status: 0 fine; 2 wrong usage, or no log; 3 the log is cut or damaged; 4 the\n"
            "program or the --while command failed. With 3 and 4 the report is written.",
        .entries = entries,
        .ends_in_command = TRUE};
    g_set_prgname("evstats run");
    if (!report_options_parse(&options.report, &usage, argc, argv, error))
        return STATUS_UNUSABLE;
    options.report.common.analysis.expects_profile |= options.wants_profile;
    char **command = options.report.common.paths;
    if (!command[0]) {
        (void)FAIL(error, USAGE,
                   "expected a program, as in: evstats run -- ./prog; see evstats run --help");
        return STATUS_UNUSABLE;
    }
    return record_check_command(command, error) ? record_and_report(&options, error)
                                                : STATUS_UNUSABLE;
}
