#include "options.h"

#include "base/rewrite.h"
#include "evstats/error.h"
#include "evstats/reader.h"

#include <math.h>

gboolean parse_time(const char *option, const char *text, guint64 *time_ns, GError **error)
{
    static const struct {
        const char *suffix;
        double ns;
    } units[] = {{"ns", 1},  {"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},
                 {"s", 1e9}, {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12}};
    if (!text)
        return TRUE;
    char *suffix;
    double number = g_ascii_strtod(text, &suffix);
    gboolean has_number = suffix > text && number >= 0;
    suffix += *suffix == ' ';
    for (gsize i = 0; i < G_N_ELEMENTS(units) && has_number; i++) {
        if ((g_str_equal(suffix, units[i].suffix) || (number == 0 && !*suffix)) &&
            number * units[i].ns < (double)G_MAXINT64) {
            *time_ns = (guint64)round(number * units[i].ns);
            return TRUE;
        }
    }
    return FAIL(error, USAGE, "%s %s: expected a time with its unit, such as 2s, 1.5m or 150ms",
                option, text);
}

static gboolean check_globs(char **globs, GError **error)
{
    for (; globs && *globs; globs++)
        if (!g_utf8_validate(*globs, -1, NULL))
            return FAIL(error, USAGE, "the pattern %s is not UTF-8; ? stands for any character",
                        *globs);
    return TRUE;
}

static gboolean check_rewrites(const char *option, char **rules, GError **error)
{
    g_autoptr(Rewrites) rewrites = rewrites_new(option, rules, error);
    return rewrites != NULL;
}

static gboolean check_names(const AnalysisOptions *options, GError **error)
{
    return check_rewrites("--rename", options->filters.renames, error) &&
           check_rewrites("--relabel", options->filters.relabels, error) &&
           reader_check_spellings(
               &(ReaderOptions){.starts = options->starts, .ends = options->ends}, error);
}

static gboolean interpret(CommonOptions *options, GError **error)
{
    Filters *filters = &options->analysis.filters;
    filters->to_ns = UNBOUNDED;
    if (!parse_time("--from", options->from, &filters->from_ns, error) ||
        !parse_time("--to", options->to, &filters->to_ns, error) ||
        !check_globs(filters->window_globs, error) || !check_globs(filters->thread_globs, error) ||
        !check_names(&options->analysis, error))
        return FALSE;
    if (filters->from_ns >= filters->to_ns)
        return FAIL(error, USAGE, "--to has to be later than --from");
    if (options->wants_json && options->format && !g_str_equal(options->format, "json"))
        return FAIL(error, USAGE, "--json and -f %s ask for different formats", options->format);

    if (!options->format)
        options->format = g_strdup(options->wants_json ? "json" : "text");
    if (!options->paths)
        options->paths = g_new0(char *, 1);
    options->analysis.needs_time = options->from ? "--from" : options->to ? "--to" : NULL;
    options->analysis.symbols = symbols_new(options->binaries, error);
    return options->analysis.symbols != NULL;
}

gboolean parse_arguments(GOptionContext *context, int argc, char **argv, GError **error)
{
    g_autoptr(GError) fault = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &fault))
        return FAIL(error, USAGE, "%s; see %s --help", fault->message, g_get_prgname());
    /* GLib leaves behind what it takes for no option, such as "-5". */
    return argc < 2 || g_str_equal(argv[1], "--") ||
           FAIL(error, USAGE, "unknown option %s; see %s --help", argv[1], g_get_prgname());
}

/* Texts are taken as file names, which is GLib's way to leave their bytes alone in any locale. */
gboolean common_options_parse(CommonOptions *options, const Usage *usage, int argc, char **argv,
                              GError **error)
{
    Filters *filters = &options->analysis.filters;
    const GOptionEntry output_entries[] = {
        {"format", 'f', 0, G_OPTION_ARG_FILENAME, &options->format, usage->formats, "FORMAT"},
        {"json", 0, 0, G_OPTION_ARG_NONE, &options->wants_json, "Short for -f json", NULL},
        {"output", 'o', 0, G_OPTION_ARG_FILENAME, &options->output_path,
         "Write to FILE; a failed run leaves it as it was", "FILE"},
        G_OPTION_ENTRY_NULL};
    const GOptionEntry input_entries[] = {
        {"window", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filters->window_globs,
         "Keep only these windows (repeatable)", "GLOB"},
        {"thread", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filters->thread_globs,
         "Keep only these thread labels or ids (repeatable)", "GLOB"},
        {"from", 0, 0, G_OPTION_ARG_FILENAME, &options->from,
         "Keep only samples that start at TIME or later (2s, 150ms)", "TIME"},
        {"to", 0, 0, G_OPTION_ARG_FILENAME, &options->to,
         "Keep only samples that start before TIME", "TIME"},
        {"start", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->analysis.starts,
         "Windows start with this prefix, or text with {} for the name (repeatable)", "TEXT"},
        {"end", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->analysis.ends,
         "Windows end with this, as for --start (repeatable)", "TEXT"},
        {"rename", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filters->renames,
         "Rewrite window names before pairing (repeatable)", "'REGEX=>TEXT'"},
        {"relabel", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &filters->relabels,
         "Rewrite thread labels (repeatable)", "'REGEX=>TEXT'"},
        {"binary", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->binaries,
         "Name functions from FILE, if the program has moved (repeatable)", "FILE"},
        {"allow-partial", 0, 0, G_OPTION_ARG_NONE, &options->allows_partial,
         "Do not exit with 3 for a cut or damaged log", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &options->paths, NULL, NULL},
        G_OPTION_ENTRY_NULL};

    g_autoptr(GOptionContext) context = g_option_context_new(usage->parameters);
    g_option_context_set_summary(context, usage->summary);
    g_option_context_set_description(context, usage->epilogue);
    g_option_context_add_main_entries(context, output_entries, NULL);
    g_option_context_add_main_entries(context, usage->entries, NULL);
    if (usage->shared_entries)
        g_option_context_add_main_entries(context, usage->shared_entries, NULL);
    g_option_context_set_strict_posix(context, usage->ends_in_command);
    g_option_context_add_main_entries(context, input_entries, NULL);
    return parse_arguments(context, argc, argv, error) && interpret(options, error);
}

void common_options_clear(CommonOptions *options)
{
    g_free(options->format);
    g_free(options->output_path);
    g_free(options->from);
    g_free(options->to);
    g_strfreev(options->analysis.starts);
    g_strfreev(options->analysis.ends);
    g_strfreev(options->binaries);
    g_clear_pointer(&options->analysis.symbols, symbols_free);
    g_strfreev(options->paths);
    g_strfreev(options->analysis.filters.window_globs);
    g_strfreev(options->analysis.filters.thread_globs);
    g_strfreev(options->analysis.filters.renames);
    g_strfreev(options->analysis.filters.relabels);
}

const char *input_name(const char *path)
{
    return g_str_equal(path, "-") ? "standard input" : path;
}
