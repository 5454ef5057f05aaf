#include "waits.h"

#include "concurrent.h"
#include "counters.h"
#include "threads.h"

/* performGC looks like any foreign call, but a collection follows it closely. */
#define MAX_PERFORM_GC_DELAY_NS 100000000
/* The idle collection comes after at least one tick of the timer in which nothing ran. */
#define MIN_IDLE_NS 5000000

static inline PauseClocks clocks_in(const Phase *phase, guint64 time_ns)
{
    PauseClocks clocks = phase->before;
    if (G_UNLIKELY(phase->kind != PHASE_RUNNING))
        *(phase->kind == PHASE_SYNCING ? &clocks.sync_ns : &clocks.gc_ns) +=
            time_ns - phase->since_ns;
    return clocks;
}

static inline PauseClocks paused_since(const Pauses *pauses, PauseClocks then, guint64 now_ns)
{
    PauseClocks now = clocks_in(&pauses->phase, now_ns);
    return (PauseClocks){now.sync_ns - then.sync_ns, now.gc_ns - then.gc_ns};
}

/* STARTs take their reading of the waits only when those are about to change, and share it: most
 * windows end first. Returns NULL if no window is open to care. */
static inline Waits *waits_to_change(Analysis *analysis, Thread *thread)
{
    Open *open = newest_open(thread);
    if (open && !open->waits) {
        SharedWaits *shared = pool_take(&analysis->pool, sizeof(SharedWaits));
        shared->waits = thread->waits;
        shared->references = 0;
        for (; open && !open->waits; open = LINKED(open->in_thread.older, Open, in_thread)) {
            open->waits = shared;
            shared->references++;
        }
    }
    return thread->newest_open ? &thread->waits : NULL;
}

static inline void become_ready(Analysis *analysis, Thread *thread, guint64 now_ns)
{
    thread->state = THREAD_READY;
    thread->since_ns = now_ns;
    thread->paused = clocks_in(&analysis->pauses.phase, now_ns);
}

void waits_begin(Analysis *analysis, Thread *thread, Capability *capability, const Event *stop)
{
    static const struct {
        guint8 state;
        guint8 cause;
    } outcomes[] = {
        [STOP_HEAP_FULL] = {.state = THREAD_READY},
        [STOP_PREEMPTED] = {.state = THREAD_READY},
        [STOP_FINISHED] = {.state = THREAD_FINISHED},
        [STOP_FOREIGN] = {.state = THREAD_IN_FOREIGN_CALL},
        [STOP_MVAR] = {THREAD_BLOCKED, CAUSE_MVAR},
        [STOP_BLACKHOLE] = {THREAD_BLOCKED, CAUSE_BLACKHOLE},
        [STOP_IO] = {THREAD_BLOCKED, CAUSE_IO},
        [STOP_SLEEP] = {THREAD_BLOCKED, CAUSE_SLEEP},
        [STOP_STM] = {THREAD_BLOCKED, CAUSE_STM},
        [STOP_OTHER] = {THREAD_BLOCKED, CAUSE_OTHER},
    };
    capability->ran_out_of_heap = stop->detail == STOP_HEAP_FULL;
    become_ready(analysis, thread, stop->time_ns);
    thread->state = outcomes[stop->detail].state;
    thread->blocked_on = outcomes[stop->detail].cause;
    if (G_UNLIKELY(thread->role == ROLE_UNKNOWN))
        thread->role = thread->state == THREAD_IN_FOREIGN_CALL ? ROLE_UNKNOWN_CALLER
                       : thread->state == THREAD_BLOCKED       ? ROLE_USER
                                                               : ROLE_UNKNOWN;
    if (thread->role <= ROLE_USER)
        analysis->pauses.busy_ns = stop->time_ns;
    if (G_UNLIKELY(stop->detail == STOP_FOREIGN)) {
        thread->paused = (PauseClocks){0};
        if (thread->role <= ROLE_USER)
            analysis->pauses.last_caller = thread;
    }
}

/* What a wait for an MVar really was, going by who ended it. */
static Cause cause_by_waker(const Analysis *analysis, const Thread *thread, const Thread *waker)
{
    static const guint8 causes[] = {
        [ROLE_UNKNOWN] = CAUSE_OTHER, [ROLE_UNKNOWN_CALLER] = CAUSE_OTHER,
        [ROLE_USER] = CAUSE_MVAR,     [ROLE_TIMER_MANAGER] = CAUSE_SLEEP,
        [ROLE_IO_MANAGER] = CAUSE_IO, [ROLE_JOINT_MANAGER] = CAUSE_OTHER,
    };
    if (waker)
        return waker->role < ROLE_USER && waker->tracks ? CAUSE_MVAR : causes[waker->role];
    if (thread->early_cause)
        return thread->early_cause - 1U;
    return analysis->lost_capabilities ? CAUSE_OTHER : CAUSE_MVAR;
}

void waits_wake(Analysis *analysis, const Event *wakeup)
{
    Thread *thread = thread_find(analysis, wakeup->tid);
    const Thread *waker = analysis->capabilities[wakeup->stream].running;
    if (!thread || thread->state != THREAD_BLOCKED) {
        if (thread && waker && thread->state == THREAD_RUNNING)
            thread->early_cause = (guint8)(cause_by_waker(analysis, thread, waker) + 1);
        return;
    }
    Waits *waits = waits_to_change(analysis, thread);
    if (waits) {
        Cause cause = thread->blocked_on;
        waits->ns[cause == CAUSE_MVAR ? cause_by_waker(analysis, thread, waker) : cause] +=
            wakeup->time_ns - thread->since_ns;
    }
    become_ready(analysis, thread, wakeup->time_ns);
}

void waits_forget(Analysis *analysis, const Thread *thread)
{
    if (analysis->pauses.last_caller == thread)
        analysis->pauses.last_caller = NULL;
    if (analysis->pauses.gc_owner == thread)
        analysis->pauses.gc_owner = NULL;
}

static inline void add_wait(Waits *waits, Cause cause, guint64 waited_ns, PauseClocks paused)
{
    waits->ns[CAUSE_GC_SYNC] += paused.sync_ns;
    waits->ns[CAUSE_GC] += paused.gc_ns;
    waits->ns[cause] += waited_ns - paused.sync_ns - paused.gc_ns;
}

/* A capability whose events are lost may have led a collection. */
static inline Cause cause_of_being_ready(const Analysis *analysis)
{
    return G_UNLIKELY(analysis->lost_capabilities) ? CAUSE_OTHER : CAUSE_RUNNABLE;
}

void waits_end(Analysis *analysis, Thread *thread, guint64 now_ns)
{
    thread->early_cause = 0;
    thread->is_back_from_call = thread->state == THREAD_IN_FOREIGN_CALL;
    if (G_UNLIKELY(thread->is_back_from_call)) {
        waits_forget(analysis, thread);
        thread->call_ns = now_ns - thread->since_ns;
    }
    Waits *waits = waits_to_change(analysis, thread);
    if (!waits)
        return;

    guint64 waited_ns = now_ns - thread->since_ns;
    if (G_LIKELY(thread->state == THREAD_READY))
        add_wait(waits, cause_of_being_ready(analysis), waited_ns,
                 paused_since(&analysis->pauses, thread->paused, now_ns));
    else if (thread->state == THREAD_IN_FOREIGN_CALL)
        add_wait(waits, CAUSE_FOREIGN, waited_ns, thread->paused);
    else if (thread->blocked_on == CAUSE_MVAR && analysis->pauses.may_have_managers)
        waits->ns[CAUSE_OTHER] += waited_ns; /* an exception ended it, and hid what it was */
    else
        waits->ns[thread->blocked_on] += waited_ns;
}

void waits_split_call(Analysis *analysis, const Event *call_wait)
{
    const Pauses *pauses = &analysis->pauses;
    Thread *thread = analysis->capabilities[call_wait->stream].running;
    analysis->report->has_call_waits = TRUE;
    Waits *waits = thread && thread->is_back_from_call ? waits_to_change(analysis, thread) : NULL;
    guint64 waited_ns = waits ? MIN(call_wait->value, thread->call_ns) : 0;
    if (!waited_ns)
        return;
    guint64 from_ns = thread->since_ns - waited_ns;
    const Phase *phase = &pauses->phase;
    for (guint back = 1; phase->since_ns > from_ns && back <= REMEMBERED_PHASES; back++)
        phase = &pauses->earlier[(pauses->phase_count - back) % REMEMBERED_PHASES];
    if (phase->since_ns > from_ns || pauses->phase.since_ns > thread->since_ns)
        return;

    /* The collections that it was taken to have asked for are booked already. */
    PauseClocks paused = paused_since(pauses, clocks_in(phase, from_ns), thread->since_ns);
    guint64 booked_ns = thread->paused.sync_ns + thread->paused.gc_ns;
    if (booked_ns) {
        waited_ns = MIN(waited_ns - paused.sync_ns - paused.gc_ns, thread->call_ns - booked_ns);
        paused = (PauseClocks){0};
    }
    waits->ns[CAUSE_FOREIGN] -= waited_ns;
    add_wait(waits, cause_of_being_ready(analysis), waited_ns, paused);
    thread->call_ns = 0;
}

void waits_note_log_write(Analysis *analysis, const Event *event)
{
    Thread *thread = analysis->capabilities[event->stream].running;
    if (!thread || analysis->is_untimed)
        return;
    guint64 from_ns = MAX(event->value, thread->cpu_read_ns);
    guint64 written_ns = event->time_ns - from_ns;
    Waits *waits = waits_to_change(analysis, thread);
    if (waits)
        waits->ns[CAUSE_EVENTLOG] += written_ns;
    thread_read_clock(analysis, thread, from_ns);
    thread->cpu_read_ns = event->time_ns;
    thread->since_ns += written_ns;
    thread->call_ns = 0;
    counters_note_log_write(thread);
    concurrent_note_log_write(thread, written_ns);
}

static void begin_collection(Pauses *pauses, Capability *leader, guint64 now_ns)
{
    Thread *caller = pauses->last_caller;
    gboolean was_asked_for = !leader->ran_out_of_heap && caller &&
                             now_ns - caller->since_ns <= MAX_PERFORM_GC_DELAY_NS &&
                             now_ns - pauses->busy_ns < MIN_IDLE_NS;
    pauses->gc_leader = leader;
    pauses->is_collecting = FALSE;
    pauses->before_gc = clocks_in(&pauses->phase, now_ns);
    pauses->gc_owner = was_asked_for ? caller : NULL;
    leader->ran_out_of_heap = FALSE;
}

static void end_collection(Analysis *analysis, const Event *end)
{
    Pauses *pauses = &analysis->pauses;
    Report *report = analysis->report;
    guint64 start_ns = MIN(pauses->gc_leader->gc_start_ns, end->time_ns);
    PauseClocks paused = paused_since(pauses, pauses->before_gc, end->time_ns);
    report->gc_count++;
    report->gc_total_ns = add_totals(report->gc_total_ns, MAX(end->value, start_ns) - start_ns);
    report->gc_sync_ns += paused.sync_ns;
    if (pauses->gc_owner) {
        pauses->gc_owner->paused.sync_ns += paused.sync_ns;
        pauses->gc_owner->paused.gc_ns += paused.gc_ns;
    }
}

static void update_phase(Analysis *analysis, guint64 now_ns)
{
    Pauses *pauses = &analysis->pauses;
    const Observer *observer = &analysis->options->observer;
    PhaseKind kind = pauses->sync_depth      ? PHASE_COLLECTING
                     : !pauses->gc_leader    ? PHASE_RUNNING
                     : pauses->is_collecting ? PHASE_COLLECTING
                                             : PHASE_SYNCING;
    if (kind == pauses->phase.kind)
        return;
    if (pauses->phase.kind == PHASE_RUNNING)
        pauses->pause_start_ns = now_ns;
    if (kind == PHASE_RUNNING)
        pauses->busy_ns = now_ns;
    if (kind == PHASE_RUNNING && observer->gc_pause && !analysis->is_untimed)
        observer->gc_pause(observer->data, pauses->pause_start_ns, now_ns);
    pauses->earlier[pauses->phase_count++ % REMEMBERED_PHASES] = pauses->phase;
    pauses->phase = (Phase){kind, now_ns, clocks_in(&pauses->phase, now_ns)};
}

/* Helpers log a start and an end too, but the leader has asked for the collection before. */
void waits_note_pause(Analysis *analysis, const Event *event)
{
    Pauses *pauses = &analysis->pauses;
    Capability *capability = &analysis->capabilities[event->stream];
    switch (event->kind) {
    case EVENT_GC_REQUEST:
    case EVENT_GC_START:
        capability->gc_start_ns = event->kind == EVENT_GC_START ? event->value : event->time_ns;
        if (!pauses->gc_leader)
            begin_collection(pauses, capability, event->time_ns);
        pauses->is_collecting |= event->kind == EVENT_GC_START && pauses->gc_leader == capability;
        break;
    case EVENT_GC_LEADER:
        if (pauses->gc_leader)
            pauses->gc_leader = capability;
        break;
    case EVENT_SYNC_BEGIN:
        pauses->sync_depth++;
        break;
    case EVENT_SYNC_END:
        pauses->sync_depth -= pauses->sync_depth > 0;
        break;
    default:
        if (event->kind == EVENT_GC_END && pauses->gc_leader == capability)
            end_collection(analysis, event);
        if (pauses->gc_leader == capability)
            pauses->gc_leader = NULL;
        if (event->stream == PROCESS_STREAM)
            pauses->sync_depth = 0;
        break;
    }
    update_phase(analysis, event->time_ns);
}
