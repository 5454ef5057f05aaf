#include "thread_table.h"

void thread_table_add(ThreadTable *table, Pool *pool, guint32 tid, Thread *thread)
{
    guint32 slot = tid % RECENT_THREADS;
    if (G_UNLIKELY(table->threads[slot]))
        idmap_set(&table->older, pool, table->laps[slot] - (RECENT_THREADS - 1) + slot,
                  table->threads[slot]);
    table->laps[slot] = thread_lap(tid);
    table->threads[slot] = thread;
    table->highest_tid = MAX(table->highest_tid, tid);
    table->count++;
}

void thread_table_finish(ThreadTable *table, Pool *pool, guint32 tid)
{
    guint32 slot = tid % RECENT_THREADS;
    if (G_LIKELY(table->laps[slot] == thread_lap(tid))) {
        table->threads[slot] = NULL;
    } else {
        idmap_set(&table->older, pool, tid, NULL);
        if (!table->threads[slot])
            table->laps[slot] = thread_lap(tid);
    }
    table->count--;
}

static guint32 used_slots(const ThreadTable *table)
{
    return MIN(table->highest_tid, RECENT_THREADS - 1) + 1;
}

void thread_table_visit(const ThreadTable *table, GFunc visit, gpointer data)
{
    g_autoptr(GPtrArray) older = g_ptr_array_new(); /* a removal moves others in the map */
    for (guint32 place = 0; place < table->older.capacity; place++)
        if (table->older.slots[place].value)
            g_ptr_array_add(older, table->older.slots[place].value);
    g_ptr_array_foreach(older, visit, data);
    for (guint32 place = 0; place < used_slots(table); place++)
        if (table->threads[place])
            visit(table->threads[place], data);
}

void thread_table_clear(ThreadTable *table, Pool *pool)
{
    idmap_clear(&table->older, pool);
    memset(table->laps, 0, used_slots(table) * sizeof(guint32));
    memset(table->threads, 0, used_slots(table) * sizeof(Thread *));
    table->count = table->highest_tid = 0;
}
