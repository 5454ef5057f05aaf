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
