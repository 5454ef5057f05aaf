/*
 * The STARTs that await their ENDs, and which of them an END closes, by the rules of
 * docs/windows.md. All memory but that of the ids is the caller's, and starts as zeros.
 */
#pragma once

#include "base/chain.h"
#include "base/idmap.h"
#include "runtime/threads.h"

#include <stdbool.h>

#define MAX_OPEN_WINDOWS 16000000

typedef struct OpenStart OpenStart;

/* A thread's. */
typedef struct {
    Link *newest;
} ThreadStarts;

/* A window's. */
typedef struct {
    Queue handoff_candidates;
    guint64 last_contested_ordinal; /* STARTs up to it were open at a handoff with a choice */
    guint64 unclosed, unopened;
    gboolean has_guesses_across_threads;
} WindowStarts;

/* One thread's, of one window. */
typedef struct {
    ThreadStarts *thread; /* NULL once it has finished */
    WindowStarts *window;
    Link *newest;
    guint32 window_id;
    guint32 open_count;
    bool has_started, has_ended;
    bool began_with_end; /* and no other END has lacked its START */
} OwnStarts;

typedef struct {
    guint64 value;
    OpenStart *start;
    Link same_id;
} StartId;

struct OpenStart {
    Link in_thread; /* or, once that has finished, among the orphans */
    Link in_own;
    Link for_handoff; /* while its thread has never ended this window */
    OwnStarts *own;
    StartId *id;     /* or NULL */
    guint64 ordinal; /* among the log's STARTs, from 1 */
    guint64 start_ns;
    bool is_span;
    bool is_guessed; /* its END could as well be another START's */
};

typedef struct {
    Pool *pool;
    guint64 start_count;
    guint64 open_count;
    IdMap by_id;
    Queue orphans; /* of finished threads: another thread may still end them */
    guint orphan_count;
    guint64 unopened_spans;
    gboolean expects_handoffs; /* until then, no window has candidates for one */
} Pairing;

static inline OpenStart *newest_start(const ThreadStarts *thread)
{
    return LINKED(thread->newest, OpenStart, in_thread);
}

/* On the same thread. */
static inline OpenStart *older_start(const OpenStart *start)
{
    return LINKED(start->in_thread.older, OpenStart, in_thread);
}

/* Likewise, while that thread lives. */
static inline OpenStart *newer_start(const OpenStart *start)
{
    return LINKED(chain_newer(start->own->thread->newest, &start->in_thread), OpenStart, in_thread);
}

void pairing_init_own(OwnStarts *own, ThreadStarts *thread, WindowStarts *window,
                      guint32 window_id);
void pairing_open(Pairing *pairing, ThreadStarts *thread, OwnStarts *own, OpenStart *start,
                  const Event *marker);

/* For a START without an id that its END follows at once. If that is sure to close it, and no START
 * of its name is open around it, sets `start` up without linking it anywhere; then nothing needs to
 * be removed afterwards. */
static inline gboolean pairing_open_briefly(Pairing *pairing, OwnStarts *own, OpenStart *start,
                                            guint64 start_ns)
{
    if (G_UNLIKELY(!own->has_ended || !own->has_started || own->newest))
        return FALSE;
    start->own = own;
    start->ordinal = ++pairing->start_count;
    start->start_ns = start_ns;
    return TRUE;
}

void pairing_note_first_end(const Pairing *pairing, OwnStarts *own);

/* Most ENDs are for the newest START of their thread. Returns that, or NULL for pairing_find(). */
static inline OpenStart *pairing_find_newest(const Pairing *pairing, const ThreadStarts *writer,
                                             const Event *end)
{
    OpenStart *start = newest_start(writer);
    if (G_UNLIKELY(!start || start->own->window_id != end->name || end->detail & MARKER_HAS_ID))
        return NULL;
    if (!start->own->has_ended)
        pairing_note_first_end(pairing, start->own);
    return start;
}

/* Most logs have no handoff, and listing the candidates for one costs a short-lived thread a
 * twentieth of its time. So that begins when this is TRUE of an END, before pairing_find(). */
static inline gboolean pairing_is_first_handoff(const Pairing *pairing, const OwnStarts *own,
                                                const Event *end)
{
    return !pairing->expects_handoffs && own && !own->has_started && !(end->detail & MARKER_HAS_ID);
}

/* `threads` has the ThreadStarts of all that live. */
void pairing_expect_handoffs(Pairing *pairing, const GPtrArray *threads);

/* The START that this END closes; if there is none, counts the END as unopened. `own` is the
 * writer's, or NULL for a span. `thread` is NULL if the log has no threads. */
OpenStart *pairing_find(Pairing *pairing, const ThreadStarts *writer, OwnStarts *own,
                        const Thread *thread, const Losses *losses, const Event *end);

/* The START that the same END would have closed, had this one not been there; or NULL. */
static inline OpenStart *pairing_namesake_around(const OpenStart *start)
{
    OpenStart *outer = LINKED(start->in_own.older, OpenStart, in_own);
    if (G_LIKELY(!outer) || !outer->id != !start->id)
        return NULL;
    return start->id && outer->id->value != start->id->value ? NULL : outer;
}

/* `thread` is the START's, or NULL if that has finished. is_closed: it gave a sample; else it is
 * counted as unclosed. */
void pairing_remove(Pairing *pairing, ThreadStarts *thread, OpenStart *start, gboolean is_closed);

/* Counts a marker whose writer cannot be told. `window` is NULL for a span's END. */
void pairing_reject(Pairing *pairing, WindowStarts *window, const Event *marker);

/* These forget the markers so far that gave no sample. */
static inline void pairing_restart(Pairing *pairing)
{
    pairing->unopened_spans = 0;
}

static inline void pairing_restart_window(WindowStarts *window)
{
    window->unclosed = window->unopened = 0;
}

/* When a thread finishes, each of its STARTs is removed or, if it can be, made an orphan, from the
 * oldest on. Then each of its OwnStarts is detached. */
gboolean pairing_can_be_orphan(const OpenStart *start);
void pairing_make_orphan(Pairing *pairing, OpenStart *start);
void pairing_detach(OwnStarts *own);
