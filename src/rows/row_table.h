/* A table of rows: those that are finished, and those that can still get samples. */
#pragma once

#include "base/chain.h"
#include "row_set.h"

/* All zeros is empty. */
typedef struct {
    RowSet finished;
    Link *live;
} RowTable;

typedef struct {
    Row row;
    Link link;
    RowTable *table;
    const ThreadTag *followed; /* has the row's label, until that is settled */
    guint32 references;
} LiveRow;

/* Adds a row that lies in the caller's memory, and is all zeros. `thread` must last until the row
 * is settled or finished. */
void row_table_enter(RowTable *table, LiveRow *live, const ThreadTag *thread);
/* Finishes such a row, unless it has been moved. */
void live_row_finish(LiveRow *live, const RowPolicy *policy);
/* Settles such a row, and moves it to one that has a reference. */
LiveRow *live_row_move(LiveRow *live, const RowPolicy *policy);

/* A row in the pool, with one reference. `thread` must last as above. */
LiveRow *row_table_open(RowTable *table, const RowPolicy *policy, const ThreadTag *thread);
/* The row keeps the label that its thread has now. */
void live_row_settle(LiveRow *live, const RowPolicy *policy);

static inline LiveRow *live_row_ref(LiveRow *live)
{
    live->references++;
    return live;
}

/* The last reference finishes the row. */
void live_row_unref(LiveRow *live, const RowPolicy *policy);
/* The same for the thread's own reference, after which its tag need last no longer. */
void live_row_leave(LiveRow *live, const RowPolicy *policy);

/* Offers each row of `rows` to the table, and leaves that empty. */
void row_table_take(RowTable *table, RowSet *rows, const RowPolicy *policy);
/* Takes all samples out. */
void row_table_restart(RowTable *table, const RowPolicy *policy);

typedef struct {
    guint64 count;
    guint64 wall_ns, cpu_ns;
} TableCost;

TableCost row_table_cost(const RowTable *table);
/* Of one tally, over all rows. */
Moments row_table_moments(const RowTable *table, guint tally);

/* A table as it would be shown now. It lasts until the table changes. */
typedef struct {
    GPtrArray *rows; /* of Row: costliest first, then the folded one if there is one */
    gboolean has_folded;
    RowSum total;
    RowSum folded;
    GPtrArray *copies;
} RankedRows;

void row_table_rank(const RowTable *table, const RowPolicy *policy, RankedRows *ranked);
void ranked_rows_clear(RankedRows *ranked);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RankedRows, ranked_rows_clear)
