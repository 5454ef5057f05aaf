#include "thread_table.h"

void thread_table_add(ThreadTable *table, Pool *pool, guint32 tid, Thread *thread)
{
    RecentThread *slot = &table->recent[tid % RECENT_THREADS];
    if (G_UNLIKELY(slot->thread))
        idmap_set(&table->older, pool, slot->tid, slot->thread);
    *slot = (RecentThread){thread, tid, FALSE};
    table->highest_tid = MAX(table->highest_tid, tid);
    table->count++;
}

void thread_table_finish(ThreadTable *table, Pool *pool, guint32 tid)
{
    RecentThread *slot = &table->recent[tid % RECENT_THREADS];
    if (G_UNLIKELY(slot->tid != tid))
        idmap_set(&table->older, pool, tid, NULL);
    if (slot->tid == tid || !slot->thread)
        *slot = (RecentThread){NULL, tid, TRUE};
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
        if (table->recent[place].thread)
            visit(table->recent[place].thread, data);
}

void thread_table_clear(ThreadTable *table, Pool *pool)
{
    idmap_clear(&table->older, pool);
    memset(table->recent, 0, used_slots(table) * sizeof(RecentThread));
    table->count = table->highest_tid = 0;
}
