/* Why a thread was not running: its waits, and the collector's pauses that they overlap. */
#pragma once

#include "state.h"

/* The thread stops. */
void waits_begin(Analysis *analysis, Thread *thread, Capability *capability, const Event *stop);
void waits_wake(Analysis *analysis, const Event *wakeup);
/* The thread is about to run. */
void waits_end(Analysis *analysis, Thread *thread, guint64 now_ns);
/* Takes the wait for a capability out of the foreign call that has just ended. */
void waits_split_call(Analysis *analysis, const Event *call_wait);
void waits_note_log_write(Analysis *analysis, const Event *event);
/* The thread's wait will have no end. */
void waits_forget(Analysis *analysis, const Thread *thread);

/* Takes the events of collections and nonmoving syncs, and EVENT_LOST. */
void waits_note_pause(Analysis *analysis, const Event *event);

/* What the thread has waited for since a START whose `waits` is set. */
static inline void waits_since(const Thread *thread, const Open *open, Waits *waits)
{
    for (guint cause = 0; cause < CAUSE_RUNNING; cause++)
        waits->ns[cause] = thread->waits.ns[cause] - open->waits->waits.ns[cause];
}

static inline void waits_add(Waits *total, const Waits *waits)
{
    for (guint cause = 0; cause < CAUSE_RUNNING; cause++)
        total->ns[cause] += waits->ns[cause];
}

static inline void waits_release(Analysis *analysis, Open *open)
{
    if (open->waits && --open->waits->references == 0)
        POOL_FREE(&analysis->pool, open->waits);
    open->waits = NULL;
}
