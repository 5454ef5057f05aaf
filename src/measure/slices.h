/* The threads over the whole run. There a sample is one slice: a stay on a capability. */
#pragma once

#include "rows/row_table.h"

typedef struct {
    RowPolicy policy;
    RowTable rows;
    guint64 count;
} Slices;

typedef struct {
    LiveRow row;
} ThreadSlices;

static inline void slices_add_thread(Slices *slices, ThreadSlices *thread, const ThreadTag *tag)
{
    row_table_enter(&slices->rows, &thread->row, tag);
}

static inline void slices_finish_thread(Slices *slices, ThreadSlices *thread)
{
    live_row_finish(&thread->row, &slices->policy);
}

static inline void slices_count(Slices *slices, ThreadSlices *thread)
{
    slices->count++;
    row_count_sample(&thread->row.row);
}

static inline void slices_add(Slices *slices, ThreadSlices *thread, Metric metric, guint64 value)
{
    row_add(&thread->row.row, slices->policy.pool, metric, value);
}

static inline void slices_mark_unknown(ThreadSlices *thread, Metric metric)
{
    row_mark_unknown(&thread->row.row, metric);
}

/* Takes all slices so far out. */
static inline void slices_restart(Slices *slices)
{
    row_table_restart(&slices->rows, &slices->policy);
    slices->count = 0;
}
