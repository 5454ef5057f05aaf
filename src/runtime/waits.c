#include "waits.h"

static inline guint64 *clocks_to_change(ThreadWaits *thread)
{
    if (thread->sharer_count) {
        thread->shared->clocks = thread->clocks;
        thread->shared->references = thread->sharer_count;
        thread->shared = NULL;
        thread->sharer_count = 0;
    }
    return thread->clocks.ns;
}

static inline void add_wait(ThreadWaits *thread, Cause cause, guint64 waited_ns, PauseClocks paused)
{
    guint64 *clocks_ns = clocks_to_change(thread);
    if (G_UNLIKELY(paused.sync_ns | paused.gc_ns)) {
        clocks_ns[CAUSE_GC_SYNC] += paused.sync_ns;
        clocks_ns[CAUSE_GC] += paused.gc_ns;
        waited_ns -= paused.sync_ns + paused.gc_ns;
    }
    clocks_ns[cause] += waited_ns;
}

static inline void begin_wait(const Waits *waits, ThreadWaits *thread, WaitKind kind,
                              guint64 now_ns)
{
    thread->kind = (guint16)kind;
    thread->since_ns = now_ns;
    thread->paused = phase_clocks(&waits->pauses->phase, now_ns);
}

void waits_note_label(Waits *waits, ThreadWaits *thread, const Label *label)
{
    thread->role = (guint16)label->role;
    if (G_UNLIKELY(label->role > ROLE_USER))
        waits->may_have_managers = TRUE;
}

void waits_note_stranger(Waits *waits, const ThreadWaits *thread)
{
    waits->may_have_managers |= thread->role < ROLE_USER;
}

void waits_stop(const Waits *waits, ThreadWaits *thread, const Event *stop)
{
    static const guint8 causes[] = {
        [STOP_MVAR] = CAUSE_MVAR, [STOP_BLACKHOLE] = CAUSE_BLACKHOLE,
        [STOP_IO] = CAUSE_IO,     [STOP_SLEEP] = CAUSE_SLEEP,
        [STOP_STM] = CAUSE_STM,   [STOP_OTHER] = CAUSE_OTHER,
    };
    if (G_LIKELY(stop->detail <= STOP_HEAP_FULL)) {
        begin_wait(waits, thread, WAITS_FOR_CAPABILITY, stop->time_ns);
        return;
    }
    gboolean is_call = stop->detail == STOP_FOREIGN;
    thread->kind = is_call ? WAITS_FOR_CALL : WAITS_FOR_WAKEUP;
    thread->since_ns = stop->time_ns;
    thread->blocked_on = causes[stop->detail];
    /* An idle manager sits in a foreign call, where the program's threads block. */
    if (G_UNLIKELY(thread->role == ROLE_UNKNOWN))
        thread->role = is_call ? ROLE_UNKNOWN_CALLER : ROLE_USER;
}

/* What a wait for an MVar really was, going by who ended it. */
static Cause cause_by_waker(const Waits *waits, const ThreadWaits *thread, const ThreadWaits *waker)
{
    static const guint8 causes[] = {
        [ROLE_UNKNOWN] = CAUSE_OTHER, [ROLE_UNKNOWN_CALLER] = CAUSE_OTHER,
        [ROLE_USER] = CAUSE_MVAR,     [ROLE_TIMER_MANAGER] = CAUSE_SLEEP,
        [ROLE_IO_MANAGER] = CAUSE_IO, [ROLE_JOINT_MANAGER] = CAUSE_OTHER,
    };
    if (waker)
        return causes[waker->role];
    if (thread->early_cause)
        return thread->early_cause - 1U;
    return waits->losses->lost_count ? CAUSE_OTHER : CAUSE_MVAR;
}

void waits_wake(const Waits *waits, ThreadWaits *thread, const ThreadWaits *waker, guint64 now_ns)
{
    if (thread->kind == WAITS_FOR_WAKEUP) {
        Cause cause = thread->blocked_on;
        add_wait(thread, cause == CAUSE_MVAR ? cause_by_waker(waits, thread, waker) : cause,
                 now_ns - thread->since_ns, (PauseClocks){0});
        begin_wait(waits, thread, WAITS_FOR_CAPABILITY, now_ns);
    } else if ((thread->kind == WAITS_WHILE_RUNNING || thread->kind == WAITS_AFTER_CALL) && waker) {
        thread->early_cause = (guint16)(cause_by_waker(waits, thread, waker) + 1);
    }
}

/* A capability whose events are lost may have led a collection. */
static inline Cause cause_of_being_ready(const Waits *waits)
{
    return G_UNLIKELY(waits->losses->lost_count) ? CAUSE_OTHER : CAUSE_RUNNABLE;
}

G_GNUC_NO_INLINE static void end_unusual_wait(const Waits *waits, ThreadWaits *thread,
                                              const ForeignCall *call, guint64 now_ns)
{
    guint64 waited_ns = now_ns - thread->since_ns;
    if (thread->kind == WAITS_FOR_CAPABILITY) {
        add_wait(thread, cause_of_being_ready(waits), waited_ns,
                 pauses_since(waits->pauses, thread->paused, now_ns));
    } else if (thread->kind == WAITS_FOR_CALL) {
        add_wait(thread, CAUSE_FOREIGN, waited_ns, call->asked_for);
        thread->call_ns = waited_ns;
    } else if (thread->kind == WAITS_FOR_WAKEUP) {
        /* Without a wake-up, an exception has ended it, and no waker says what it was. */
        gboolean is_unknown = thread->blocked_on == CAUSE_MVAR && waits->may_have_managers;
        add_wait(thread, is_unknown ? CAUSE_OTHER : thread->blocked_on, waited_ns,
                 (PauseClocks){0});
    }
    thread->since_ns = now_ns;
}

gboolean waits_run(const Waits *waits, ThreadWaits *thread, const ForeignCall *call, guint64 now_ns)
{
    WaitKind kind = thread->kind;
    if (G_LIKELY(kind == WAITS_FOR_CAPABILITY &&
                 thread->since_ns >= waits->pauses->quiet_since_ns && !waits->losses->lost_count))
        thread->runnable_ns += now_ns - thread->since_ns;
    else if (kind != WAITS_FOR_NOTHING)
        end_unusual_wait(waits, thread, call, now_ns);
    thread->kind = WAITS_WHILE_RUNNING;
    thread->early_cause = 0;
    if (G_LIKELY(kind != WAITS_FOR_CALL))
        return FALSE;
    thread->kind = WAITS_AFTER_CALL;
    return TRUE;
}

void waits_interrupt(ThreadWaits *thread)
{
    thread->kind = WAITS_FOR_NOTHING;
}

void waits_finish(const Waits *waits, ThreadWaits *thread)
{
    POOL_FREE(waits->pool, thread->shared);
}

void waits_add_log_write(ThreadWaits *thread, guint64 written_ns)
{
    thread->call_ns = thread->sharer_count ? 0 : thread->call_ns;
    add_wait(thread, CAUSE_EVENTLOG, written_ns, (PauseClocks){0});
}

void waits_split_call(Waits *waits, ThreadWaits *thread, const ForeignCall *call, guint64 waited_ns)
{
    waits->splits_calls = TRUE;
    if (!thread || thread->kind != WAITS_AFTER_CALL ||
        thread->sharer_count) /* a START has seen the call */
        return;
    PauseClocks paused;
    waited_ns = MIN(waited_ns, thread->call_ns);
    if (!pauses_between(waits->pauses, thread->since_ns - waited_ns, thread->since_ns, &paused))
        return;

    /* The collections that it was taken to have asked for are booked already. */
    guint64 booked_ns = call->asked_for.sync_ns + call->asked_for.gc_ns;
    if (booked_ns) {
        waited_ns = MIN(waited_ns - paused.sync_ns - paused.gc_ns, thread->call_ns - booked_ns);
        paused = (PauseClocks){0};
    }
    add_wait(thread, cause_of_being_ready(waits), waited_ns, paused);
    thread->clocks.ns[CAUSE_FOREIGN] -= waited_ns;
    thread->call_ns = 0;
}

gboolean waits_take_call(ThreadWaits *thread)
{
    gboolean is_about_call = thread->kind == WAITS_AFTER_CALL;
    if (is_about_call)
        thread->kind = WAITS_WHILE_RUNNING;
    return is_about_call;
}

void wait_clocks_describe(const WaitClocks *clocks, guint64 wall_ns, Breakdown *breakdown)
{
    *breakdown = (Breakdown){.is_known = TRUE, .ns[CAUSE_RUNNING] = wall_ns};
    for (guint cause = 0; cause < CAUSE_RUNNING; cause++) {
        breakdown->ns[cause] = clocks->ns[cause];
        breakdown->ns[CAUSE_RUNNING] -= clocks->ns[cause];
    }
}
