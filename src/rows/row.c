#include "row.h"

static inline guint place_of(const Row *row, guint tally)
{
    guint earlier = row->more_tallies & ((1U << tally) - 1);
    return earlier ? (guint)__builtin_popcount(earlier) : 0;
}

G_GNUC_NO_INLINE static void make_place(Row *row, Pool *pool, guint tally)
{
    gsize count = place_of(row, TALLY_COUNT);
    gsize place = place_of(row, tally);
    row->more = pool_grow(pool, row->more, count * sizeof(Moments), (count + 1) * sizeof(Moments));
    memmove(row->more + place + 1, row->more + place, (count - place) * sizeof(Moments));
    row->more[place] = (Moments){0};
    row->more_tallies |= (guint16)(1U << tally);
}

static inline Moments *moments_to_change(Row *row, Pool *pool, guint tally)
{
    if (tally < METRIC_ALLOC)
        return &row->times[tally];
    if (G_UNLIKELY(!(row->more_tallies >> tally & 1)))
        make_place(row, pool, tally);
    return &row->more[place_of(row, tally)];
}

void row_init(Row *row, const ThreadTag *thread)
{
    row->thread.tid = thread->tid;
    row->thread.has_tid = thread->has_tid;
    row->thread_count = (guint64)thread->has_tid;
}

void row_sum_init(RowSum *sum)
{
    *sum = (RowSum){
        .row = {.more = sum->more, .more_tallies = (1U << TALLY_COUNT) - (1U << METRIC_ALLOC)}};
}

void row_set_label(Row *row, Pool *pool, Label *label)
{
    label_assign(&row->thread.label, label, pool);
}

void row_add(Row *row, Pool *pool, guint tally, guint64 value)
{
    moments_add(moments_to_change(row, pool, tally), value);
}

Moments row_moments(const Row *row, guint tally)
{
    if (tally >= METRIC_ALLOC)
        return row->more_tallies >> tally & 1 ? row->more[place_of(row, tally)] : (Moments){0};
    return row->times[tally];
}

gboolean row_is_cheaper(const Row *a, const Row *b)
{
    if (row_total_ns(a, METRIC_CPU) != row_total_ns(b, METRIC_CPU))
        return row_total_ns(a, METRIC_CPU) < row_total_ns(b, METRIC_CPU);
    if (row_total_ns(a, METRIC_WALL) != row_total_ns(b, METRIC_WALL))
        return row_total_ns(a, METRIC_WALL) < row_total_ns(b, METRIC_WALL);
    return a->thread.tid != b->thread.tid
               ? a->thread.tid > b->thread.tid
               : g_strcmp0(label_text(a->thread.label), label_text(b->thread.label)) > 0;
}

G_GNUC_NO_INLINE static void merge_more(Row *into, const Row *from, Pool *pool)
{
    const Moments *moments = from->more;
    for (guint rest = from->more_tallies; rest; rest &= rest - 1)
        moments_merge(moments_to_change(into, pool, (guint)__builtin_ctz(rest)), moments++);
}

void row_merge(Row *into, const Row *from, Pool *pool)
{
    moments_merge(&into->times[METRIC_WALL], &from->times[METRIC_WALL]);
    moments_merge(&into->times[METRIC_CPU], &from->times[METRIC_CPU]);
    if (G_UNLIKELY(from->more))
        merge_more(into, from, pool);
    into->count += from->count;
    into->thread_count += from->thread_count;
    into->unknown_tallies |= from->unknown_tallies;
    alloc_range_merge(&into->range, &from->range);
}

static inline void release_more(Row *row, Pool *pool)
{
    if (G_UNLIKELY(row->more))
        pool_give(pool, row->more, place_of(row, TALLY_COUNT) * sizeof(Moments));
}

void row_restart(Row *row, Pool *pool)
{
    release_more(row, pool);
    *row = (Row){.thread = row->thread, .thread_count = row->thread_count};
}

void row_release(Row *row, Pool *pool)
{
    release_more(row, pool);
    label_unref(row->thread.label, pool);
}

void row_describe(const Row *row, const MetricTable *metrics, gboolean has_true_cpu,
                  Figure *figures)
{
    memset(figures, 0, METRIC_COUNT * sizeof(Figure));
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!metrics->names[metric] || row->unknown_tallies >> metric & 1)
            continue;
        Moments moments = row_moments(row, metric);
        if (!moments.sums.count)
            continue;
        gboolean is_cpu = metric == METRIC_CPU || metric == METRIC_CHILDREN_CPU;
        figures[metric] = (Figure){.metric = metrics->names[metric],
                                   .unit = metrics->units[metric],
                                   .source = metric == METRIC_WALL     ? "timestamps"
                                             : is_cpu && !has_true_cpu ? "scheduler"
                                                                       : "counter"};
        moments_describe(&moments, &figures[metric]);
    }
}
