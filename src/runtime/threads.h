/*
 * Which threads are alive, which of them runs on each capability, and what they are called.
 *
 * A thread's home is the capability on which it last ran, or to which it last moved. If it turns up
 * elsewhere, or its home's events were lost meanwhile, there is a gap in what is known of it.
 */
#pragma once

#include "labels.h"
#include "losses.h"
#include "thread_table.h"

#define MAX_LIVE_THREADS 4000000
#define NO_HOME G_MAXUINT16

typedef enum {
    THREAD_UNSEEN, /* it has not run yet, or its last slice had no end */
    THREAD_RUNNING,
    THREAD_STOPPED,
} ThreadState;

struct Thread {
    ThreadTag tag;
    guint32 home_changes; /* Losses.changes of its home, when it came there */
    guint16 home;
    guint8 state;       /* ThreadState */
    bool is_seen_whole; /* created within the log, and without a gap since */
};

/* All zeros is empty. */
typedef struct {
    gboolean is_scheduled; /* the log tells which thread runs */
    gboolean has_migrations;
    gboolean are_unordered;   /* threads moved, in a log that cannot put their events in order */
    guint stream_limit;       /* no thread has run on this stream or a later one */
    guint64 unexplained_gaps; /* that cost samples, in a log that seemed whole */
    Thread *running[MAX_STREAMS];
    Label *last_labels[MAX_STREAMS];
    ThreadTable table;
} Threads;

static inline Thread *threads_find(const Threads *threads, guint32 tid)
{
    return thread_table_get(&threads->table, tid);
}

/* `thread` is all zeros, and the caller's to free once it has been removed. */
void threads_add(Threads *threads, Pool *pool, Thread *thread, guint32 tid);
void threads_remove(Threads *threads, Pool *pool, Thread *thread);
/* Forgets the ids of a run that is over, and whose threads have been removed. */
void threads_end_run(Threads *threads, Pool *pool);

/* Takes EVENT_SEGMENT. */
void threads_read_header(Threads *threads, const Event *segment);

/* Takes EVENT_LABEL or EVENT_SAME_LABEL; `thread` may be NULL. */
void threads_label(Threads *threads, Pool *pool, Thread *thread, const Event *event,
                   const char *batch_text, const LabelRules *rules);

/* Whether a RUN or MIGRATE on this stream follows from what the log has shown. */
static inline gboolean thread_is_expected(const Thread *thread, const Losses *losses, guint stream)
{
    return thread->home == stream && thread->home_changes == losses->changes[stream] &&
           thread->state != THREAD_RUNNING;
}

/* For a thread that was not expected where it turned up. */
gboolean threads_has_gap(const Threads *threads, const Thread *thread, const Losses *losses);
/* costs_samples: it has open STARTs, and nothing else in the log says why they must go. */
void threads_note_gap(Threads *threads, Thread *thread, gboolean costs_samples);

void thread_set_home(Thread *thread, const Losses *losses, guint stream);
void thread_note_birth(Thread *thread, const Losses *losses, guint stream);
void threads_migrate(Threads *threads, Thread *thread, const Losses *losses, guint stream);

/* `stream` is the thread's home, and no other may be running there. */
void threads_run(Threads *threads, Thread *thread, guint stream);
/* The same, for a log in which only messages say who runs. */
void threads_assume_running(Threads *threads, Thread *thread, const Losses *losses, guint stream);
/* `state` is THREAD_STOPPED at a STOP, and else THREAD_UNSEEN. */
void threads_take_off(Threads *threads, Thread *thread, ThreadState state);
