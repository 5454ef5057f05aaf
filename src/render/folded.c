/* -f folded: stacks of windows with their self CPU time, for flame graphs. */
#include "evstats/error.h"
#include "formats.h"
#include "visible.h"

#define FULLWIDTH_SEMICOLON 0xff1b
#define NO_BREAK_SPACE 0xa0

/* A semicolon would split the frame, and a number after a space would be read as its value. */
static void append_frame(GString *line, const char *name)
{
    static const Substitute plain[] = {
        {';', FULLWIDTH_SEMICOLON}, {G_MAXUINT32, NO_BREAK_SPACE}, {0}};
    static const Substitute numbered[] = {{';', FULLWIDTH_SEMICOLON}, {' ', NO_BREAK_SPACE}, {0}};
    const char *space = strrchr(name, ' ');
    gboolean ends_in_number = space && !space[1 + strspn(space + 1, "0123456789.")];
    g_autofree char *empty = *name ? NULL : visible_name(name);
    if (empty)
        g_string_append(line, empty);
    append_visible(line, name, ends_in_number ? numbered : plain);
}

static void add_line(gpointer lines, const char *const *names, guint depth, guint64 self_ns)
{
    GString *line = g_string_new(NULL);
    for (guint i = 0; i < depth; i++) {
        append_frame(line, names[i]);
        g_string_append_c(line, i + 1 < depth ? ';' : ' ');
    }
    g_string_append_printf(line, "%" G_GUINT64_FORMAT "\n", self_ns);
    g_ptr_array_add(lines, g_string_free(line, FALSE));
}

static int by_text(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

Report *run_folded(const Source *source, AnalysisOptions *analysis, const RenderOptions *options,
                   GError **error)
{
    analysis->wants_stacks = TRUE;
    g_autoptr(Report) report = analyse_log(source, analysis, error);
    if (!report)
        return NULL;
    if (report->window_count && !report->has_threads) {
        (void)FAIL(error, USAGE,
                   "-f folded needs CPU time, which a log without scheduler events lacks");
        return NULL;
    }
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    report_visit_stacks(report, add_line, lines);
    g_ptr_array_sort(lines, by_text);
    for (guint i = 0; i < lines->len; i++)
        fputs(lines->pdata[i], options->out);
    return g_steal_pointer(&report);
}
