#include "selection.h"

#define EXAMPLES_AMONG_FIRST 10000

void selection_init(Selection *selection, const Filters *filters)
{
    gboolean is_needed =
        filters->thread_globs || filters->from_ns > 0 || filters->to_ns != UNBOUNDED;
    *selection = (Selection){.filters = is_needed ? filters : NULL};
}

void selection_clear(Selection *selection)
{
    for (char **thread = selection->dropped_threads; *thread; thread++)
        g_free(*thread);
}

static void remember_dropped(Selection *selection, const ThreadTag *thread)
{
    guint count = g_strv_length(selection->dropped_threads);
    const char *label = label_text(thread->label);
    if (count == MAX_DROPPED_THREADS)
        return;
    g_autofree char *name =
        g_strdup_printf("%u%s%s", thread->tid, label ? " " : "", label ? label : "");
    if (!g_strv_contains((const char *const *)selection->dropped_threads, name))
        selection->dropped_threads[count] = g_steal_pointer(&name);
}

G_GNUC_NO_INLINE gboolean selection_judge(Selection *selection, const ThreadTag *thread,
                                          guint64 start_ns)
{
    const Filters *filters = selection->filters;
    if (start_ns >= filters->from_ns && start_ns < filters->to_ns &&
        thread_tag_matches(thread, filters->thread_globs)) {
        selection->kept_count++;
        return TRUE;
    }
    if (++selection->dropped_count <= EXAMPLES_AMONG_FIRST && thread->has_tid)
        remember_dropped(selection, thread);
    return FALSE;
}
