/* Why a thread was not running: a clock for each cause. */
#pragma once

#include "labels.h"
#include "losses.h"
#include "pauses.h"

/* Time spent on each cause but running. */
typedef union {
    guint64 ns[CAUSE_RUNNING + CAUSE_RUNNING % 2];
    guint64 __attribute__((vector_size(2 * sizeof(guint64)))) pairs[(CAUSE_RUNNING + 1) / 2];
} WaitClocks;

/* Most samples wait for nothing, or only for a capability. So the other clocks are copied only when
 * one of them is about to change, and all STARTs since the last change share that copy. */
typedef struct {
    WaitClocks clocks;
    guint64 references;
} SharedClocks;

typedef struct {
    guint64 runnable_ns;
    SharedClocks *others;
} WaitReading;

/* What a thread has waited for: a capability, and whatever lies between two states of its clocks.
 */
typedef struct {
    guint64 runnable_ns;
    const WaitClocks *from; /* NULL if there was nothing else */
    const WaitClocks *to;
} Waited;

typedef enum {
    WAITS_FOR_NOTHING, /* that is known */
    WAITS_WHILE_RUNNING,
    WAITS_AFTER_CALL, /* running, and nothing has been recorded of that call yet */
    WAITS_FOR_CAPABILITY,
    WAITS_FOR_WAKEUP,
    WAITS_FOR_CALL,
} WaitKind;

/* All zeros is a thread that has not been seen. */
typedef struct {
    guint16 kind;        /* WaitKind */
    guint16 early_cause; /* plus one: of a wake-up that came before the thread had stopped */
    guint16 blocked_on;  /* Cause */
    guint16 role;        /* Role */
    guint64 since_ns;
    guint64 runnable_ns;  /* outside pauses; it is not in `clocks` */
    SharedClocks *shared; /* that is not filled in yet, or NULL */
    guint64 sharer_count; /* the readings that wait for it */
    PauseClocks paused;   /* as of since_ns */
    guint64 call_ns;      /* how long the last call took */
    WaitClocks clocks;
} ThreadWaits;

typedef struct {
    Pool *pool;
    const Pauses *pauses;
    const Losses *losses;
    gboolean may_have_managers; /* then sleep and I/O look like waits for an MVar */
    gboolean splits_calls;      /* the log says how long calls waited for a capability */
} Waits;

/* What shows whether a thread is one of the runtime's managers. */
static inline void waits_note_program_thread(ThreadWaits *thread)
{
    thread->role = MAX(thread->role, ROLE_USER);
}
void waits_note_label(Waits *waits, ThreadWaits *thread, const Label *label);
void waits_note_stranger(Waits *waits, const ThreadWaits *thread);

void waits_stop(const Waits *waits, ThreadWaits *thread, const Event *stop);
/* `waker` is NULL if no thread ran where the wake-up was logged. */
void waits_wake(const Waits *waits, ThreadWaits *thread, const ThreadWaits *waker, guint64 now_ns);
/* Returns whether the thread is back from a foreign call. */
gboolean waits_run(const Waits *waits, ThreadWaits *thread, const ForeignCall *call,
                   guint64 now_ns);
/* The present wait will have no end. */
void waits_interrupt(ThreadWaits *thread);
void waits_finish(const Waits *waits, ThreadWaits *thread);

void waits_add_log_write(ThreadWaits *thread, guint64 written_ns);
/* Takes the wait for a capability out of the call that has just ended. `thread` may be NULL. */
void waits_split_call(Waits *waits, ThreadWaits *thread, const ForeignCall *call,
                      guint64 waited_ns);
/* Whether the probe's record that comes now is about a call. Only the first after it is. */
gboolean waits_take_call(ThreadWaits *thread);

static inline WaitReading waits_read(const Waits *waits, ThreadWaits *thread)
{
    if (!thread->shared)
        thread->shared = pool_take(waits->pool, sizeof(SharedClocks));
    thread->sharer_count++;
    return (WaitReading){thread->runnable_ns, thread->shared};
}

/* The result lasts until the reading is released, or the thread waits again. */
static inline Waited waits_since(const ThreadWaits *thread, WaitReading reading)
{
    return (Waited){thread->runnable_ns - reading.runnable_ns,
                    G_LIKELY(reading.others == thread->shared) ? NULL : &reading.others->clocks,
                    &thread->clocks};
}

static inline WaitClocks waits_so_far(const ThreadWaits *thread)
{
    WaitClocks clocks = thread->clocks;
    clocks.ns[CAUSE_RUNNABLE] += thread->runnable_ns;
    return clocks;
}

static inline Waited waited_in_all(const WaitClocks *clocks)
{
    static const WaitClocks none;
    return (Waited){0, &none, clocks};
}

static inline void waits_release(const Waits *waits, ThreadWaits *thread, WaitReading reading)
{
    if (G_LIKELY(reading.others == thread->shared))
        thread->sharer_count--;
    else if (--reading.others->references == 0)
        POOL_FREE(waits->pool, reading.others);
}

static inline void wait_clocks_add(WaitClocks *total, Waited waited)
{
    for (gsize i = 0; waited.from && i < G_N_ELEMENTS(total->pairs); i++)
        total->pairs[i] += waited.to->pairs[i] - waited.from->pairs[i];
    if (waited.runnable_ns) /* else a window that never waits need not be fetched this far */
        total->ns[CAUSE_RUNNABLE] += waited.runnable_ns;
}

/* Running is what the waits leave of the wall time. */
void wait_clocks_describe(const WaitClocks *clocks, guint64 wall_ns, Breakdown *breakdown);
