#include "threads.h"

#include "bounds.h"
#include "concurrent.h"
#include "counters.h"
#include "evstats/error.h"
#include "pairing.h"
#include "samples.h"
#include "self.h"
#include "tracks.h"
#include "waits.h"

Thread *thread_get(Analysis *analysis, guint32 tid)
{
    Thread *thread = thread_find(analysis, tid);
    if (thread || thread_table_has_finished(&analysis->threads, tid))
        return thread;
    if (G_UNLIKELY(analysis->threads.count == MAX_LIVE_THREADS)) {
        if (!analysis->error)
            (void)FAIL(&analysis->error, LIMIT, "it is past the limit of %d live threads",
                       MAX_LIVE_THREADS);
        return NULL;
    }
    thread = POOL_NEW0(&analysis->pool, Thread);
    thread->tid = thread->row.tid = tid;
    thread->row.thread_count = 1;
    thread->interval = G_MAXUINT64;
    thread_table_add(&analysis->threads, &analysis->pool, tid, thread);
    return thread;
}

void thread_create(Analysis *analysis, const Event *event)
{
    Thread *thread = thread_get(analysis, event->tid);
    if (thread && !thread->home) {
        thread->home = place_of(analysis, event->stream);
        thread->may_take_over = TRUE;
        thread->role = MAX(thread->role, ROLE_USER);
    }
}

void thread_label(Analysis *analysis, const Event *event, const char *batch_text)
{
    Label **label = &analysis->capabilities[event->stream].last_label;
    if (event->kind == EVENT_LABEL) {
        label_unref(*label, &analysis->pool);
        *label = label_new(&analysis->pool, batch_text + event->text.offset, event->text.length,
                           analysis->options->filters.thread_globs);
    }
    Thread *thread = thread_get(analysis, event->tid);
    if (!thread || !*label)
        return;
    label_assign(&thread->row.label, *label, &analysis->pool);
    thread->role = (guint8)(*label)->role;
    analysis->pauses.may_have_managers |= thread->role > ROLE_USER;
}

void thread_interrupt(Analysis *analysis, Thread *thread)
{
    if (thread->state == THREAD_RUNNING)
        analysis->capabilities[stream_of(thread->home)].running = NULL;
    concurrent_interrupt(analysis, thread);
    counters_interrupt(thread);
    waits_forget(analysis, thread);
    thread->state = THREAD_UNSEEN;
}

/* Part of the thread's life is missing, so its open windows may have ended unseen. */
static void make_gap(Analysis *analysis, Thread *thread)
{
    thread_interrupt(analysis, thread);
    samples_release_held(analysis, thread, NULL);
    pairing_drop_opens(analysis, thread);
    thread->may_take_over = FALSE;
    thread->messages = (MessageState){0};
}

static void make_unexplained_gap(Analysis *analysis, Thread *thread)
{
    analysis->unexplained_gaps +=
        thread->newest_open && !analysis->is_lossy && analysis->stream_limit <= PROCESS_STREAM;
    make_gap(analysis, thread);
}

G_GNUC_NO_INLINE Thread *thread_arrive(Analysis *analysis, guint32 tid, guint stream)
{
    Thread *thread = thread_get(analysis, tid);
    if (!thread || thread_is_expected(analysis, thread, stream))
        return thread;
    /* A whole log that never tells of a migration is not held to telling of this one. */
    gboolean has_moved_unseen =
        analysis->is_lossy || (analysis->has_migrations && thread->state != THREAD_UNSEEN);
    if (has_moved_unseen || thread->state == THREAD_RUNNING)
        make_unexplained_gap(analysis, thread);
    thread->home = place_of(analysis, stream);
    analysis->pauses.may_have_managers |= thread->role < ROLE_USER;
    return thread;
}

void thread_run(Analysis *analysis, Thread *thread, guint stream, guint64 now_ns)
{
    Capability *capability = &analysis->capabilities[stream];
    if (G_UNLIKELY(capability->running))
        make_unexplained_gap(analysis, capability->running);
    if (G_UNLIKELY(analysis->wants_visits))
        concurrent_run(analysis, thread, now_ns);
    waits_end(analysis, thread, now_ns);
    bounds_touch(analysis, thread, stream);
    capability->running = thread;
    thread->state = THREAD_RUNNING;
    thread->is_slice_partial = FALSE;
    thread->since_ns = thread->cpu_read_ns = now_ns;
}

gboolean thread_is_selected(const Analysis *analysis, const Row *row, const Label *label)
{
    char **globs = analysis->options->filters.thread_globs;
    if (!globs || (label && label->is_selected))
        return TRUE;
    char tid[sizeof "4294967295"];
    char *digits = tid + sizeof tid - 1;
    *digits = '\0';
    guint32 rest = row->tid;
    do
        *--digits = (char)('0' + rest % 10);
    while (rest /= 10);
    return row->thread_count && globs_match(globs, digits);
}

void thread_retire(Analysis *analysis, Thread *thread)
{
    Row *row = &thread->row;
    if (row->count && thread_is_selected(analysis, row, row->label))
        row_set_offer(&analysis->thread_rows, row, &analysis->row_policy);
    else
        row_release(row, &analysis->pool);
    POOL_FREE(&analysis->pool, thread);
}

static void finish(Analysis *analysis, Thread *thread)
{
    const Observer *observer = &analysis->options->observer;
    samples_release_held(analysis, thread, NULL);
    if (observer->thread_gone)
        observer->thread_gone(observer->data,
                              &(ThreadName){TRUE, thread->tid, label_text(thread->row.label)});
    if (G_UNLIKELY(thread->newest_open))
        pairing_orphan_opens(analysis, thread);
    tracks_detach(analysis, thread);
    self_finish(analysis, thread);
    concurrent_finish(analysis, thread);
    counters_finish(analysis, thread);
    thread->state = THREAD_FINISHED;
    analysis->finish_count++;
    if (bounds_release_thread(analysis, thread))
        thread_retire(analysis, thread);
}

/* A STOP without its RUN is how a log that was joined in mid-run can begin. */
G_GNUC_NO_INLINE static void stop_unseen(Analysis *analysis, const Event *event)
{
    Capability *capability = &analysis->capabilities[event->stream];
    Thread *thread = thread_find(analysis, event->tid);
    if (capability->running)
        make_unexplained_gap(analysis, capability->running);
    if (thread && thread->state == THREAD_RUNNING)
        make_unexplained_gap(analysis, thread);
}

void thread_stop(Analysis *analysis, const Event *event)
{
    Capability *capability = &analysis->capabilities[event->stream];
    Thread *thread = capability->running;
    if (G_UNLIKELY(!thread || thread->tid != event->tid)) {
        stop_unseen(analysis, event);
        return;
    }
    thread_read_clock(analysis, thread, event->time_ns);
    if (G_LIKELY(!thread->is_slice_partial)) {
        analysis->slice_count++;
        thread->row.count++;
        if (!analysis->has_counted_cpu)
            moments_add(&thread->row.times[METRIC_CPU], event->time_ns - thread->since_ns);
    }
    if (G_UNLIKELY(analysis->wants_visits))
        concurrent_stop(analysis, thread, event);
    capability->running = NULL;
    waits_begin(analysis, thread, capability, event);

    if (event->detail == STOP_FINISHED) {
        thread_table_finish(&analysis->threads, &analysis->pool, thread->tid);
        finish(analysis, thread);
    }
}

static void visit_to_make_gap(gpointer thread, gpointer analysis)
{
    make_gap(analysis, thread);
}

static void visit_to_finish(gpointer thread, gpointer analysis)
{
    finish(analysis, thread);
}

static void forget_slices(gpointer data, G_GNUC_UNUSED gpointer unused)
{
    Thread *thread = data;
    thread->cpu_ns = thread->row.count = 0;
    thread->row.times[METRIC_CPU] = (Moments){0};
}

void threads_forget_slices(Analysis *analysis)
{
    thread_table_visit(&analysis->threads, forget_slices, NULL);
    for (guint32 i = 0; i < analysis->epoch.runner_count; i++) /* some have finished */
        forget_slices(analysis->epoch.runners[i], NULL);
    row_set_drain(&analysis->thread_rows, NULL, &analysis->row_policy);
    analysis->total_cpu_ns = analysis->slice_count = 0;
}

void threads_lose_track(Analysis *analysis)
{
    make_gap(analysis, &analysis->nobody);
    thread_table_visit(&analysis->threads, visit_to_make_gap, analysis);
}

static void visit_to_note_lost_ends(gpointer thread, G_GNUC_UNUSED gpointer unused)
{
    pairing_note_lost_ends(thread);
}

void threads_finish_all(Analysis *analysis)
{
    if (!analysis->is_lossy && !analysis->report->log.cut)
        thread_table_visit(&analysis->threads, visit_to_note_lost_ends, NULL);
    threads_lose_track(analysis);
    pairing_drop_orphans(analysis);
    tracks_detach(analysis, &analysis->nobody);
    thread_table_visit(&analysis->threads, visit_to_finish, analysis);
    thread_table_clear(&analysis->threads, &analysis->pool);
}
