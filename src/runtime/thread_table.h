/* Live threads by id. Ids count up, so the recent ones have a slot each at their low bits, which
 * goes on to remember that the thread has finished. Older ones move to a hash table. */
#pragma once

#include "base/idmap.h"

#define RECENT_THREADS 16384

typedef struct Thread Thread;

/* All zeros is empty. */
typedef struct {
    IdMap older;
    guint32 count;
    guint32 highest_tid;             /* so far */
    guint32 laps[RECENT_THREADS];    /* thread_lap() of the slot's thread, or 0 */
    Thread *threads[RECENT_THREADS]; /* NULL where the thread has finished */
} ThreadTable;

/* The last id of its round through the slots. */
static inline guint32 thread_lap(guint32 tid)
{
    return tid | (RECENT_THREADS - 1);
}

static inline Thread *thread_table_get(const ThreadTable *table, guint32 tid)
{
    if (G_LIKELY(table->laps[tid % RECENT_THREADS] == thread_lap(tid)))
        return table->threads[tid % RECENT_THREADS];
    return tid > table->highest_tid ? NULL : idmap_get(&table->older, tid);
}

/* Forgets a thread some time after it has finished. */
static inline gboolean thread_table_has_finished(const ThreadTable *table, guint32 tid)
{
    return table->laps[tid % RECENT_THREADS] == thread_lap(tid) &&
           !table->threads[tid % RECENT_THREADS];
}

void thread_table_add(ThreadTable *table, Pool *pool, guint32 tid, Thread *thread);
void thread_table_finish(ThreadTable *table, Pool *pool, guint32 tid);
/* visit may finish the thread that it is given. */
void thread_table_visit(const ThreadTable *table, GFunc visit, gpointer data);
void thread_table_clear(ThreadTable *table, Pool *pool);
