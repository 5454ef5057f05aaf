#include "leaders.h"

static void offer(Leaders *leaders, Score score, gsize number, double value)
{
    guint place = LEADERS_PER_SCORE;
    for (; place > 0 && value > leaders->best[score][place - 1].value; place--)
        if (place < LEADERS_PER_SCORE)
            leaders->best[score][place] = leaders->best[score][place - 1];
    if (place < LEADERS_PER_SCORE) {
        leaders->best[score][place].value = value;
        leaders->best[score][place].number = number;
    }
}

static double avg_of(const WindowParts *window, guint tally)
{
    Moments moments = row_table_moments(&window->totals.rows, tally);
    return moments.sums.count ? sums_avg(&moments.sums) : 0;
}

/* Percentiles take long, so they are worked out only for a window that could lead by them. */
static void offer_wall(Leaders *leaders, gsize number, const WindowParts *window, TableCost cost)
{
    double p99_to_beat = leaders->best[SCORE_WALL_P99][LEADERS_PER_SCORE - 1].value;
    offer(leaders, SCORE_WALL_AVG, number, (double)cost.wall_ns / (double)cost.count);
    if ((double)cost.wall_ns <= p99_to_beat)
        return;
    Figure wall = {0};
    Moments moments = row_table_moments(&window->totals.rows, METRIC_WALL);
    moments_describe(&moments, &wall);
    wall.p99 = wall.max;
    if (wall.knows == KNOWS_SPREAD && wall.count >= 100 && (double)wall.max > p99_to_beat)
        shape_describe(totals_shape(&window->totals, METRIC_WALL, &wall), &wall);
    offer(leaders, SCORE_WALL_P99, number, (double)wall.p99);
}

void leaders_offer(Leaders *leaders, gsize number, const WindowParts *window, TableCost cost)
{
    if (!cost.count)
        return;
    offer(leaders, SCORE_SAMPLES, number, (double)cost.count);
    offer(leaders, SCORE_SELF, number, (double)window->self.total_ns);
    offer(leaders, SCORE_CPU_AVG, number, (double)cost.cpu_ns / (double)cost.count);
    if (cost.wall_ns)
        offer_wall(leaders, number, window, cost);
    if (cost.wall_ns > cost.cpu_ns) {
        double waiting_ns = (double)(cost.wall_ns - cost.cpu_ns);
        offer(leaders, SCORE_WAITING, number, waiting_ns);
        offer(leaders, SCORE_WAITING_SHARE, number, waiting_ns / (double)cost.wall_ns);
    }
    if (!window->totals.more)
        return;
    offer(leaders, SCORE_ALLOC_AVG, number,
          MAX(avg_of(window, METRIC_ALLOC), avg_of(window, TALLY_ALLOC_ESTIMATE)));
    offer(leaders, SCORE_CHILDREN_CPU, number,
          (double)row_table_moments(&window->totals.rows, METRIC_CHILDREN_CPU).sums.total);
}
