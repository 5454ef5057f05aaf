/* evstats [OPTIONS] LOG */
#include "evstats/error.h"
#include "reporting.h"

#include <unistd.h>

static gboolean check_log(char **paths, GError **error)
{
    if (g_strv_length(paths) != 1)
        return FAIL(error, USAGE,
                    "expected one log, as in: evstats prog.eventlog; see evstats --help");
    return !g_str_equal(paths[0], "-") || !isatty(STDIN_FILENO) ||
           FAIL(error, USAGE, "standard input is a terminal, not a log");
}

ExitStatus command_report(int argc, char **argv, GError **error)
{
    g_auto(ReportOptions) options = {0};
    gboolean wants_version = FALSE;
    const GOptionEntry entries[] = {
        {"follow", 0, 0, G_OPTION_ARG_NONE, &options.follows,
         "Wait at the end of a growing file, until the log ends or Ctrl-C", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &wants_version, "Show the version", NULL},
        G_OPTION_ENTRY_NULL};
    const Usage usage = {
        .parameters = "LOG",
        .summary =
            "Reports what the code between START:name and END:name markers in a GHC eventlog "
            "costs.\n"
            "Record a log with +RTS -l. LOG may be -, a FIFO or a socket, and may be "
            "compressed.\n\n"
            "Other commands:\n"
            "  evstats run -- PROGRAM      record a program, then report\n"
            "  evstats compare BASE HEAD   find regressions between two sets of runs\n"
            "  evstats instrument DIR      write the helpers that give exact bytes and CPU time",
        .formats = REPORT_FORMATS,
        .epilogue =
            "Exit status: 0 fine; 2 wrong usage, or unusable input or output; 3 the report was\n"
            "written, but the log is cut or damaged.",
        .entries = entries};
    if (!report_options_parse(&options, &usage, argc, argv, error))
        return STATUS_UNUSABLE;
    if (wants_version) {
        puts("evstats " EVSTATS_VERSION);
        return render_check_output(stdout, error) ? STATUS_FINE : STATUS_UNUSABLE;
    }
    char **paths = options.common.paths;
    g_autoptr(Output) output = check_log(paths, error) ? report_open_output(&options, error) : NULL;
    return output ? report_on_log(&options, paths[0], input_name(paths[0]), output, error)
                  : STATUS_UNUSABLE;
}
