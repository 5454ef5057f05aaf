/* evstats run [OPTIONS] -- PROGRAM [ARGUMENT...] */
#include "evstats/error.h"
#include "evstats/record.h"
#include "reporting.h"
#include "scratch.h"
#include "terminal.h"
#include "watch/tap.h"

#include <errno.h>
#include <signal.h>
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

/* What the steps of a run share. */
typedef struct {
    RunOptions *options;
    const Scratch *scratch;
    Output *output;
    const char *log_name;
    RecordOptions how;
    Outcome outcome;
} Job;

static gboolean keep_log(const Job *job, GError **error)
{
    const char *kept_path = job->options->kept_path;
    return !kept_path || scratch_keep_log(job->scratch, kept_path, error);
}

static ExitStatus record_then_report(Job *job, GError **error)
{
    Recording *recording = recording_start(&job->how, error);
    if (!recording)
        return STATUS_UNUSABLE;
    recording_wait(recording, &job->outcome);
    if (!scratch_has_log(job->scratch)) {
        record_explain_missing_log(job->how.command, &job->outcome, error);
        g_clear_pointer(&job->outcome.failure, g_free); /* the error has it */
        return STATUS_UNUSABLE;
    }
    const char *path = job->options->keep ? job->options->kept_path : job->scratch->log_path;
    return keep_log(job, error)
               ? report_on_log(&job->options->report, path, job->log_name, job->output, error)
               : STATUS_UNUSABLE;
}

/* A report that fails takes the program neither down nor to a halt. */
static ExitStatus report_from_tap(Job *job, Tap *tap)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(Source) source = tap_open(tap, job->how.log_path, &fault);
    ExitStatus status =
        source ? report_on_source(&job->options->report, source, job->log_name, job->output, &fault)
               : STATUS_UNUSABLE;
    g_clear_pointer(&source, source_free);
    if (fault) {
        print_failure(fault->message);
        if (!g_atomic_int_get(&tap->is_over))
            print_warning(NULL, "the program goes on unwatched; Ctrl-C ends it");
        tap_drain(tap);
    }
    return status;
}

static ExitStatus record_while_reporting(Job *job, GError **error)
{
    g_autoptr(Tap) tap = tap_new(&job->how, job->options->keep != NULL, error);
    job->how.is_flushed = record_can_flush(job->how.command, &job->options->report.why_late);
    signal(SIGPIPE, SIG_IGN);
    Recording *recording = tap ? recording_start(&job->how, error) : NULL;
    if (!recording)
        return STATUS_UNUSABLE;
    ExitStatus status = report_from_tap(job, tap);
    recording_wait(recording, &job->outcome);
    if (!tap->has_log) {
        record_explain_missing_log(job->how.command, &job->outcome, error);
        g_clear_pointer(&job->outcome.failure, g_free);
        return STATUS_UNUSABLE;
    }
    if (job->outcome.was_stuck_at_exit)
        print_warning(NULL,
                      "the program had finished, but GHC's runtime hung in its last flush, so "
                      "it was killed: its exit status and its last 0.2 s of events are lost");
    return keep_log(job, error) ? status : STATUS_UNUSABLE;
}

static ExitStatus record_and_report(RunOptions *options, GError **error)
{
    const CommonOptions *common = &options->report.common;
    g_autofree char *binary = g_find_program_in_path(common->paths[0]);
    g_autoptr(Output) output = report_open_output(&options->report, error);
    if (!output || !output_spares(output, binary, error) ||
        (options->keep && !choose_kept_path(options, output, error)))
        return STATUS_UNUSABLE;
    g_autofree char *parent = options->keep ? g_path_get_dirname(options->kept_path) : NULL;
    g_autoptr(Scratch) scratch = scratch_new(parent, error);
    if (!scratch)
        return STATUS_UNUSABLE;

    g_autofree char *name = g_strconcat("the log from ", common->paths[0], NULL);
    gboolean is_stdout_taken = output->stream == stdout && !g_str_equal(common->format, "text");
    Job job = {options, scratch, output, options->keep ? options->kept_path : name,
               .how = {.command = common->paths,
                       .log_path = scratch->log_path,
                       .load_command = options->load_command,
                       .wants_profile = options->wants_profile,
                       .output_fd = is_stdout_taken ? STDERR_FILENO : 0}};
    ExitStatus status = options->report.every_ns ? record_while_reporting(&job, error)
                                                 : record_then_report(&job, error);
    g_auto(Outcome) outcome = job.outcome;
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
