#include "scheduling.h"

#include "evstats/error.h"
#include "figures.h"
#include "markers.h"

/* Makes the thread if it is new. NULL if it has finished, or if there are too many. */
static ThreadParts *get_thread(Engine *engine, guint32 tid)
{
    ThreadParts *thread = scheduling_find(engine, tid);
    if (thread || thread_table_has_finished(&engine->threads.table, tid))
        return thread;
    if (G_UNLIKELY(engine->threads.table.count == MAX_LIVE_THREADS)) {
        if (!engine->error)
            (void)FAIL(&engine->error, LIMIT, "it is past the limit of %d live threads",
                       MAX_LIVE_THREADS);
        return NULL;
    }
    thread = POOL_NEW0(&engine->pool, ThreadParts);
    threads_add(&engine->threads, &engine->pool, &thread->thread, tid);
    figures_add_thread(engine, thread);
    return thread;
}

void scheduling_create(Engine *engine, const Event *create)
{
    ThreadParts *thread = get_thread(engine, create->tid);
    if (thread && thread->thread.home == NO_HOME) {
        thread_note_birth(&thread->thread, &engine->losses, create->stream);
        waits_note_program_thread(&thread->waits);
        if (running_on(engine, create->stream))
            figures_fork(engine, thread, running_on(engine, create->stream));
    }
}

void scheduling_label(Engine *engine, const Event *label, const char *batch_text)
{
    ThreadParts *thread = scheduling_find(engine, label->tid);
    if (G_UNLIKELY(!thread))
        thread = get_thread(engine, label->tid);
    threads_label(&engine->threads, &engine->pool, (Thread *)thread, label, batch_text,
                  &engine->label_rules);
    if (thread && thread->thread.tag.label)
        waits_note_label(&engine->waits, &thread->waits, thread->thread.tag.label);
}

void scheduling_interrupt(Engine *engine, ThreadParts *thread)
{
    figures_interrupt(engine, thread);
    threads_take_off(&engine->threads, &thread->thread, THREAD_UNSEEN);
    waits_interrupt(&thread->waits);
    pauses_end_call(&engine->pauses, &thread->call);
    if (thread->counters)
        counters_interrupt(thread->counters);
}

/* Part of the thread's life is missing, so its open windows may have ended unseen. */
G_GNUC_NO_INLINE static void make_gap(Engine *engine, ThreadParts *thread, gboolean is_explained)
{
    threads_note_gap(&engine->threads, &thread->thread, thread->starts.newest && !is_explained);
    scheduling_interrupt(engine, thread);
    markers_drop_starts(engine, thread);
    messages_forget(&thread->messages);
}

G_GNUC_NO_INLINE ThreadParts *scheduling_arrive(Engine *engine, const Event *event)
{
    ThreadParts *thread = get_thread(engine, event->tid);
    if (!thread)
        return NULL;
    if (threads_has_gap(&engine->threads, &thread->thread, &engine->losses))
        make_gap(engine, thread, engine->losses.is_lossy);
    thread_set_home(&thread->thread, &engine->losses, event->stream);
    waits_note_stranger(&engine->waits, &thread->waits);
    return thread;
}

void scheduling_run(Engine *engine, ThreadParts *thread, const Event *run)
{
    if (G_UNLIKELY(running_on(engine, run->stream)))
        make_gap(engine, running_on(engine, run->stream), engine->losses.is_lossy);
    threads_run(&engine->threads, &thread->thread, run->stream);
    clock_start(&thread->clock, run->time_ns, run->detail);
    if (waits_run(&engine->waits, &thread->waits, &thread->call, run->time_ns))
        pauses_end_call(&engine->pauses, &thread->call);
    figures_run(engine, thread, run);
}

void scheduling_migrate(Engine *engine, ThreadParts *thread, const Event *migrate)
{
    guint stream = (guint)migrate->value;
    threads_migrate(&engine->threads, &thread->thread, &engine->losses, stream);
    if (G_UNLIKELY(stream >= engine->threads.stream_limit))
        losses_note_move(&engine->losses, stream);
}

static void finish_thread(Engine *engine, ThreadParts *thread)
{
    markers_finish_thread(engine, thread);
    figures_finish_thread(engine, thread);
    waits_finish(&engine->waits, &thread->waits);
    threads_remove(&engine->threads, &engine->pool, &thread->thread);
    POOL_FREE(&engine->pool, thread->counters);
    POOL_FREE(&engine->pool, thread);
}

/* A STOP without its RUN is how a log that was joined in mid-run can begin. */
G_GNUC_NO_INLINE static void stop_unseen(Engine *engine, const Event *stop)
{
    ThreadParts *thread = scheduling_find(engine, stop->tid);
    if (running_on(engine, stop->stream))
        make_gap(engine, running_on(engine, stop->stream), engine->losses.is_lossy);
    if (thread && thread->thread.state == THREAD_RUNNING)
        make_gap(engine, thread, engine->losses.is_lossy);
}

void scheduling_stop(Engine *engine, const Event *stop)
{
    ThreadParts *thread = running_on(engine, stop->stream);
    if (G_UNLIKELY(!thread || thread->thread.tag.tid != stop->tid)) {
        stop_unseen(engine, stop);
        return;
    }
    figures_stop(engine, thread, stop->time_ns);
    threads_take_off(&engine->threads, &thread->thread, THREAD_STOPPED);
    pauses_note_stop(&engine->pauses, stop, &thread->call, thread->waits.role <= ROLE_USER);
    if (stop->detail == STOP_FINISHED)
        finish_thread(engine, thread);
    else
        waits_stop(&engine->waits, &thread->waits, stop);
}

void scheduling_wake(Engine *engine, const Event *wakeup)
{
    ThreadParts *thread = scheduling_find(engine, wakeup->tid);
    const ThreadParts *waker = running_on(engine, wakeup->stream);
    if (thread)
        waits_wake(&engine->waits, &thread->waits, waker ? &waker->waits : NULL, wakeup->time_ns);
}

/* Sources never mix, so counters are taken up only before the first window. */
G_GNUC_NO_INLINE static gboolean take_up_counters(Engine *engine)
{
    if (engine->pairing.start_count)
        return FALSE;
    traits_note_probe(&engine->traits);
    figures_adapt(engine);
    return TRUE;
}

void scheduling_use(Engine *engine, const Event *usage)
{
    gboolean is_of_call = (usage->detail & USAGE_OF_TID) != 0;
    ThreadParts *thread = G_UNLIKELY(is_of_call) ? scheduling_find(engine, usage->tid)
                                                 : running_on(engine, usage->stream);
    Counter counter = usage_counter(usage);
    if (!thread || !engine->traits.metrics.names[METRIC_CPU + counter] ||
        (!engine->traits.has_true_cpu && !take_up_counters(engine)))
        return;
    if (G_UNLIKELY(is_of_call && !usage_is_known(usage))) {
        engine->untimed_calls++;
        return;
    }
    if (G_UNLIKELY(!thread->counters))
        thread->counters = POOL_NEW0(&engine->pool, Counters);
    gboolean is_of_slice =
        counter == COUNTER_CPU && !is_of_call && !waits_take_call(&thread->waits);
    counters_add(thread->counters, usage,
                 is_of_slice ? clock_slice_ns(&thread->clock, usage->time_ns) : G_MAXUINT64);
    figures_note_usage(engine, thread, usage);
}

void scheduling_write_log(Engine *engine, const Event *log_write)
{
    ThreadParts *thread = running_on(engine, log_write->stream);
    if (!thread || !engine->traits.has_times)
        return;
    guint64 written_ns = clock_skip(&thread->clock, log_write->value, log_write->time_ns);
    waits_add_log_write(&thread->waits, written_ns);
    if (thread->counters)
        counters_note_log_write(thread->counters);
    figures_skip_log_write(engine, thread, written_ns);
}

void scheduling_name_writer(Engine *engine, const Event *event)
{
    ThreadParts *thread = engine->threads.stream_limit ? NULL : get_thread(engine, event->tid);
    if (!thread)
        return;
    if (running_on(engine, event->stream))
        scheduling_interrupt(engine, running_on(engine, event->stream));
    scheduling_interrupt(engine, thread);
    threads_assume_running(&engine->threads, &thread->thread, &engine->losses, event->stream);
}

static void visit_to_make_gap(gpointer thread, gpointer engine)
{
    make_gap(engine, thread, TRUE);
}

static void visit_to_note_lost_ends(gpointer thread, G_GNUC_UNUSED gpointer unused)
{
    markers_note_lost_ends(thread);
}

static void visit_to_finish(gpointer thread, gpointer engine)
{
    finish_thread(engine, thread);
}

void scheduling_lose_track(Engine *engine)
{
    markers_drop_orphans(engine, 0);
    markers_drop_starts(engine, &engine->nobody);
    thread_table_visit(&engine->threads.table, visit_to_make_gap, engine);
}

void scheduling_end_run(Engine *engine)
{
    if (!engine->losses.is_lossy)
        thread_table_visit(&engine->threads.table, visit_to_note_lost_ends, NULL);
    scheduling_lose_track(engine);
    markers_finish_thread(engine, &engine->nobody);
    thread_table_visit(&engine->threads.table, visit_to_finish, engine);
    threads_end_run(&engine->threads, &engine->pool);
}
