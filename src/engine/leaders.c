#include "leaders.h"

RankedWindow rank_window(const WindowParts *window)
{
    guint64 head = 0;
    memcpy(&head, window->window.name, strnlen(window->window.name, sizeof head));
    return (RankedWindow){row_table_cost(&window->totals.rows), GUINT64_FROM_BE(head), window};
}

int compare_ranked_windows(gconstpointer a, gconstpointer b)
{
    const RankedWindow *first = a;
    const RankedWindow *second = b;
    if (first->cost.cpu_ns != second->cost.cpu_ns)
        return first->cost.cpu_ns < second->cost.cpu_ns ? 1 : -1;
    if (first->cost.wall_ns != second->cost.wall_ns)
        return first->cost.wall_ns < second->cost.wall_ns ? 1 : -1;
    if (first->name_head != second->name_head)
        return first->name_head < second->name_head ? -1 : 1;
    return strcmp(first->window->window.name, second->window->window.name);
}

static gboolean beats(double value, const RankedWindow *ranked, const Leader *leader)
{
    return value > leader->value || (value > 0 && value == leader->value &&
                                     compare_ranked_windows(ranked, &leader->ranked) < 0);
}

static void offer(Leaders *leaders, Score score, const RankedWindow *ranked, double value)
{
    Leader *best = leaders->best[score];
    guint place = LEADERS_PER_SCORE;
    for (; place > 0 && beats(value, ranked, &best[place - 1]); place--)
        if (place < LEADERS_PER_SCORE)
            best[place] = best[place - 1];
    if (place < LEADERS_PER_SCORE)
        best[place] = (Leader){value, *ranked};
}

static double avg_of(const WindowParts *window, guint tally)
{
    Moments moments = row_table_moments(&window->totals.rows, tally);
    return moments.sums.count ? sums_avg(&moments.sums) : 0;
}

/* Percentiles take long, so they are worked out only for a window that could lead by them. */
static void offer_wall(Leaders *leaders, const RankedWindow *ranked)
{
    const WindowParts *window = ranked->window;
    TableCost cost = ranked->cost;
    double p99_to_beat = leaders->best[SCORE_WALL_P99][LEADERS_PER_SCORE - 1].value;
    offer(leaders, SCORE_WALL_AVG, ranked, (double)cost.wall_ns / (double)cost.count);
    if ((double)cost.wall_ns < p99_to_beat)
        return;
    Figure wall = {0};
    Moments moments = row_table_moments(&window->totals.rows, METRIC_WALL);
    moments_describe(&moments, &wall);
    wall.p99 = wall.max;
    if (wall.knows == KNOWS_SPREAD && wall.count >= 100 && (double)wall.max >= p99_to_beat)
        shape_describe(totals_shape(&window->totals, METRIC_WALL, &wall), &wall);
    offer(leaders, SCORE_WALL_P99, ranked, (double)wall.p99);
}

void leaders_offer(Leaders *leaders, const RankedWindow *ranked)
{
    const WindowParts *window = ranked->window;
    TableCost cost = ranked->cost;
    if (!cost.count)
        return;
    offer(leaders, SCORE_SAMPLES, ranked, (double)cost.count);
    offer(leaders, SCORE_SELF, ranked, (double)window->self.total_ns);
    offer(leaders, SCORE_CPU_AVG, ranked, (double)cost.cpu_ns / (double)cost.count);
    if (cost.wall_ns)
        offer_wall(leaders, ranked);
    if (cost.wall_ns > cost.cpu_ns) {
        double waiting_ns = (double)(cost.wall_ns - cost.cpu_ns);
        offer(leaders, SCORE_WAITING, ranked, waiting_ns);
        offer(leaders, SCORE_WAITING_SHARE, ranked, waiting_ns / (double)cost.wall_ns);
    }
    if (!window->totals.more)
        return;
    offer(leaders, SCORE_ALLOC_AVG, ranked,
          MAX(avg_of(window, METRIC_ALLOC), avg_of(window, TALLY_ALLOC_ESTIMATE)));
    offer(leaders, SCORE_CHILDREN_CPU, ranked,
          (double)row_table_moments(&window->totals.rows, METRIC_CHILDREN_CPU).sums.total);
}
