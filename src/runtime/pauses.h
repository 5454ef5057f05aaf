/*
 * Garbage collections: when they held all threads up, what they found allocated, and who asked.
 *
 * A pause has two phases: the collection waits for every thread to stop, and then it collects.
 */
#pragma once

#include "evstats/events.h"

/* How long threads have been held up. */
typedef struct {
    guint64 sync_ns;
    guint64 gc_ns;
} PauseClocks;

typedef enum {
    PHASE_RUNNING,
    PHASE_SYNCING,
    PHASE_COLLECTING,
} PhaseKind;

typedef struct {
    PhaseKind kind;
    guint64 since_ns;
    PauseClocks before;
} Phase;

/* A thread's latest safe foreign call, which may be performGC. */
typedef struct {
    PauseClocks asked_for;
} ForeignCall;

#define REMEMBERED_PHASES 64

/* All zeros is a log without collections. */
typedef struct {
    Phase phase;
    guint64 quiet_since_ns; /* when the last pause ended; G_MAXUINT64 during one */
    guint64 busy_ns;        /* when a thread of the program last stopped, or a pause ended */
    ForeignCall *last_call; /* of the program, while it lasts */
    guint64 last_call_ns;
    guint64 pause_start_ns; /* of the latest pause */

    guint64 gc_count, gc_total_ns, sync_total_ns;
    gboolean has_allocated;
    guint64 allocated_bytes;

    gboolean has_leader; /* a collection is under way, and the next fields are about it */
    guint leader;
    gboolean is_collecting;
    PauseClocks before_gc;
    ForeignCall *asker;

    guint nonmoving_syncs;
    guint64 phase_count;
    Phase earlier_phases[REMEMBERED_PHASES];
    struct {
        guint64 gc_start_ns;
        guint64 allocated_bytes;
    } capabilities[MAX_STREAMS];
    guint8 last_stops[MAX_STREAMS]; /* StopReason, until a collection has answered it */
} Pauses;

static inline PauseClocks phase_clocks(const Phase *phase, guint64 time_ns)
{
    if (G_LIKELY(phase->kind == PHASE_RUNNING))
        return phase->before;
    guint64 length_ns = time_ns - phase->since_ns;
    return (PauseClocks){phase->before.sync_ns + (phase->kind == PHASE_SYNCING ? length_ns : 0),
                         phase->before.gc_ns + (phase->kind == PHASE_SYNCING ? 0 : length_ns)};
}

static inline PauseClocks pauses_since(const Pauses *pauses, PauseClocks then, guint64 now_ns)
{
    PauseClocks now = phase_clocks(&pauses->phase, now_ns);
    return (PauseClocks){now.sync_ns - then.sync_ns, now.gc_ns - then.gc_ns};
}

/* The same for a stretch that is just over. FALSE if it is no longer remembered. */
gboolean pauses_between(const Pauses *pauses, guint64 from_ns, guint64 to_ns, PauseClocks *paused);

/* is_of_program: the thread is not known to be one of the runtime's managers. */
void pauses_note_stop(Pauses *pauses, const Event *stop, ForeignCall *call, gboolean is_of_program);
/* The call has returned, or its end is lost. */
void pauses_end_call(Pauses *pauses, const ForeignCall *call);

/* Takes the events of collections and nonmoving syncs, and EVENT_LOST. Returns whether a pause
 * has ended. */
gboolean pauses_note(Pauses *pauses, const Event *event);

/* Takes EVENT_HEAP_ALLOCATED, and gives the capability's bytes since its last one. FALSE if those
 * cannot be right. */
gboolean pauses_read_heap(Pauses *pauses, const Event *event, guint64 *bytes);
/* The capabilities' totals start from 0 again. */
void pauses_end_run(Pauses *pauses);
