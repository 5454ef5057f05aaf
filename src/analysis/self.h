/*
 * Self time: each moment of a thread's CPU time belongs to the newest sample around it.
 *
 * A START that never closes is no sample, so time is shared out only at an END. The thread has a
 * clock of unclaimed time; a START notes it, and its END claims the difference and sets it back.
 */
#pragma once

#include "state.h"

static inline void self_open(const Thread *thread, Open *open)
{
    open->unclaimed_ns = thread->cpu_ns - thread->claimed_ns;
}

guint64 self_close_crossing(Analysis *analysis, Thread *thread, const Open *open,
                            guint64 *total_ns);

/* For an END on the START's own thread. Adds to *total_ns, unless that is NULL. */
static inline void self_close(Analysis *analysis, Thread *thread, const Open *open,
                              guint64 *total_ns)
{
    guint64 self_ns = thread->cpu_ns - thread->claimed_ns - open->unclaimed_ns;
    if (G_UNLIKELY(thread->claim_count || open->in_thread.newer))
        self_ns = self_close_crossing(analysis, thread, open, total_ns);
    else
        thread->claimed_ns += self_ns;
    if (total_ns)
        *total_ns += self_ns;
}

void self_finish(Analysis *analysis, Thread *thread);
