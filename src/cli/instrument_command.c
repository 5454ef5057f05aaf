/* evstats instrument DIR */
#include "commands.h"
#include "evstats/error.h"
#include "evstats/render.h"
#include "options.h"

#include <errno.h>
#include <gio/gio.h>

static const char *const file_names[] = {"Evstats.hs", "evstats_probe.c"};

static const char next_steps[] =
    "\nFor exact bytes, add Evstats.hs to your sources and mark windows:\n"
    "\n"
    "    import Evstats (withWindow)\n"
    "    main = withWindow \"work\" action\n"
    "\n"
    "For true CPU time too (Linux), link the probe in:\n"
    "\n"
    "    ghc -O -eventlog Main.hs evstats_probe.c $(evstats instrument --ghc-options)\n"
    "\n"
    "From GHC 9.4 on, leave out -eventlog. Run the program with +RTS -l, then evstats on its "
    "log.\n"
    "A cabal project needs neither file: it can depend on the packages evstats and "
    "evstats-probe.\n";

/* Resources end in a NUL, and last as long as the program. */
static const char *contents_of(const char *name)
{
    g_autofree char *path = g_strconcat("/evstats/instrument/", name, NULL);
    g_autoptr(GBytes) bytes = g_resources_lookup_data(path, G_RESOURCE_LOOKUP_FLAGS_NONE, NULL);
    return g_bytes_get_data(bytes, NULL);
}

static gboolean append_part(const GMatchInfo *match, GString *result, gpointer unused)
{
    (void)unused;
    g_autofree char *name = g_match_info_fetch(match, 1);
    g_string_append_printf(result, "\n%s", contents_of(name));
    return FALSE;
}

/* The probe's parts go where it includes them, so that users have one file to keep. */
static char *whole_file(const char *name)
{
    g_autoptr(GRegex) include = g_regex_new("^#include \"(.+)\"\n", G_REGEX_MULTILINE, 0, NULL);
    return g_regex_replace_eval(include, contents_of(name), -1, 0, 0, append_part, NULL, NULL);
}

static void print_linker_options(void)
{
    const char *options = strstr(contents_of("evstats-probe.cabal"), "-Wl,--wrap=");
    printf("-optl%.*s\n", (int)strcspn(options, "\""), options);
}

/* A checkout on Windows may have changed the line ends, which is no change by the user. */
static gboolean holds(const char *path, const char *contents)
{
    g_autofree char *found = NULL;
    gsize length;
    if (!g_file_get_contents(path, &found, &length, NULL))
        return FALSE;
    g_autoptr(GString) text = g_string_new_len(found, (gssize)length);
    g_string_replace(text, "\r\n", "\n", 0);
    return text->len == strlen(contents) && g_str_equal(text->str, contents);
}

static gboolean write_files(const char *folder, GError **error)
{
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return FAIL(error, OUTPUT, "cannot make the folder %s: %s", folder, g_strerror(errno));
    g_autoptr(GString) changed = g_string_new(NULL);
    for (gsize i = 0; i < G_N_ELEMENTS(file_names); i++) {
        g_autofree char *path = g_build_filename(folder, file_names[i], NULL);
        g_autofree char *visible = visible_text(path);
        g_autofree char *contents = whole_file(file_names[i]);
        if (holds(path, contents))
            printf("%s is up to date\n", visible);
        else if (g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK))
            g_string_append_printf(changed, "%s%s", changed->len ? " and " : "", path);
        else if (g_file_set_contents(path, contents, -1, error))
            printf("wrote %s\n", visible);
        else
            return FALSE;
    }
    if (changed->len)
        return FAIL(
            error, OUTPUT,
            "did not overwrite %s: changed, or from another version; delete to get this one",
            changed->str);
    fputs(next_steps, stdout);
    return TRUE;
}

ExitStatus command_instrument(int argc, char **argv, GError **error)
{
    g_auto(GStrv) folders = NULL;
    gboolean wants_flags = FALSE;
    const GOptionEntry entries[] = {
        {"ghc-options", 0, 0, G_OPTION_ARG_NONE, &wants_flags,
         "Only print the linker flags that the probe needs", NULL},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &folders, NULL, NULL},
        G_OPTION_ENTRY_NULL};
    g_set_prgname("evstats instrument");
    g_autoptr(GOptionContext) context = g_option_context_new("DIR");
    g_option_context_set_summary(context,
                                 "Writes Evstats.hs (exact bytes per window) and evstats_probe.c "
                                 "(true CPU time) into DIR.");
    g_option_context_add_main_entries(context, entries, NULL);
    if (!parse_arguments(context, argc, argv, error))
        return STATUS_UNUSABLE;

    gboolean is_done = TRUE;
    if ((folders ? g_strv_length(folders) : 0) != (wants_flags ? 0 : 1))
        is_done =
            FAIL(error, USAGE, "expected DIR or --ghc-options; see evstats instrument --help");
    else if (wants_flags)
        print_linker_options();
    else
        is_done = write_files(folders[0], error);
    return is_done && render_check_output(stdout, error) ? STATUS_FINE : STATUS_UNUSABLE;
}
