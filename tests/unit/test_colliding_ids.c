/* Threads whose ids share a slot, or a cluster of the hash table, must stay apart. */
#include "runtime/thread_table.h"

static void count_thread(G_GNUC_UNUSED gpointer thread, gpointer count)
{
    ++*(guint *)count;
}

static void test_against_a_plain_table(void)
{
    static ThreadTable table;
    static char threads[40][30];
    gboolean is_live[40][30] = {{FALSE}};
    guint live_count = 0;
    Pool pool = {0};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int step = 0; step < 200000; step++) {
        guint32 lap = (guint32)g_rand_int_range(random, 0, 40);
        guint32 slot = (guint32)g_rand_int_range(random, 0, 30);
        guint32 tid = lap * RECENT_THREADS + slot;
        Thread *thread = (Thread *)&threads[lap][slot];
        g_assert_true(thread_table_get(&table, tid) == (is_live[lap][slot] ? thread : NULL));
        if (is_live[lap][slot])
            thread_table_finish(&table, &pool, tid);
        else
            thread_table_add(&table, &pool, tid, thread);
        is_live[lap][slot] = !is_live[lap][slot];
        live_count = is_live[lap][slot] ? live_count + 1 : live_count - 1;
    }
    guint visited = 0;
    thread_table_visit(&table, count_thread, &visited);
    g_assert_cmpuint(visited, ==, live_count);
    pool_clear(&pool);
}

static void test_an_empty_slot_is_no_finished_thread(void)
{
    static const guint32 tids[] = {0, RECENT_THREADS - 1, G_MAXUINT32 - RECENT_THREADS + 1,
                                   G_MAXUINT32};
    static ThreadTable table;
    static char thread;
    Pool pool = {0};
    for (gsize i = 0; i < G_N_ELEMENTS(tids); i++) {
        g_assert_false(thread_table_has_finished(&table, tids[i]));
        thread_table_add(&table, &pool, tids[i], (Thread *)&thread);
        g_assert_false(thread_table_has_finished(&table, tids[i]));
        thread_table_finish(&table, &pool, tids[i]);
        g_assert_true(thread_table_has_finished(&table, tids[i]));
        thread_table_clear(&table, &pool);
    }
    pool_clear(&pool);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/thread-table/against-a-plain-table", test_against_a_plain_table);
    g_test_add_func("/thread-table/an-empty-slot-is-no-finished-thread",
                    test_an_empty_slot_is_no_finished_thread);
    return g_test_run();
}
