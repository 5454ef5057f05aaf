#include "row_table.h"

void row_table_enter(RowTable *table, LiveRow *live, const ThreadTag *thread)
{
    row_init(&live->row, thread);
    live->table = table;
    live->followed = thread;
    chain_push(&table->live, &live->link);
}

LiveRow *row_table_open(RowTable *table, const RowPolicy *policy, const ThreadTag *thread)
{
    LiveRow *live = POOL_NEW0(policy->pool, LiveRow);
    row_table_enter(table, live, thread);
    live->references = 1;
    return live;
}

void live_row_settle(LiveRow *live, const RowPolicy *policy)
{
    if (live->followed)
        row_set_label(&live->row, policy->pool, live->followed->label);
    live->followed = NULL;
}

static inline gboolean is_shown(const Row *row, const ThreadTag *thread, const RowPolicy *policy)
{
    return row->count &&
           (G_LIKELY(!policy->thread_globs) || thread_tag_matches(thread, policy->thread_globs));
}

G_GNUC_NO_INLINE static void offer_row(LiveRow *live, const RowPolicy *policy)
{
    live_row_settle(live, policy);
    if (is_shown(&live->row, &live->row.thread, policy))
        row_set_offer(&live->table->finished, &live->row, policy);
    else
        row_release(&live->row, policy->pool);
}

void live_row_finish(LiveRow *live, const RowPolicy *policy)
{
    if (G_UNLIKELY(!live->table))
        return;
    chain_remove(&live->table->live, &live->link);
    if (!live->row.count || policy->thread_globs ||
        !row_set_fold_if_cheap(&live->table->finished, &live->row, policy->pool))
        offer_row(live, policy);
}

G_GNUC_NO_INLINE LiveRow *live_row_move(LiveRow *live, const RowPolicy *policy)
{
    live_row_settle(live, policy);
    RowTable *table = g_steal_pointer(&live->table);
    LiveRow *moved = pool_take(policy->pool, sizeof(LiveRow));
    *moved = (LiveRow){.row = live->row, .table = table, .references = 1};
    chain_remove(&table->live, &live->link);
    chain_push(&table->live, &moved->link);
    return moved;
}

void live_row_unref(LiveRow *live, const RowPolicy *policy)
{
    if (--live->references > 0)
        return;
    const RowSet *finished = &live->table->finished;
    gboolean is_first = !finished->kept;
    live_row_finish(live, policy);
    /* A thread with very many windows leaves a first row in each. Given back at that size, the
     * memory serves for the next of them, which saves an eighth of all that a name takes. */
    if (G_UNLIKELY(is_first) && finished->kept && !pool_has_spare(policy->pool, sizeof(Row)))
        pool_give(policy->pool, live, sizeof(Row));
    else
        POOL_FREE(policy->pool, live);
}

void live_row_leave(LiveRow *live, const RowPolicy *policy)
{
    if (G_UNLIKELY(live->references > 1))
        live_row_settle(live, policy);
    live_row_unref(live, policy);
}

void row_table_take(RowTable *table, RowSet *rows, const RowPolicy *policy)
{
    row_set_drain(rows, &table->finished, policy);
}

void row_table_restart(RowTable *table, const RowPolicy *policy)
{
    row_set_drain(&table->finished, NULL, policy);
    for (Link *link = table->live; link; link = link->older)
        row_restart(&LINKED(link, LiveRow, link)->row, policy->pool);
}

static void add_cost(TableCost *cost, const Row *row)
{
    if (!row)
        return;
    cost->count += row->count;
    cost->wall_ns += row_total_ns(row, METRIC_WALL);
    cost->cpu_ns += row_total_ns(row, METRIC_CPU);
}

TableCost row_table_cost(const RowTable *table)
{
    TableCost cost = {0};
    for (guint32 i = 0; i < table->finished.count; i++)
        add_cost(&cost, table->finished.kept[i].row);
    add_cost(&cost, table->finished.folded);
    add_cost(&cost, table->finished.threadless);
    for (const Link *link = table->live; link; link = link->older)
        add_cost(&cost, &LINKED(link, LiveRow, link)->row);
    return cost;
}

static void add_moments(Moments *sum, const Row *row, guint tally)
{
    Moments moments = row ? row_moments(row, tally) : (Moments){0};
    moments_merge(sum, &moments);
}

Moments row_table_moments(const RowTable *table, guint tally)
{
    Moments sum = {0};
    for (guint32 i = 0; i < table->finished.count; i++)
        add_moments(&sum, table->finished.kept[i].row, tally);
    add_moments(&sum, table->finished.folded, tally);
    add_moments(&sum, table->finished.threadless, tally);
    for (const Link *link = table->live; link; link = link->older)
        add_moments(&sum, &LINKED(link, LiveRow, link)->row, tally);
    return sum;
}

/* Copies borrow their labels, and own nothing. */
static void list_live_rows(const RowTable *table, const RowPolicy *policy, RankedRows *ranked)
{
    for (const Link *link = table->live; link; link = link->older) {
        const LiveRow *live = LINKED(link, LiveRow, link);
        const ThreadTag *thread = live->followed ? live->followed : &live->row.thread;
        if (!is_shown(&live->row, thread, policy))
            continue;
        if (!live->row.thread_count) {
            row_merge(&ranked->total.row, &live->row, NULL);
            continue;
        }
        Row *copy = g_memdup2(&live->row, sizeof(Row));
        copy->thread = *thread;
        g_ptr_array_add(ranked->copies, copy);
        g_ptr_array_add(ranked->rows, copy);
    }
}

static int by_label(gconstpointer a, gconstpointer b)
{
    return g_strcmp0(label_text((*(const Row *const *)a)->thread.label),
                     label_text((*(const Row *const *)b)->thread.label));
}

static void merge_same_labels(RankedRows *ranked)
{
    gpointer *rows = ranked->rows->pdata;
    guint count = 0;
    g_ptr_array_sort(ranked->rows, by_label);
    for (guint first = 0, end; first < ranked->rows->len; first = end) {
        for (end = first + 1; end < ranked->rows->len && !by_label(&rows[first], &rows[end]);)
            end++;
        RowSum *sum = g_new(RowSum, 1);
        row_sum_init(sum);
        sum->row.thread = ((const Row *)rows[first])->thread;
        for (guint i = first; i < end; i++)
            row_merge(&sum->row, rows[i], NULL);
        g_ptr_array_add(ranked->copies, sum);
        rows[count++] = &sum->row;
    }
    g_ptr_array_set_size(ranked->rows, (int)count);
}

static int by_falling_cost(gconstpointer a, gconstpointer b)
{
    const Row *first = *(const Row *const *)a;
    const Row *second = *(const Row *const *)b;
    return row_is_cheaper(first, second) - row_is_cheaper(second, first);
}

void row_table_rank(const RowTable *table, const RowPolicy *policy, RankedRows *ranked)
{
    const RowSet *finished = &table->finished;
    GPtrArray *rows = ranked->rows = g_ptr_array_sized_new(finished->count + 1);
    ranked->copies = g_ptr_array_new_with_free_func(g_free);
    row_sum_init(&ranked->total);
    for (guint32 i = 0; i < finished->count; i++)
        g_ptr_array_add(rows, finished->kept[i].row);
    list_live_rows(table, policy, ranked);
    if (policy->by_label && rows->len > finished->count)
        merge_same_labels(ranked);
    g_ptr_array_sort(rows, by_falling_cost);

    ranked->has_folded = finished->folded || (policy->max_rows && rows->len > policy->max_rows);
    if (ranked->has_folded) {
        row_sum_init(&ranked->folded);
        if (finished->folded)
            row_merge(&ranked->folded.row, finished->folded, NULL);
        while (rows->len > policy->max_rows)
            row_merge(&ranked->folded.row, g_ptr_array_remove_index(rows, rows->len - 1), NULL);
        g_ptr_array_add(rows, &ranked->folded.row);
    }
    for (guint i = 0; i < rows->len; i++)
        row_merge(&ranked->total.row, rows->pdata[i], NULL);
    if (finished->threadless)
        row_merge(&ranked->total.row, finished->threadless, NULL);
}

void ranked_rows_clear(RankedRows *ranked)
{
    g_ptr_array_unref(ranked->rows);
    g_ptr_array_unref(ranked->copies);
}
