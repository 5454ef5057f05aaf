#include "waits.h"

#include "threads.h"

/* performGC looks like any foreign call, but a collection follows it closely. */
#define MAX_PERFORM_GC_DELAY_NS 100000000

static inline guint64 paused_ns(const Pauses *pauses, guint64 now_ns)
{
    return G_UNLIKELY(pauses->is_paused) ? pauses->total_ns + now_ns - pauses->since_ns
                                         : pauses->total_ns;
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
    thread->paused_mark_ns = paused_ns(&analysis->pauses, now_ns);
}

static Role role_of(const Thread *thread)
{
    return thread && thread->row.label ? thread->row.label->role : ROLE_USER;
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
    if (G_UNLIKELY(stop->detail == STOP_FOREIGN)) {
        thread->paused_mark_ns = 0;
        if (role_of(thread) == ROLE_USER)
            analysis->pauses.last_caller = thread;
    }
}

void waits_wake(Analysis *analysis, const Event *wakeup)
{
    Thread *thread = thread_find(analysis, wakeup->tid);
    if (!thread || thread->state != THREAD_BLOCKED)
        return;
    Waits *waits = waits_to_change(analysis, thread);
    if (waits) {
        Role waker = role_of(analysis->capabilities[wakeup->stream].running);
        Cause cause = thread->blocked_on;
        if (G_UNLIKELY(waker != ROLE_USER) && cause == CAUSE_MVAR)
            cause = waker == ROLE_TIMER_MANAGER ? CAUSE_SLEEP : CAUSE_IO;
        waits->ns[cause] += wakeup->time_ns - thread->since_ns;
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

void waits_end(Analysis *analysis, Thread *thread, guint64 now_ns)
{
    if (G_UNLIKELY(thread->state == THREAD_IN_FOREIGN_CALL))
        waits_forget(analysis, thread);
    Waits *waits = waits_to_change(analysis, thread);
    if (!waits)
        return;

    guint64 waited_ns = now_ns - thread->since_ns;
    guint64 gc_ns = 0;
    Cause cause = thread->blocked_on;
    if (G_LIKELY(thread->state == THREAD_READY)) {
        gc_ns = paused_ns(&analysis->pauses, now_ns) - thread->paused_mark_ns;
        /* A capability whose events are lost may have led a collection. */
        cause = G_UNLIKELY(analysis->lost_capabilities) ? CAUSE_OTHER : CAUSE_RUNNABLE;
    } else if (thread->state == THREAD_IN_FOREIGN_CALL) {
        gc_ns = thread->paused_mark_ns;
        cause = CAUSE_FOREIGN;
    }
    waits->ns[CAUSE_GC] += gc_ns;
    waits->ns[cause] += waited_ns - gc_ns;
}

void waits_note_log_write(Analysis *analysis, const Event *event)
{
    Thread *thread = analysis->capabilities[event->stream].running;
    Waits *waits = thread ? waits_to_change(analysis, thread) : NULL;
    if (waits)
        waits->ns[CAUSE_EVENTLOG] += event->time_ns - MAX(event->value, thread->cpu_read_ns);
}

static void begin_collection(Pauses *pauses, Capability *leader, guint64 now_ns)
{
    Thread *caller = pauses->last_caller;
    gboolean was_asked_for =
        !leader->ran_out_of_heap && caller && now_ns - caller->since_ns <= MAX_PERFORM_GC_DELAY_NS;
    pauses->gc_leader = leader;
    pauses->gc_since_ns = now_ns;
    pauses->gc_owner = was_asked_for ? caller : NULL;
    leader->ran_out_of_heap = FALSE;
}

static void end_collection(Analysis *analysis, const Event *end)
{
    Pauses *pauses = &analysis->pauses;
    Report *report = analysis->report;
    guint64 start_ns = MIN(pauses->gc_leader->gc_start_ns, end->time_ns);
    report->gc_count++;
    report->gc_total_ns = add_totals(report->gc_total_ns, MAX(end->value, start_ns) - start_ns);
    if (pauses->gc_owner)
        pauses->gc_owner->paused_mark_ns += end->time_ns - pauses->gc_since_ns;
}

static void update_pause_clock(Analysis *analysis, guint64 now_ns)
{
    Pauses *pauses = &analysis->pauses;
    const Observer *observer = &analysis->options->observer;
    gboolean is_paused = pauses->gc_leader || pauses->sync_depth;
    if (is_paused == pauses->is_paused)
        return;
    if (!is_paused && observer->gc_pause && !analysis->is_untimed)
        observer->gc_pause(observer->data, pauses->since_ns, now_ns);
    pauses->total_ns = paused_ns(pauses, now_ns);
    pauses->since_ns = now_ns;
    pauses->is_paused = is_paused;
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
    update_pause_clock(analysis, event->time_ns);
}
