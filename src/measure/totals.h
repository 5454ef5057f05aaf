/* A window's statistics: a row for each thread, and the shape of each metric over all of them. */
#pragma once

#include "rows/row_table.h"
#include "stats/distribution.h"

/* All zeros is a window without samples. */
typedef struct {
    RowTable rows;
    Distribution never_waited; /* samples whose wall and CPU time are one; not in `times` */
    Distribution times[METRIC_ALLOC];
    Distribution *more; /* of METRIC_ALLOC and up, or NULL */
    WaitClocks waits;
} WindowTotals;

/* One thread's, of one window. */
typedef struct {
    LiveRow *row; /* or NULL */
} OwnTotals;

void totals_open_row(WindowTotals *totals, OwnTotals *own, const RowPolicy *policy,
                     const ThreadTag *thread);

/* The row for a sample that ends now. `thread` must last until totals_release_row(). */
static inline LiveRow *totals_row(WindowTotals *totals, OwnTotals *own, const RowPolicy *policy,
                                  const ThreadTag *thread)
{
    if (G_UNLIKELY(!own->row || (policy->by_label && own->row->row.thread.label != thread->label)))
        totals_open_row(totals, own, policy, thread);
    return own->row;
}

/* The thread has finished, so its row keeps its last label. `thread` need last no longer. */
void totals_settle_row(OwnTotals *own, const RowPolicy *policy);
void totals_release_row(OwnTotals *own, const RowPolicy *policy);

void totals_add(WindowTotals *totals, Row *row, Pool *pool, const ClosedSample *sample);
void totals_add_value(WindowTotals *totals, Row *row, Pool *pool, guint tally, guint64 value);
/* Takes all samples out. */
void totals_restart(WindowTotals *totals, const RowPolicy *policy);

/* The samples behind the window's figure for a metric. */
Shape totals_shape(const WindowTotals *totals, Metric metric, const Figure *figure);
