#include "pauses.h"

#include "stats/moments.h"

/* performGC looks like any foreign call, but a collection follows it closely. */
#define MAX_PERFORM_GC_DELAY_NS 100000000
/* The idle collection comes after at least one tick of the timer in which nothing ran. */
#define MIN_IDLE_NS 5000000
/* More than this between two collections is damage, and would overflow the sums. */
#define MAX_INTERVAL_BYTES (G_GUINT64_CONSTANT(1) << 44)

gboolean pauses_between(const Pauses *pauses, guint64 from_ns, guint64 to_ns, PauseClocks *paused)
{
    const Phase *phase = &pauses->phase;
    for (guint back = 1; phase->since_ns > from_ns && back <= REMEMBERED_PHASES; back++)
        phase = &pauses->earlier_phases[(pauses->phase_count - back) % REMEMBERED_PHASES];
    *paused = pauses_since(pauses, phase_clocks(phase, from_ns), to_ns);
    return phase->since_ns <= from_ns && pauses->phase.since_ns <= to_ns;
}

void pauses_note_stop(Pauses *pauses, const Event *stop, ForeignCall *call, gboolean is_of_program)
{
    pauses->last_stops[stop->stream] = stop->detail;
    if (is_of_program)
        pauses->busy_ns = stop->time_ns;
    if (G_LIKELY(stop->detail != STOP_FOREIGN))
        return;
    *call = (ForeignCall){0};
    if (is_of_program) {
        pauses->last_call = call;
        pauses->last_call_ns = stop->time_ns;
    }
}

void pauses_end_call(Pauses *pauses, const ForeignCall *call)
{
    if (pauses->last_call == call)
        pauses->last_call = NULL;
    if (pauses->asker == call)
        pauses->asker = NULL;
}

static void begin_collection(Pauses *pauses, guint leader, guint64 now_ns)
{
    gboolean was_asked_for = pauses->last_stops[leader] != STOP_HEAP_FULL &&
                             now_ns - pauses->last_call_ns <= MAX_PERFORM_GC_DELAY_NS &&
                             now_ns - pauses->busy_ns < MIN_IDLE_NS;
    pauses->has_leader = TRUE;
    pauses->leader = leader;
    pauses->is_collecting = FALSE;
    pauses->before_gc = phase_clocks(&pauses->phase, now_ns);
    pauses->asker = was_asked_for ? pauses->last_call : NULL;
    pauses->last_stops[leader] = STOP_PREEMPTED;
}

static void end_collection(Pauses *pauses, const Event *end)
{
    guint64 start_ns = MIN(pauses->capabilities[pauses->leader].gc_start_ns, end->time_ns);
    PauseClocks paused = pauses_since(pauses, pauses->before_gc, end->time_ns);
    pauses->gc_count++;
    pauses->gc_total_ns = add_totals(pauses->gc_total_ns, MAX(end->value, start_ns) - start_ns);
    pauses->sync_total_ns += paused.sync_ns;
    if (pauses->asker) {
        pauses->asker->asked_for.sync_ns += paused.sync_ns;
        pauses->asker->asked_for.gc_ns += paused.gc_ns;
    }
}

static gboolean update_phase(Pauses *pauses, guint64 now_ns)
{
    PhaseKind kind = pauses->nonmoving_syncs ? PHASE_COLLECTING
                     : !pauses->has_leader   ? PHASE_RUNNING
                     : pauses->is_collecting ? PHASE_COLLECTING
                                             : PHASE_SYNCING;
    if (kind == pauses->phase.kind)
        return FALSE;
    if (pauses->phase.kind == PHASE_RUNNING)
        pauses->pause_start_ns = now_ns;
    if (kind == PHASE_RUNNING)
        pauses->busy_ns = now_ns;
    pauses->quiet_since_ns = kind == PHASE_RUNNING ? now_ns : G_MAXUINT64;
    pauses->earlier_phases[pauses->phase_count++ % REMEMBERED_PHASES] = pauses->phase;
    pauses->phase = (Phase){kind, now_ns, phase_clocks(&pauses->phase, now_ns)};
    return kind == PHASE_RUNNING;
}

/* Helpers log a start and an end too, but the leader has asked for the collection before. */
gboolean pauses_note(Pauses *pauses, const Event *event)
{
    guint stream = event->stream;
    switch (event->kind) {
    case EVENT_GC_REQUEST:
    case EVENT_GC_START:
        pauses->capabilities[stream].gc_start_ns =
            event->kind == EVENT_GC_START ? event->value : event->time_ns;
        if (!pauses->has_leader)
            begin_collection(pauses, stream, event->time_ns);
        pauses->is_collecting |= event->kind == EVENT_GC_START && pauses->leader == stream;
        break;
    case EVENT_GC_LEADER:
        pauses->leader = stream;
        break;
    case EVENT_SYNC_BEGIN:
        pauses->nonmoving_syncs++;
        break;
    case EVENT_SYNC_END:
        pauses->nonmoving_syncs -= pauses->nonmoving_syncs > 0;
        break;
    default:
        if (event->kind == EVENT_GC_END && pauses->has_leader && pauses->leader == stream)
            end_collection(pauses, event);
        pauses->has_leader &= pauses->leader != stream;
        if (stream == PROCESS_STREAM)
            pauses->nonmoving_syncs = 0;
        break;
    }
    return update_phase(pauses, event->time_ns);
}

gboolean pauses_read_heap(Pauses *pauses, const Event *event, guint64 *bytes)
{
    *bytes = event->value - pauses->capabilities[event->stream].allocated_bytes;
    if (*bytes > MAX_INTERVAL_BYTES)
        return FALSE;
    pauses->capabilities[event->stream].allocated_bytes = event->value;
    pauses->allocated_bytes = add_totals(pauses->allocated_bytes, *bytes);
    pauses->has_allocated = TRUE;
    return TRUE;
}

void pauses_end_run(Pauses *pauses)
{
    for (guint stream = 0; stream < MAX_STREAMS; stream++)
        pauses->capabilities[stream].allocated_bytes = 0;
}
