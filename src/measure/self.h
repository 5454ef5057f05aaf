/*
 * Self time: each moment of a thread's CPU time belongs to the newest sample around it.
 *
 * A START that never closes is no sample, so time is shared out only at an END. The thread has a
 * clock of unclaimed time; a START notes it, and its END claims the difference and sets it back.
 */
#pragma once

#include "stats/moments.h"
#include "windows/pairing.h"

typedef struct Claim Claim;

typedef struct {
    guint64 claimed_ns; /* the clock is the thread's CPU time less this */
    guint32 claim_count, claim_capacity;
    Claim *claims;
    guint64 swept_ns;
    guint64 next_sweep;
} ThreadSelf;

typedef struct {
    guint64 unclaimed_ns;
} StartSelf;

typedef struct {
    guint64 total_ns;
    gboolean is_contested; /* a START that is open at the interval's end may yet take a part */
} WindowSelf;

/* Of some threads: their CPU time, and the part of it that is in samples. */
typedef struct {
    guint64 cpu_ns;
    guint64 covered_ns;
} Coverage;

typedef struct {
    Pool *pool;
    StartSelf *(*part_of)(OpenStart *start);
    Coverage finished;
} Self;

static inline void self_open(const ThreadSelf *thread, StartSelf *start, guint64 cpu_ns)
{
    start->unclaimed_ns = cpu_ns - thread->claimed_ns;
}

/* FALSE from the moment that a sample ends while a newer START is open, until that is settled. */
static inline gboolean self_is_nested(const ThreadSelf *thread)
{
    return !thread->claim_count;
}

/* For an END on the START's own thread. `window` is NULL if the sample is not counted. */
void self_close(const Self *self, ThreadSelf *thread, OpenStart *start, const StartSelf *part,
                WindowSelf *window, guint64 cpu_ns);

/* The same for the newest START of a thread that self_is_nested(). */
static inline void self_close_nested(ThreadSelf *thread, const StartSelf *start, WindowSelf *window,
                                     guint64 cpu_ns)
{
    guint64 self_ns = cpu_ns - thread->claimed_ns - start->unclaimed_ns;
    thread->claimed_ns += self_ns;
    if (window)
        window->total_ns += self_ns;
}

void self_add_coverage(Coverage *coverage, const ThreadSelf *thread, guint64 cpu_ns);
void self_finish_thread(Self *self, ThreadSelf *thread, guint64 cpu_ns);
/* Forgets the threads that have finished. */
void self_restart(Self *self);

/* Before an interval's report: later samples leave its totals alone. `newest` may be NULL. */
void self_end_interval(const Self *self, ThreadSelf *thread, OpenStart *newest);

static inline void self_restart_window(WindowSelf *window)
{
    *window = (WindowSelf){0};
}
