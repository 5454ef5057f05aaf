/* The statistics of one thread within a table, or of several together. All zeros is empty. */
#pragma once

#include "alloc_range.h"
#include "windows/sample.h"

typedef struct {
    Moments times[METRIC_ALLOC];
    guint64 count;
    AllocRange range;
    ThreadTag thread;
    guint64 thread_count;    /* 0 for samples of no known thread */
    guint16 more_tallies;    /* bit n: tally n, which is no time, has a place in `more` */
    guint16 unknown_tallies; /* bit n: tally n misses a part, so it is not reported */
    Moments *more;
} Row;

G_STATIC_ASSERT(TALLY_COUNT <= 16);

/* A row with room for every tally, which needs no pool. */
typedef struct {
    Row row;
    Moments more[TALLY_COUNT - METRIC_ALLOC];
} RowSum;

/* `row` is all zeros. */
void row_init(Row *row, const ThreadTag *thread);
void row_sum_init(RowSum *sum);
void row_set_label(Row *row, Pool *pool, Label *label);

static inline void row_count_sample(Row *row)
{
    row->count++;
}

void row_add(Row *row, Pool *pool, guint tally, guint64 value);

static inline void row_mark_unknown(Row *row, guint tally)
{
    row->unknown_tallies |= (guint16)(1U << tally);
}

Moments row_moments(const Row *row, guint tally);

/* `metric` is wall or CPU time. */
static inline guint64 row_total_ns(const Row *row, Metric metric)
{
    return row->times[metric].sums.total;
}

/* By CPU time, then wall time; rows of different threads or labels are never equal. */
gboolean row_is_cheaper(const Row *a, const Row *b);

/* Adds all but the tag. */
void row_merge(Row *into, const Row *from, Pool *pool);
/* Takes its samples out. */
void row_restart(Row *row, Pool *pool);
/* Releases what the row holds; it is not to be used again. */
void row_release(Row *row, Pool *pool);

/* Sets a figure for each metric, up to KNOWS_SPREAD. */
void row_describe(const Row *row, const MetricTable *metrics, gboolean has_true_cpu,
                  Figure *figures);
