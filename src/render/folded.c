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

static void append_stack(GString *line, const StackFrame *innermost)
{
    const char *names[MAX_STACK_DEPTH + MAX_CALL_DEPTH];
    guint depth = 0;
    for (const StackFrame *frame = innermost; frame; frame = frame->parent)
        names[depth++] = frame->name;
    while (depth > 0) {
        append_frame(line, names[--depth]);
        g_string_append_c(line, depth ? ';' : ' ');
    }
}

static void add_line(GPtrArray *lines, const StackFrame *frame)
{
    GString *line = g_string_new(NULL);
    append_stack(line, frame);
    g_string_append_printf(line, "%" G_GUINT64_FORMAT "\n", frame->self_ns);
    g_ptr_array_add(lines, g_string_free(line, FALSE));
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
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    for (gsize i = 0; i < report->frame_count; i++)
        if (report->frames[i].self_ns)
            add_line(lines, &report->frames[i]);
    g_ptr_array_sort(lines, by_text);
    for (guint i = 0; i < lines->len; i++)
        fputs(lines->pdata[i], options->out);
    return TRUE;
}
