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

/* A name is in many lines, so it is encoded once. Frames share their names' addresses. */
static const char *encoded_name(GHashTable *encoded, const char *name)
{
    char *text = g_hash_table_lookup(encoded, name);
    if (!text) {
        GString *frame = g_string_new(NULL);
        append_frame(frame, name);
        text = g_string_free(frame, FALSE);
        g_hash_table_insert(encoded, (gpointer)name, text);
    }
    return text;
}

static char *line_of(const StackFrame *innermost, GHashTable *encoded)
{
    const char *names[MAX_STACK_DEPTH + MAX_CALL_DEPTH + 1];
    const char **first = &names[G_N_ELEMENTS(names) - 1];
    *first = NULL;
    for (const StackFrame *frame = innermost; frame; frame = frame->parent)
        *--first = encoded_name(encoded, frame->name);
    g_autofree char *stack = g_strjoinv(";", (char **)first);
    return g_strdup_printf("%s %" G_GUINT64_FORMAT "\n", stack, innermost->self_ns);
}

static int by_text(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

Needs folded_needs(G_GNUC_UNUSED const RenderOptions *options)
{
    return (Needs){.stacks = TRUE, .max_windows = 1};
}

gboolean write_folded(const Report *report, const RenderOptions *options, GError **error)
{
    if (report->window_count && !report->has_threads)
        return FAIL(error, USAGE,
                    "-f folded needs CPU time, which a log without scheduler events lacks");
    g_autoptr(GHashTable) encoded = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (gsize i = 0; i < report->frame_count; i++)
        if (report->frames[i].self_ns)
            g_ptr_array_add(lines, line_of(&report->frames[i], encoded));
    g_ptr_array_sort(lines, by_text);
    for (guint i = 0; i < lines->len; i++)
        fputs(lines->pdata[i], options->out);
    return TRUE;
}
