/* One thread's statistics within a table, and tables that keep only their costliest rows. */
#pragma once

#include "labels.h"
#include "moments.h"

/* After the exact metrics: the middles of the samples' allocation ranges that are tight. */
#define METRIC_ALLOC_ESTIMATE METRIC_COUNT

/* Bounds on allocation. Intervals between collections that were touched, but whose bytes were
 * not waited for, count as the largest of the run. */
typedef struct {
    guint64 low_bytes;
    guint64 high_bytes;
    guint64 unsized_intervals;
    guint64 last_unsized_epoch;
} AllocRange;

typedef struct {
    guint64 count;
    AllocRange range;
    Label *label;
    guint64 thread_count; /* 0 for samples of no known thread */
    guint32 tid;
    guint16 more_count;
    guint16 unknown_metrics;     /* bit n: metric n misses a part, so it is not reported */
    Moments *more;               /* from METRIC_ALLOC on, as far as any was measured */
    Moments times[METRIC_ALLOC]; /* wall and cpu */
} Row;

/* Makes room for the metric if need be. */
Moments *row_moments(Row *row, Pool *pool, guint metric);
/* NULL if the metric was never measured. */
const Moments *row_find_moments(const Row *row, guint metric);
/* Adds all but the identity. */
void row_merge(Row *into, const Row *from, Pool *pool);
/* Releases what the row holds; it is not to be used again. */
void row_release(Row *row, Pool *pool);

typedef struct {
    Pool *pool;
    guint max_rows;
    gboolean by_label;
    GPtrArray *label_tables; /* every RowSet.by_label, to be freed in the end */
} RowPolicy;

/* All zeros is empty. */
typedef struct {
    Row **kept; /* once full, a heap with the cheapest first */
    guint32 count;
    guint32 capacity;
    Row *folded;
    Row *threadless; /* counts in totals, but is not shown */
    GHashTable *by_label;
} RowSet;

/* Takes over a row that will get no more samples. */
void row_set_offer(RowSet *set, Row *row, const RowPolicy *policy);
/* Offers each row to `into`, or releases it if that is NULL, and leaves `set` empty. */
void row_set_drain(RowSet *set, RowSet *into, const RowPolicy *policy);
/* After the last offer: sorts the kept rows, costliest first. */
void row_set_finish(RowSet *set, const RowPolicy *policy);
/* A row with room for every metric. */
typedef struct {
    Row row;
    Moments more[METRIC_ALLOC_ESTIMATE + 1 - METRIC_ALLOC];
} RowSum;

/* Adds up all rows of a finished set in *sum, and returns its row. */
const Row *row_set_sum(const RowSet *set, RowSum *sum);
