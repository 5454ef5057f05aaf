#include "lineup.h"

#include <math.h>
#include <stdlib.h>

Lineup *lineup_new(const GPtrArray *const *sides)
{
    Lineup *lineup = g_new0(Lineup, 1);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        lineup->runs[side] = sides[side];
        lineup->windows[side] = g_new0(const RunWindow *, sides[side]->len);
    }
    return lineup;
}

void lineup_select(Lineup *lineup, const char *name)
{
    lineup->name = name;
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < lineup->runs[side]->len; i++)
            lineup->windows[side][i] =
                g_hash_table_lookup(((Run *)lineup->runs[side]->pdata[i])->windows, name);
}

void lineup_free(Lineup *lineup)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        g_free(lineup->windows[side]);
    g_free(lineup);
}

static int rising(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static Series read_side(const Lineup *lineup, Side side, Getter read, gconstpointer data)
{
    guint run_count = lineup->runs[side]->len;
    double *room = g_new(double, 2 * (gsize)run_count);
    Series series = {run_count, 0, room, room + run_count, NAN, NAN, NAN};
    for (guint i = 0; i < run_count; i++) {
        Place place = {side, i, lineup->runs[side]->pdata[i], lineup->windows[side][i]};
        series.by_run[i] = place.window ? read(&place, data) : NAN;
        if (!isnan(series.by_run[i]))
            series.rising[series.count++] = series.by_run[i];
    }
    if (series.count) {
        qsort(series.rising, series.count, sizeof(double), rising);
        series.lowest = series.rising[0];
        series.median =
            (series.rising[(series.count - 1) / 2] + series.rising[series.count / 2]) / 2;
        series.highest = series.rising[series.count - 1];
    }
    return series;
}

Values lineup_read(const Lineup *lineup, Getter read, gconstpointer data)
{
    return (Values){read_side(lineup, SIDE_BASE, read, data),
                    read_side(lineup, SIDE_HEAD, read, data)};
}

void values_clear(Values *values)
{
    g_free(values->base.by_run);
    g_free(values->head.by_run);
}

double values_ratio(const Values *values)
{
    return values->head.median == values->base.median ? 1
                                                      : values->head.median / values->base.median;
}

guint values_run_count(const Values *values)
{
    return MIN(values->base.count, values->head.count);
}

gboolean values_are_apart(const Values *values)
{
    return values->head.lowest > values->base.highest || values->base.lowest > values->head.highest;
}

double read_calls(const Place *place, G_GNUC_UNUSED gconstpointer unused)
{
    return place->window->count + place->window->unclosed;
}

double read_statistic(const Place *place, gconstpointer statistic)
{
    const Statistic *wanted = statistic;
    const RunFigure *figure = run_window_figure(place->window, wanted->metric);
    return figure && !figure->is_range ? figure->stats[wanted->stat] : NAN;
}
