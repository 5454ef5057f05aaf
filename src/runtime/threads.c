#include "threads.h"

void threads_add(Threads *threads, Pool *pool, Thread *thread, guint32 tid)
{
    thread->tag = (ThreadTag){.tid = tid, .has_tid = TRUE};
    thread->home = NO_HOME;
    thread_table_add(&threads->table, pool, tid, thread);
}

void threads_remove(Threads *threads, Pool *pool, Thread *thread)
{
    thread_table_finish(&threads->table, pool, thread->tag.tid);
    label_unref(thread->tag.label, pool);
}

void threads_end_run(Threads *threads, Pool *pool)
{
    thread_table_clear(&threads->table, pool);
}

void threads_read_header(Threads *threads, const Event *segment)
{
    threads->is_scheduled |= (segment->detail & SEGMENT_SCHEDULED) != 0;
}

void threads_label(Threads *threads, Pool *pool, Thread *thread, const Event *event,
                   const char *batch_text, const LabelRules *rules)
{
    Label **label = &threads->last_labels[event->stream];
    if (G_UNLIKELY(event->kind == EVENT_LABEL)) {
        label_unref(*label, pool);
        *label = label_new(pool, batch_text + event->text.offset, event->text.length, rules);
    }
    if (thread)
        label_assign(&thread->tag.label, *label, pool);
}

gboolean threads_has_gap(const Threads *threads, const Thread *thread, const Losses *losses)
{
    /* A whole log that never tells of a migration is not held to telling of this one. */
    return losses->is_lossy || thread->state == THREAD_RUNNING ||
           (threads->has_migrations && thread->state != THREAD_UNSEEN);
}

void threads_note_gap(Threads *threads, Thread *thread, gboolean costs_samples)
{
    threads->unexplained_gaps += costs_samples && threads->stream_limit <= PROCESS_STREAM;
    thread->is_seen_whole = FALSE;
}

void thread_set_home(Thread *thread, const Losses *losses, guint stream)
{
    thread->home = (guint16)stream;
    thread->home_changes = losses->changes[stream];
}

void thread_note_birth(Thread *thread, const Losses *losses, guint stream)
{
    thread_set_home(thread, losses, stream);
    thread->is_seen_whole = TRUE;
}

void threads_migrate(Threads *threads, Thread *thread, const Losses *losses, guint stream)
{
    threads->has_migrations = TRUE;
    thread_set_home(thread, losses, stream);
}

void threads_run(Threads *threads, Thread *thread, guint stream)
{
    if (G_UNLIKELY(stream >= threads->stream_limit)) {
        threads->stream_limit = stream + 1;
        threads->is_scheduled = TRUE;
    }
    threads->running[stream] = thread;
    thread->state = THREAD_RUNNING;
}

void threads_assume_running(Threads *threads, Thread *thread, const Losses *losses, guint stream)
{
    threads->are_unordered |=
        thread->home != NO_HOME && !thread_is_expected(thread, losses, stream);
    threads->is_scheduled = TRUE;
    thread_set_home(thread, losses, stream);
    threads->running[stream] = thread;
    thread->state = THREAD_RUNNING;
}

void threads_take_off(Threads *threads, Thread *thread, ThreadState state)
{
    if (state == THREAD_STOPPED || thread->state == THREAD_RUNNING)
        threads->running[thread->home] = NULL;
    thread->state = (guint8)state;
}
