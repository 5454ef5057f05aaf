#include "coverage.h"

/* A window that ended while newer ones were open. A thread's crossings do not overlap. */
struct Crossing {
    guint64 start_ordinal; /* of its own START */
    guint64 end_ordinal;   /* of the last START before its END */
    guint64 uncovered_ns;
};

G_GNUC_NO_INLINE gboolean coverage_close_crossing(Analysis *analysis, Thread *thread, Open *open)
{
    /* Those that ended since this window began are all swallowed by it, or joined to it. */
    Crossing joined = {open->ordinal, analysis->start_count, open->uncovered_ns};
    while (thread->crossing_count &&
           thread->crossings[thread->crossing_count - 1].end_ordinal >= open->ordinal) {
        const Crossing *last = &thread->crossings[--thread->crossing_count];
        if (last->start_ordinal < open->ordinal) {
            joined.start_ordinal = last->start_ordinal;
            joined.uncovered_ns = open->uncovered_ns = last->uncovered_ns;
        }
    }

    const Open *older = LINKED(open->in_thread.older, Open, in_thread);
    if (open->in_thread.newer || (older && older->ordinal > joined.start_ordinal)) {
        POOL_MAKE_ROOM(&analysis->pool, thread->crossings, thread->crossing_count,
                       thread->crossing_capacity);
        thread->crossings[thread->crossing_count++] = joined;
    } else if (!older) {
        thread->crossing_count = 0;
    }
    return joined.start_ordinal < open->ordinal;
}

void coverage_finish(Analysis *analysis, Thread *thread)
{
    analysis->total_cpu_ns = add_totals(analysis->total_cpu_ns, thread->cpu_ns);
    analysis->covered_cpu_ns += thread->covered_ns;
    pool_give(&analysis->pool, thread->crossings, thread->crossing_capacity * sizeof(Crossing));
}
