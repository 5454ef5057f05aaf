#include "rows.h"

#include <stdlib.h>

Moments *row_moments(Row *row, Pool *pool, guint metric)
{
    if (metric < METRIC_ALLOC)
        return &row->times[metric];
    guint place = metric - METRIC_ALLOC;
    if (G_UNLIKELY(place >= row->more_count)) {
        row->more = pool_grow(pool, row->more, row->more_count * sizeof(Moments),
                              (place + 1) * sizeof(Moments));
        row->more_count = (guint16)(place + 1);
    }
    return &row->more[place];
}

const Moments *row_find_moments(const Row *row, guint metric)
{
    if (metric >= METRIC_ALLOC + (guint)row->more_count)
        return NULL;
    const Moments *moments =
        metric < METRIC_ALLOC ? &row->times[metric] : &row->more[metric - METRIC_ALLOC];
    return moments->sums.count ? moments : NULL;
}

G_GNUC_NO_INLINE static void merge_more(Row *into, const Row *from, Pool *pool)
{
    for (guint place = from->more_count; place-- > 0;)
        moments_merge(row_moments(into, pool, METRIC_ALLOC + place), &from->more[place]);
}

void row_merge(Row *into, const Row *from, Pool *pool)
{
    moments_merge(&into->times[METRIC_WALL], &from->times[METRIC_WALL]);
    moments_merge(&into->times[METRIC_CPU], &from->times[METRIC_CPU]);
    if (G_UNLIKELY(from->more))
        merge_more(into, from, pool);
    into->count += from->count;
    into->thread_count += from->thread_count;
    into->unknown_metrics |= from->unknown_metrics;

    AllocRange *range = &into->range;
    if (from->range.high_bytes) {
        range->low_bytes = add_totals(range->low_bytes, from->range.low_bytes);
        range->high_bytes = add_totals(range->high_bytes, from->range.high_bytes);
    }
    range->unsized_intervals += from->range.unsized_intervals;
    range->last_unsized_epoch = MAX(range->last_unsized_epoch, from->range.last_unsized_epoch);
}

void row_release(Row *row, Pool *pool)
{
    if (G_UNLIKELY(row->more))
        pool_give(pool, row->more, row->more_count * sizeof(Moments));
    label_unref(row->label, pool);
}

static inline gboolean is_cheaper(const Row *a, const Row *b)
{
    if (a->times[METRIC_CPU].sums.total != b->times[METRIC_CPU].sums.total)
        return a->times[METRIC_CPU].sums.total < b->times[METRIC_CPU].sums.total;
    if (a->times[METRIC_WALL].sums.total != b->times[METRIC_WALL].sums.total)
        return a->times[METRIC_WALL].sums.total < b->times[METRIC_WALL].sums.total;
    return a->tid != b->tid ? a->tid > b->tid
                            : g_strcmp0(label_text(a->label), label_text(b->label)) > 0;
}

static void sift_down(RowSet *set, guint32 place)
{
    Row *row = set->kept[place];
    for (guint32 child; (child = 2 * place + 1) < set->count; place = child) {
        child += child + 1 < set->count && is_cheaper(set->kept[child + 1], set->kept[child]);
        if (!is_cheaper(set->kept[child], row))
            break;
        set->kept[place] = set->kept[child];
    }
    set->kept[place] = row;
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
    return set->kept[set->count++] = memcpy(pool_take(pool, sizeof(Row)), row, sizeof(Row));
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
        if (are_same_labels(set->kept[i]->label, row->label))
            same = set->kept[i];
    if (!same && set->by_label)
        same = g_hash_table_lookup(set->by_label, row->label);
    if (same) {
        fold(&same, row, policy->pool);
        return;
    }

    Row *kept = keep(set, row, policy->pool);
    if (set->count <= FEW_LABELS)
        return;
    if (!set->by_label) {
        set->by_label = g_hash_table_new(hash_label, are_same_labels);
        g_ptr_array_add(policy->label_tables, set->by_label);
    }
    g_hash_table_insert(set->by_label, kept->label, kept);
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
    } else if (is_cheaper(row, set->kept[0])) {
        fold(&set->folded, row, policy->pool);
    } else {
        fold(&set->folded, set->kept[0], policy->pool);
        *set->kept[0] = *row;
        sift_down(set, 0);
    }
}

void row_set_drain(RowSet *set, RowSet *into, const RowPolicy *policy)
{
    Pool *pool = policy->pool;
    if (set->by_label)
        g_hash_table_remove_all(set->by_label);
    for (guint32 i = 0; i < set->count; i++) {
        if (into)
            row_set_offer(into, set->kept[i], policy);
        else
            row_release(set->kept[i], pool);
        POOL_FREE(pool, set->kept[i]);
    }
    if (set->folded && into)
        fold(&into->folded, set->folded, pool);
    else if (set->folded)
        row_release(set->folded, pool);
    POOL_FREE(pool, set->folded);
    pool_give(pool, set->kept, set->capacity * sizeof(Row *));
    *set = (RowSet){0};
}

static int by_falling_cost(const void *a, const void *b)
{
    const Row *first = *(Row *const *)a;
    const Row *second = *(Row *const *)b;
    return is_cheaper(first, second) - is_cheaper(second, first);
}

void row_set_finish(RowSet *set, const RowPolicy *policy)
{
    if (set->count > 1)
        qsort(set->kept, set->count, sizeof(Row *), by_falling_cost);
    while (policy->max_rows && set->count > policy->max_rows)
        fold(&set->folded, set->kept[--set->count], policy->pool);
}

const Row *row_set_sum(const RowSet *set, RowSum *sum)
{
    *sum = (RowSum){.row = {.more = sum->more, .more_count = G_N_ELEMENTS(sum->more)}};
    for (guint32 i = 0; i < set->count; i++)
        row_merge(&sum->row, set->kept[i], NULL);
    if (set->folded)
        row_merge(&sum->row, set->folded, NULL);
    if (set->threadless)
        row_merge(&sum->row, set->threadless, NULL);
    return &sum->row;
}
