#include "totals.h"

#define BOTH_TIMES (1U << METRIC_WALL | 1U << METRIC_CPU)

/* With --by label, a sample counts for the label that its thread had at the END. */
void totals_open_row(WindowTotals *totals, OwnTotals *own, const RowPolicy *policy,
                     const ThreadTag *thread)
{
    totals_release_row(own, policy);
    own->row = row_table_open(&totals->rows, policy, thread);
    if (policy->by_label)
        live_row_settle(own->row, policy);
}

void totals_settle_row(OwnTotals *own, const RowPolicy *policy)
{
    if (own->row)
        live_row_settle(own->row, policy);
}

void totals_release_row(OwnTotals *own, const RowPolicy *policy)
{
    if (own->row)
        live_row_leave(g_steal_pointer(&own->row), policy);
}

void totals_add_value(WindowTotals *totals, Row *row, Pool *pool, guint tally, guint64 value)
{
    if (tally >= METRIC_ALLOC && G_UNLIKELY(!totals->more))
        totals->more = pool_keep(pool, (TALLY_COUNT - METRIC_ALLOC) * sizeof(Distribution));
    row_add(row, pool, tally, value);
    distribution_add(tally < METRIC_ALLOC ? &totals->times[tally]
                                          : &totals->more[tally - METRIC_ALLOC],
                     pool, value);
}

void totals_add(WindowTotals *totals, Row *row, Pool *pool, const ClosedSample *sample)
{
    const guint64 *values = sample->values;
    guint rest = sample->known;
    row_count_sample(row);
    if (G_LIKELY((rest & BOTH_TIMES) == BOTH_TIMES)) {
        rest &= ~BOTH_TIMES;
        if (values[METRIC_WALL] == values[METRIC_CPU]) {
            row_add(row, pool, METRIC_WALL, values[METRIC_WALL]);
            row_add(row, pool, METRIC_CPU, values[METRIC_WALL]);
            distribution_add(&totals->never_waited, pool, values[METRIC_WALL]);
        } else {
            totals_add_value(totals, row, pool, METRIC_WALL, values[METRIC_WALL]);
            totals_add_value(totals, row, pool, METRIC_CPU, values[METRIC_CPU]);
        }
    }
    for (; rest; rest &= rest - 1) {
        guint tally = (guint)__builtin_ctz(rest);
        totals_add_value(totals, row, pool, tally, values[tally]);
    }
    wait_clocks_add(&totals->waits, sample->waited);
}

void totals_restart(WindowTotals *totals, const RowPolicy *policy)
{
    distribution_clear(&totals->never_waited, policy->pool);
    for (guint tally = 0; tally < METRIC_ALLOC; tally++)
        distribution_clear(&totals->times[tally], policy->pool);
    for (guint tally = METRIC_ALLOC; totals->more && tally < TALLY_COUNT; tally++)
        distribution_clear(&totals->more[tally - METRIC_ALLOC], policy->pool);
    row_table_restart(&totals->rows, policy);
    totals->waits = (WaitClocks){0};
}

Shape totals_shape(const WindowTotals *totals, Metric metric, const Figure *figure)
{
    if (metric < METRIC_ALLOC)
        return (Shape){.parts = {&totals->times[metric], &totals->never_waited}};
    return (Shape){
        .parts = {
            &totals->more[(figure->is_range ? TALLY_ALLOC_ESTIMATE : metric) - METRIC_ALLOC]}};
}
