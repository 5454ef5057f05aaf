#include "turns.h"

#include "evstats/error.h"
#include "evstats/record.h"
#include "scratch.h"
#include "sides.h"
#include "terminal.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <unistd.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(FILE, fclose)

typedef struct {
    const TurnOptions *options;
    GPtrArray *const *sides;
    GStrv commands[SIDE_COUNT];
    char *failures[SIDE_COUNT];
    Scratch *scratch;
} Turns;

static void turns_clear(Turns *turns)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_strfreev(turns->commands[side]);
        g_free(turns->failures[side]);
    }
    g_clear_pointer(&turns->scratch, scratch_free);
    show_status(NULL);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Turns, turns_clear)

static gboolean split_command(const char *text, GStrv *words, GError **error)
{
    static const char *const operators[] = {"|", "||", "&",  "&&",   ";",          "<",
                                            ">", ">>", "2>", "2>&1", ">/dev/null", NULL};
    g_autoptr(GError) fault = NULL;
    if (!g_shell_parse_argv(text, NULL, words, &fault))
        return FAIL(error, USAGE, "cannot split the command \"%s\": %s", text, fault->message);
    gboolean needs_shell = g_regex_match_simple("^\\w+=", **words, G_REGEX_RAW, 0);
    for (char **word = *words; *word; word++) {
        g_autofree char *unquoted = g_strconcat(" ", *word, NULL);
        needs_shell |= g_strv_contains(operators, *word) && strstr(text, unquoted);
    }
    if (needs_shell)
        return FAIL(error, USAGE,
                    "\"%s\" needs a shell, and commands run without one; write sh -c '...', "
                    "with " RTS_PLACEHOLDER " among the program's arguments",
                    text);
    return record_check_command(*words, error);
}

/* Logs of an earlier comparison would be taken for runs of this one. */
static gboolean make_keep_folders(const char *parent, GError **error)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        g_autofree char *folder = g_build_filename(parent, side_name(side), NULL);
        g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
        if (entries && g_dir_read_name(entries))
            return FAIL(error, USAGE, "--keep: %s is not empty", folder);
        if (g_mkdir_with_parents(folder, 0777) != 0)
            return FAIL(error, OUTPUT, "cannot make the folder %s: %s", folder, g_strerror(errno));
    }
    return TRUE;
}

static void pass_on_output(FILE *output)
{
    char bytes[4096];
    rewind(output);
    for (gsize length; (length = fread(bytes, 1, sizeof bytes, output));) {
        show_status(NULL);
        fwrite(bytes, 1, length, stderr);
    }
}

/* The program writes to a file, so that a slow terminal is no part of its timings. */
static gboolean record_side(Turns *turns, Side side, GError **error)
{
    g_autoptr(FILE) output = tmpfile();
    if (!output)
        return FAIL(error, OUTPUT, "cannot make a temporary file: %s", g_strerror(errno));
    RecordOptions how = {.command = turns->commands[side],
                         .log_path = turns->scratch->log_path,
                         .load_command = turns->options->load_command,
                         .wants_profile = turns->options->analysis->expects_profile,
                         .has_no_input = TRUE,
                         .output_fd = fileno(output),
                         .error_fd = fileno(output)};
    g_unlink(how.log_path);
    Recording *recording = recording_start(&how, error);
    if (!recording)
        return FALSE;
    g_auto(Outcome) outcome = {0};
    recording_wait(recording, &outcome);
    pass_on_output(output);
    if (outcome.was_interrupted) {
        show_status(NULL);
        raise(SIGINT);
        return FAIL(error, INPUT, "interrupted"); /* the signal is ignored */
    }
    if (!scratch_has_log(turns->scratch)) {
        record_explain_missing_log(how.command, &outcome, error);
        return FALSE;
    }
    if (outcome.failure) {
        g_autofree char *line =
            g_strdup_printf("the %s failed: %s", side_name(side), outcome.failure);
        print_failure(line);
    }
    turns->failures[side] = g_steal_pointer(&outcome.failure);
    return TRUE;
}

/* Round 0 is the warm-up, whose logs are not kept. */
static gboolean take_turn(Turns *turns, Side side, guint round, GError **error)
{
    const TurnOptions *options = turns->options;
    g_autofree char *status = round ? g_strdup_printf("run %u of at most %u: %s", round,
                                                      options->rules->max_runs, side_name(side))
                                    : g_strdup_printf("warming up: %s", side_name(side));
    show_status(status);
    if (!record_side(turns, side, error))
        return FALSE;
    g_autofree char *file_name = g_strdup_printf("%02u.eventlog", round);
    g_autofree char *kept =
        options->keep_folder && (round || turns->failures[side])
            ? g_build_filename(options->keep_folder, side_name(side), file_name, NULL)
            : NULL;
    if (kept && !scratch_keep_log(turns->scratch, kept, error))
        return FALSE;
    g_autofree char *name = g_strdup_printf("the log of the %s", side_name(side));
    Run *run = run_load(kept ? kept : turns->scratch->log_path, name, options->analysis, error);
    if (run)
        g_ptr_array_add(turns->sides[side], run);
    return run != NULL;
}

static gboolean prepare(Turns *turns, GError **error)
{
    const TurnOptions *options = turns->options;
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (!split_command(options->commands[side], &turns->commands[side], error))
            return FALSE;
    if (options->keep_folder && !make_keep_folders(options->keep_folder, error))
        return FALSE;
    turns->scratch = scratch_new(options->keep_folder, error);
    return turns->scratch != NULL;
}

Comparison *compare_in_turns(const TurnOptions *options, GPtrArray *const *sides,
                             gboolean *has_failed, GError **error)
{
    g_auto(Turns) turns = {.options = options, .sides = sides};
    if (!prepare(&turns, error))
        return NULL;
    for (guint round = 0;; round++) {
        /* Each side goes first every other time, so that a drift favours neither. */
        for (guint turn = 0; turn < SIDE_COUNT; turn++)
            if (!take_turn(&turns, (round + turn) % SIDE_COUNT, round, error))
                return NULL;
        *has_failed = turns.failures[SIDE_BASE] || turns.failures[SIDE_HEAD];
        gboolean is_last = *has_failed || round == options->rules->max_runs;
        if (round && round < RUNS_FOR_A_LOOK && !is_last)
            continue;
        /* The warm-up's comparison only shows early that there is something to compare. */
        g_autoptr(Comparison) comparison =
            compare_runs(sides[SIDE_BASE], sides[SIDE_HEAD], options->rules, error);
        if (!comparison)
            return NULL;
        for (Side side = 0; side < SIDE_COUNT; side++)
            if (turns.failures[side])
                comparison_note_failure(comparison, side, turns.failures[side]);
        if (is_last || (round && comparison->is_settled))
            return g_steal_pointer(&comparison);
        for (Side side = 0; side < SIDE_COUNT && !round; side++)
            g_ptr_array_set_size(sides[side], 0);
    }
}
