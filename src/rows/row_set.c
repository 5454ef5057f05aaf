#include "row_set.h"

#include "evstats/error.h"

#define MAX_LABELS 100000

static inline gboolean is_cheaper(const KeptRow *a, const KeptRow *b)
{
    return G_LIKELY(a->cpu_ns != b->cpu_ns) ? a->cpu_ns < b->cpu_ns
                                            : row_is_cheaper(a->row, b->row);
}

static void sift_down(RowSet *set, guint32 place)
{
    KeptRow *heap = set->kept;
    KeptRow moved = heap[place];
    for (guint32 child; (child = 2 * place + 1) < set->count; place = child) {
        child += child + 1 < set->count && is_cheaper(&heap[child + 1], &heap[child]);
        if (!is_cheaper(&heap[child], &moved))
            break;
        heap[place] = heap[child];
    }
    heap[place] = moved;
}

static KeptRow copy_row(Row *to, const Row *row)
{
    *to = *row;
    return (KeptRow){to, row_total_ns(row, METRIC_CPU)};
}

static void fold(Row **into, Row *row, Pool *pool)
{
    if (G_UNLIKELY(!*into))
        *into = POOL_NEW0(pool, Row);
    row_merge(*into, row, pool);
    row_release(row, pool);
}

static Row *keep(RowSet *set, const Row *row, Pool *pool)
{
    POOL_MAKE_ROOM(pool, set->kept, set->count, set->capacity);
    set->kept[set->count] = copy_row(pool_take(pool, sizeof(Row)), row);
    return set->kept[set->count++].row;
}

static guint hash_label(gconstpointer label)
{
    return label ? g_str_hash(label_text(label)) : 0;
}

static gboolean are_same_labels(gconstpointer a, gconstpointer b)
{
    return a == b || g_strcmp0(label_text(a), label_text(b)) == 0;
}

/* A label can come back at any time, so none is folded before the end. */
static void merge_by_label(RowSet *set, Row *row, const RowPolicy *policy)
{
    enum {
        FEW_LABELS = 4
    };
    Row *same = NULL;
    for (guint32 i = 0; i < MIN(set->count, FEW_LABELS) && !same; i++)
        if (are_same_labels(set->kept[i].row->thread.label, row->thread.label))
            same = set->kept[i].row;
    if (!same && set->by_label)
        same = g_hash_table_lookup(set->by_label, row->thread.label);
    if (same) {
        fold(&same, row, policy->pool);
        return;
    }

    Row *kept = keep(set, row, policy->pool);
    if (set->count > MAX_LABELS && policy->max_rows && !*policy->error)
        (void)FAIL(policy->error, LIMIT,
                   "it is past --by label's limit of %d distinct labels, such as \"%.60s\"; "
                   "--relabel can merge them, and -n 0 lifts the limit",
                   MAX_LABELS, kept->thread.label ? kept->thread.label->text : "");
    if (set->count <= FEW_LABELS)
        return;
    if (!set->by_label) {
        set->by_label = g_hash_table_new(hash_label, are_same_labels);
        g_ptr_array_add(policy->label_tables, set->by_label);
    }
    g_hash_table_insert(set->by_label, kept->thread.label, kept);
}

void row_set_offer(RowSet *set, Row *row, const RowPolicy *policy)
{
    if (G_UNLIKELY(!row->thread_count)) {
        fold(&set->threadless, row, policy->pool);
    } else if (policy->by_label) {
        merge_by_label(set, row, policy);
    } else if (set->count < policy->max_rows || !policy->max_rows) {
        keep(set, row, policy->pool);
        for (guint32 place = set->count / 2; set->count == policy->max_rows && place-- > 0;)
            sift_down(set, place);
    } else {
        Row *cheapest = set->kept[0].row;
        gboolean is_kept = !row_is_cheaper(row, cheapest);
        fold(&set->folded, is_kept ? cheapest : row, policy->pool);
        if (is_kept) {
            set->kept[0] = copy_row(cheapest, row);
            sift_down(set, 0);
        }
        set->floor_ns = set->kept[0].cpu_ns;
    }
}

static void drain_folded(Row *row, Row **into, Pool *pool)
{
    if (row && into)
        fold(into, row, pool);
    else if (row)
        row_release(row, pool);
    POOL_FREE(pool, row);
}

void row_set_drain(RowSet *set, RowSet *into, const RowPolicy *policy)
{
    Pool *pool = policy->pool;
    if (set->by_label)
        g_hash_table_remove_all(set->by_label);
    for (guint32 i = 0; i < set->count; i++) {
        if (into)
            row_set_offer(into, set->kept[i].row, policy);
        else
            row_release(set->kept[i].row, pool);
        POOL_FREE(pool, set->kept[i].row);
    }
    drain_folded(set->folded, into ? &into->folded : NULL, pool);
    drain_folded(set->threadless, into ? &into->threadless : NULL, pool);
    pool_give(pool, set->kept, set->capacity * sizeof(KeptRow));
    *set = (RowSet){.by_label = set->by_label};
}
