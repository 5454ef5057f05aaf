#include "waits.h"

static inline guint64 *clocks_to_change(ThreadWaits *thread)
{
    if (thread->reading && thread->reading->references) {
        thread->reading->clocks = thread->clocks;
        thread->reading = NULL;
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
    thread->kind = (guint8)kind;
    thread->since_ns = now_ns;
    thread->paused = phase_clocks(&waits->pauses->phase, now_ns);
}

void waits_note_label(Waits *waits, ThreadWaits *thread, const Label *label)
{
    thread->role = (guint8)label->role;
    if (G_UNLIKELY(label->role > ROLE_USER))
        waits->may_have_managers = TRUE;
}

void waits_note_stranger(Waits *waits, const ThreadWaits *thread)
{
    waits->may_have_managers |= thread->role < ROLE_USER;
}

void waits_stop(const Waits *waits, ThreadWaits *thread, const Event *stop)
{
    static const struct {
        guint8 kind;
        guint8 cause;
    } outcomes[] = {
        [STOP_HEAP_FULL] = {.kind = WAITS_FOR_CAPABILITY},
        [STOP_PREEMPTED] = {.kind = WAITS_FOR_CAPABILITY},
        [STOP_FINISHED] = {.kind = WAITS_FOR_NOTHING},
        [STOP_FOREIGN] = {.kind = WAITS_FOR_CALL},
        [STOP_MVAR] = {WAITS_FOR_WAKEUP, CAUSE_MVAR},
        [STOP_BLACKHOLE] = {WAITS_FOR_WAKEUP, CAUSE_BLACKHOLE},
        [STOP_IO] = {WAITS_FOR_WAKEUP, CAUSE_IO},
        [STOP_SLEEP] = {WAITS_FOR_WAKEUP, CAUSE_SLEEP},
        [STOP_STM] = {WAITS_FOR_WAKEUP, CAUSE_STM},
        [STOP_OTHER] = {WAITS_FOR_WAKEUP, CAUSE_OTHER},
    };
    begin_wait(waits, thread, outcomes[stop->detail].kind, stop->time_ns);
    thread->blocked_on = outcomes[stop->detail].cause;
    /* An idle manager sits in a foreign call, where the program's threads block. */
    if (G_UNLIKELY(thread->role == ROLE_UNKNOWN))
        thread->role = thread->kind == WAITS_FOR_CALL     ? ROLE_UNKNOWN_CALLER
                       : thread->kind == WAITS_FOR_WAKEUP ? ROLE_USER
                                                          : ROLE_UNKNOWN;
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
    } else if (thread->kind == WAITS_WHILE_RUNNING && waker) {
        thread->early_cause = (guint8)(cause_by_waker(waits, thread, waker) + 1);
    }
}

/* A capability whose events are lost may have led a collection. */
static inline Cause cause_of_being_ready(const Waits *waits)
{
    return G_UNLIKELY(waits->losses->lost_count) ? CAUSE_OTHER : CAUSE_RUNNABLE;
}

void waits_run(const Waits *waits, ThreadWaits *thread, const ForeignCall *call, guint64 now_ns)
{
    guint64 waited_ns = now_ns - thread->since_ns;
    thread->is_back_from_call = thread->kind == WAITS_FOR_CALL;
    if (G_LIKELY(thread->kind == WAITS_FOR_CAPABILITY)) {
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
    thread->kind = WAITS_WHILE_RUNNING;
    thread->early_cause = 0;
    thread->since_ns = now_ns;
}

void waits_interrupt(ThreadWaits *thread)
{
    thread->kind = WAITS_FOR_NOTHING;
}

void waits_finish(const Waits *waits, ThreadWaits *thread)
{
    POOL_FREE(waits->pool, thread->reading);
}

void waits_add_log_write(ThreadWaits *thread, guint64 written_ns)
{
    thread->call_ns = thread->reading && thread->reading->references ? 0 : thread->call_ns;
    add_wait(thread, CAUSE_EVENTLOG, written_ns, (PauseClocks){0});
}

void waits_split_call(Waits *waits, ThreadWaits *thread, const ForeignCall *call, guint64 waited_ns)
{
    waits->splits_calls = TRUE;
    if (!thread || !thread->is_back_from_call ||
        (thread->reading && thread->reading->references)) /* a START has seen the call */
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
    gboolean is_about_call = thread->is_back_from_call;
    thread->is_back_from_call = FALSE;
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
