#include "command.h"

#include "evstats/error.h"

#include <string.h>

/* Texts that a program has from its runtime, if that is linked in or is a shared library. */
#define RUNTIME_MARK "(\"GHC RTS\", \"YES\")"
#define SHARED_RUNTIME_MARK "libHSrts"
#define THREADED_MARK "Use parallel GC only for generations"
#define FLUSH_OPTION "eventlog-flush-interval="
#define NO_EVENTLOG_MARK "requires the program to be built with -eventlog"

gboolean command_has_placeholder(char **command)
{
    for (char **word = command + 1; *word; word++)
        if (strstr(*word, RTS_PLACEHOLDER))
            return TRUE;
    return FALSE;
}

/* A longer argument that holds the placeholder is taken for a shell's, as in sh -c. */
static char *with_quoted_flags(const char *word, char **flags)
{
    g_autoptr(GString) quoted = g_string_new(NULL);
    for (; *flags; flags++) {
        g_autofree char *flag = g_shell_quote(*flags);
        g_string_append_printf(quoted, "%s%s", quoted->len ? " " : "", flag);
    }
    GString *text = g_string_new(word);
    g_string_replace(text, RTS_PLACEHOLDER, quoted->str, 0);
    return g_string_free(text, FALSE);
}

/* GHCRTS would be simpler, but every Haskell program that this one starts would obey it too. */
GStrv command_with_flags(const RecordOptions *options)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autofree char *log_flag = g_strconcat("-ol", options->log_path, NULL);
    g_strv_builder_add_many(builder, "+RTS", "-l", log_flag, NULL);
    if (options->is_flushed) /* before the timer stops, after 0.3 s of idleness */
        g_strv_builder_add(builder, "--" FLUSH_OPTION "0.2");
    g_strv_builder_add(builder, "-RTS");
    g_auto(GStrv) flags = g_strv_builder_end(builder);

    g_strv_builder_add(builder, options->command[0]);
    if (!command_has_placeholder(options->command))
        g_strv_builder_addv(builder, (const char **)flags);
    for (char **word = options->command + 1; *word; word++) {
        g_autofree char *filled = with_quoted_flags(*word, flags);
        if (g_str_equal(*word, RTS_PLACEHOLDER))
            g_strv_builder_addv(builder, (const char **)flags);
        else
            g_strv_builder_add(builder, filled);
    }
    return g_strv_builder_end(builder);
}

/* The first string in the program's file from this text on, cut short if it is long; or NULL. */
static char *find_in_program(const char *program, const char *text)
{
    enum {
        MAX_BYTES = 100
    };
    g_autofree char *path = g_find_program_in_path(program);
    g_autoptr(GMappedFile) file = path ? g_mapped_file_new(path, FALSE, NULL) : NULL;
    gsize length = file ? g_mapped_file_get_length(file) : 0;
    const char *bytes = length ? g_mapped_file_get_contents(file) : NULL;
    const char *found = bytes ? memmem(bytes, length, text, strlen(text)) : NULL;
    return found ? g_strndup(found, MIN(length - (gsize)(found - bytes), MAX_BYTES)) : NULL;
}

static gboolean program_holds(const char *program, const char *text)
{
    g_autofree char *found = find_in_program(program, text);
    return found != NULL;
}

static gboolean is_ghc_program(const char *program)
{
    return program_holds(program, RUNTIME_MARK) || program_holds(program, SHARED_RUNTIME_MARK);
}

/* Without -threaded, the flush races with the program and corrupts the log. */
gboolean record_can_flush(char **command, const char **why_not)
{
    const char *program = command[0];
    if (command_has_placeholder(command) || !is_ghc_program(program))
        return FALSE;
    gboolean is_threaded, has_option;
    if (program_holds(program, RUNTIME_MARK)) {
        is_threaded = program_holds(program, THREADED_MARK);
        has_option = program_holds(program, FLUSH_OPTION);
    } else { /* libHSrts-1.0.2_thr-ghc9.10.3.so */
        g_autofree char *library = find_in_program(program, SHARED_RUNTIME_MARK);
        is_threaded = library && strstr(library, "_thr");
        has_option = library && g_regex_match_simple("-ghc(9\\.([2-9]|1\\d)|[1-9]\\d)\\.", library,
                                                     G_REGEX_RAW, 0);
    }
    if (!has_option)
        *why_not = "intervals will be late: before GHC 9.2, the runtime writes its log only 2 MiB "
                   "at a time";
    else if (!is_threaded)
        *why_not = "intervals will be late: without -threaded, the runtime can safely write its "
                   "log only 2 MiB at a time";
    return has_option && is_threaded;
}

static gboolean check_program(const char *program, GError **error)
{
    g_autofree char *path = g_find_program_in_path(program);
    if (path)
        return TRUE;
    if (!g_file_test(program, G_FILE_TEST_EXISTS))
        return FAIL(error, USAGE, "cannot run %s: there is no such program", program);
    if (!strchr(program, '/'))
        return FAIL(error, USAGE, "cannot run %s: it is not in PATH; write ./%s", program, program);
    return FAIL(error, USAGE, "cannot run %s: it is not an executable file", program);
}

gboolean record_check_command(char **command, GError **error)
{
    /* These would take the flags for their own, and some would write a log of themselves. */
    static const char *const wrappers[] = {"cabal", "stack",   "nix",     "env",     "time",
                                           "nice",  "timeout", "taskset", "numactl", "sudo",
                                           "sh",    "bash",    NULL};
    const char *program = command[0];
    if (!check_program(program, error))
        return FALSE;
    if (command_has_placeholder(command))
        return TRUE;
    g_autofree char *name = g_path_get_basename(program);
    if (g_strv_contains(wrappers, name))
        return FAIL(error, USAGE,
                    "%s is a wrapper: put " RTS_PLACEHOLDER " among the arguments of the Haskell "
                    "program, as in: cabal run app -- " RTS_PLACEHOLDER,
                    program);
    if (program_holds(program, NO_EVENTLOG_MARK) && is_ghc_program(program))
        return FAIL(error, INPUT,
                    "%s was built without -eventlog, which GHC needs before 9.4: link it with that",
                    program);
    return TRUE;
}

static gboolean names_its_own_log(char **command)
{
    gboolean is_for_runtime = FALSE;
    for (; *command; command++) {
        if (is_for_runtime && g_str_has_prefix(*command, "-ol"))
            return TRUE;
        is_for_runtime =
            g_str_equal(*command, "+RTS") || (is_for_runtime && !g_str_equal(*command, "-RTS"));
    }
    return FALSE;
}

static const char *reason_for_no_log(char **command)
{
    if (names_its_own_log(command))
        return "its own -ol sends the log elsewhere; use --keep for that";
    if (command_has_placeholder(command))
        return "the flags at " RTS_PLACEHOLDER " have to reach a GHC program that takes +RTS "
               "flags and, before GHC 9.4, was built with -eventlog";
    if (is_ghc_program(command[0]))
        return "its runtime did not take the flags; link it with -rtsopts and, before GHC 9.4, "
               "with -eventlog";
    return "it is not a GHC program. If it is a wrapper, it has to pass its arguments on, and "
           "an argument " RTS_PLACEHOLDER " says where the runtime's flags go";
}

void record_explain_missing_log(char **command, const Outcome *outcome, GError **error)
{
    g_autofree char *failure =
        outcome->failure ? g_strdup_printf(" (%s)", outcome->failure) : g_strdup("");
    (void)FAIL(error, INPUT, "%s wrote no eventlog: %s%s", command[0],
               outcome->was_interrupted ? "it was interrupted first" : reason_for_no_log(command),
               failure);
}
