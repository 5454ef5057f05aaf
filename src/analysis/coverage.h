/*
 * How much of a thread's CPU time lies inside closed windows, and which windows cross.
 *
 * A START notes how much time was uncovered so far; at its END, no more than that is. If newer
 * STARTs are still open then, their notes are out of date, and one Crossing corrects them all.
 */
#pragma once

#include "state.h"

static inline void coverage_open(const Thread *thread, Open *open)
{
    open->uncovered_ns = thread->cpu_ns - thread->covered_ns;
}

static inline void coverage_cover(Thread *thread, const Open *open)
{
    thread->covered_ns = thread->cpu_ns - open->uncovered_ns;
}

gboolean coverage_close_crossing(Analysis *analysis, Thread *thread, Open *open);

/* For an END on the START's own thread. Returns whether an older window ended inside this one. */
static inline gboolean coverage_close(Analysis *analysis, Thread *thread, Open *open)
{
    gboolean is_crossed = G_UNLIKELY(thread->crossing_count || open->in_thread.newer) &&
                          coverage_close_crossing(analysis, thread, open);
    coverage_cover(thread, open);
    return is_crossed;
}

void coverage_finish(Analysis *analysis, Thread *thread);
