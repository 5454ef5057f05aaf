/* Finished rows, of which only the costliest are kept apart. All zeros is empty. */
#pragma once

#include "row.h"

typedef struct {
    Pool *pool;
    guint max_rows; /* 0 for all */
    gboolean by_label;
    char **thread_globs;     /* rows of other threads are left out */
    GPtrArray *label_tables; /* every RowSet.by_label, to be freed in the end */
    GError **error;          /* is set, unless it is already, when a set has too many labels */
} RowPolicy;

typedef struct {
    Row *row;
    guint64 cpu_ns; /* the row's when it came, which settles most comparisons in the heap */
} KeptRow;

typedef struct {
    KeptRow *kept; /* once full, a heap with the cheapest first */
    guint32 count;
    guint32 capacity;
    guint64 floor_ns; /* a row with less CPU time is sure to be folded */
    Row *folded;
    Row *threadless; /* counts in totals, but is not shown */
    GHashTable *by_label;
} RowSet;

/* Takes over a row that will get no more samples. */
void row_set_offer(RowSet *set, Row *row, const RowPolicy *policy);
/* The same for most rows of a log with many threads, which are folded without a look at their
 * labels. Does nothing, and returns FALSE, for any other. */
static inline gboolean row_set_fold_if_cheap(RowSet *set, Row *row, Pool *pool)
{
    if (row_total_ns(row, METRIC_CPU) >= set->floor_ns || !row->thread_count)
        return FALSE;
    row_merge(set->folded, row, pool);
    row_release(row, pool);
    return TRUE;
}

/* Offers each row to `into`, or releases it if that is NULL, and leaves `set` empty. */
void row_set_drain(RowSet *set, RowSet *into, const RowPolicy *policy);
