#include "unmarked.h"

/* FALSE if --thread leaves the thread out, or if the log cannot tell what it used. */
static gboolean read_use(const Engine *engine, const ThreadParts *thread, ThreadUse *use)
{
    *use = (ThreadUse){.tag = &thread->thread.tag,
                       .is_of_runtime = thread->waits.role > ROLE_USER,
                       .cpu_ns = thread_cpu_ns(engine, thread),
                       .scheduled_ns = thread->clock.scheduled_ns,
                       .waits = waits_so_far(&thread->waits)};
    return engine->threads.is_scheduled &&
           thread_tag_matches(use->tag, engine->options.filters.thread_globs);
}

typedef struct {
    const Engine *engine;
    GArray *uses;
} LiveThreads;

static void add_live_thread(gpointer thread, gpointer data)
{
    LiveThreads *live = data;
    ThreadUse use;
    if (read_use(live->engine, thread, &use))
        g_array_append_val(live->uses, use);
}

static GArray *list_live_threads(const Engine *engine)
{
    LiveThreads live = {engine, g_array_new(FALSE, FALSE, sizeof(ThreadUse))};
    thread_table_visit(&engine->threads.table, add_live_thread, &live);
    return live.uses;
}

G_GNUC_NO_INLINE void unmarked_finish_thread(Engine *engine, const ThreadParts *thread)
{
    ThreadUse use;
    if (read_use(engine, thread, &use))
        whole_run_finish_thread(&engine->whole_run, &use);
}

void unmarked_restart(Engine *engine)
{
    if (!is_unmarked(engine))
        return;
    g_autoptr(GArray) live = list_live_threads(engine);
    whole_run_restart(&engine->whole_run, live);
}

void unmarked_describe(const Engine *engine, Report *report)
{
    if (!is_unmarked(engine))
        return;
    g_autoptr(GArray) live = list_live_threads(engine);
    whole_run_describe(&engine->whole_run, live, engine->options.max_rows, report);
}
