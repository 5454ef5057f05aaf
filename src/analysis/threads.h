/* Threads' lives: creation, labels, slices, moves, gaps and their end. */
#pragma once

#include "state.h"

static inline Thread *thread_find(const Analysis *analysis, guint32 tid)
{
    return thread_table_get(&analysis->threads, tid);
}

/* Makes the thread if it is new. NULL if it has finished, or if there are too many. */
Thread *thread_get(Analysis *analysis, guint32 tid);

/* Whether a RUN or MIGRATE on this stream follows from what the log has shown. */
static inline gboolean thread_is_expected(const Analysis *analysis, const Thread *thread,
                                          guint stream)
{
    return thread && thread->home == place_of(analysis, stream) && thread->state != THREAD_RUNNING;
}

/* Makes a thread that was not expected on this stream at home there; NULL as for thread_get(). */
Thread *thread_arrive(Analysis *analysis, guint32 tid, guint stream);

void thread_create(Analysis *analysis, const Event *event);
void thread_label(Analysis *analysis, const Event *event, const char *batch_text);
/* The thread must be expected there. */
void thread_run(Analysis *analysis, Thread *thread, guint stream, guint64 now_ns);
void thread_stop(Analysis *analysis, const Event *event);

static inline void thread_advance_clock(Thread *thread, guint64 now_ns)
{
    thread->cpu_ns += now_ns - thread->cpu_read_ns;
    thread->cpu_read_ns = now_ns;
}

/* Brings a running thread's cpu_ns up to date. Counters do that as they are read. */
static inline void thread_read_clock(const Analysis *analysis, Thread *thread, guint64 now_ns)
{
    if (G_UNLIKELY(analysis->has_counted_cpu))
        thread->cpu_read_ns = now_ns;
    else
        thread_advance_clock(thread, now_ns);
}

/* Takes the thread off its capability without a STOP. */
void thread_interrupt(Analysis *analysis, Thread *thread);

gboolean thread_is_selected(const Analysis *analysis, const Row *row, const Label *label);

/* Takes all slices so far out of the statistics. */
void threads_forget_slices(Analysis *analysis);
/* Every thread has a gap: logging was off. */
void threads_lose_track(Analysis *analysis);
/* Ends every thread, and drops every open START. */
void threads_finish_all(Analysis *analysis);
/* Hands over the row of a finished thread, and frees it. */
void thread_retire(Analysis *analysis, Thread *thread);
