#include "load.h"

#include "welch.h"

#include <math.h>

#define SAME_CALLS 1.01      /* a ratio of calls within this is no change */
#define SAME_MIX 1.1         /* nor is this, in the share of a timed load that a window gets */
#define SAME_TIME 1.05       /* nor this, in a duration or a sum of times */
#define SHORTEST_LOAD_NS 3e7 /* shorter runs last alike anyway, as the runtime ends on a tick */
#define LUCKIEST_LOAD 3.0    /* a busy machine may serve this many times less */

/* Ratios are the head's over the base's, and NAN where the logs do not say. */
typedef struct {
    gboolean calls_repeat, calls_scatter; /* from run to run; neither with one run a side */
    gboolean has_fixed_window;            /* another of many samples has exactly as many */
    double calls, wall_total, wall_median, all_wall_totals, run_cpu;
    double duration, duration_ns;
    gboolean durations_are_apart;
    double added_cpu_share; /* what the lead added, of the base's whole CPU time */
    gboolean lead_waits;
    gboolean lost_cheap_calls;
} Evidence;

static gboolean is_within(double ratio, double factor)
{
    return ratio <= factor && ratio >= 1 / factor;
}

static gboolean has_several_runs(const Values *values)
{
    return values->base.count > 1 || values->head.count > 1;
}

static gboolean may_scatter(const Series *series)
{
    return series->count < 2 || series->lowest < series->highest;
}

static double read_duration(const Place *place, G_GNUC_UNUSED gconstpointer unused)
{
    return place->run->duration_ns;
}

static double read_run_cpu(const Place *place, G_GNUC_UNUSED gconstpointer unused)
{
    return place->run->cpu_ns;
}

static Values read_stat(const Lineup *lineup, const char *metric, Stat stat)
{
    return lineup_read(lineup, read_statistic, &(Statistic){metric, stat});
}

/* Whether the head's calls may be just the base's dearer ones: the average rose, but the head's
 * median is no more than a call of that rank, counted from the top, cost in the base. */
static gboolean has_lost_cheap_calls(const Lineup *lead, double calls)
{
    double share_above = calls / 2;
    Stat bound = share_above >= 0.1 ? STAT_P90 : share_above >= 0.01 ? STAT_P99 : STAT_MAX;
    g_auto(Values) avg = read_stat(lead, "wall", STAT_AVG);
    g_auto(Values) median = read_stat(lead, "wall", STAT_P50);
    g_auto(Values) top = read_stat(lead, "wall", bound);
    double allowance = MIN(pow(calls, -0.25), 1.5);
    return values_ratio(&avg) > pow(calls, -0.5) &&
           median.head.median <= top.base.median * allowance;
}

static void study_lead(const Lineup *lead, const Values *calls, Evidence *evidence)
{
    g_auto(Values) wall = read_stat(lead, "wall", STAT_TOTAL);
    g_auto(Values) median = read_stat(lead, "wall", STAT_P50);
    g_auto(Values) cpu = read_stat(lead, "cpu", STAT_TOTAL);
    g_auto(Values) run_cpu = lineup_read(lead, read_run_cpu, NULL);
    g_auto(Values) duration = lineup_read(lead, read_duration, NULL);
    evidence->calls_scatter =
        has_several_runs(calls) && may_scatter(&calls->base) && may_scatter(&calls->head);
    evidence->calls_repeat = has_several_runs(calls) && !evidence->calls_scatter;
    evidence->calls = values_ratio(calls);
    evidence->wall_total = values_ratio(&wall);
    evidence->wall_median = values_ratio(&median);
    evidence->run_cpu = values_ratio(&run_cpu);
    evidence->duration = values_ratio(&duration);
    evidence->duration_ns = duration.base.median;
    evidence->durations_are_apart = values_are_apart(&duration);
    evidence->added_cpu_share = (cpu.head.median - cpu.base.median) / run_cpu.base.median;
    evidence->lead_waits = wall.base.median > 2 * cpu.base.median;
    evidence->lost_cheap_calls = evidence->calls < 1 && has_lost_cheap_calls(lead, evidence->calls);
}

/* Whether the head's extra calls fitted into the time that the base's took. */
static gboolean is_paid_for_by_speed(const Evidence *evidence)
{
    double allowance = MIN(SAME_TIME, sqrt(evidence->calls));
    gboolean lasts_alike = is_within(evidence->duration, SAME_TIME);
    gboolean has_spare_cpu =
        evidence->added_cpu_share > 0.1 && evidence->run_cpu - 1 < evidence->added_cpu_share / 2;
    if (evidence->calls_repeat && !lasts_alike)
        return FALSE;
    return evidence->all_wall_totals <= allowance || has_spare_cpu ||
           (evidence->calls_scatter && evidence->run_cpu < sqrt(evidence->calls)) ||
           (evidence->wall_total <= allowance && (lasts_alike || evidence->lead_waits));
}

static gboolean is_fixed_time(const Evidence *evidence)
{
    gboolean lasts_alike = is_within(evidence->duration, SAME_TIME);
    if (is_within(evidence->calls, SAME_CALLS))
        return evidence->calls_scatter;
    if (evidence->calls > 1 && is_paid_for_by_speed(evidence))
        return TRUE;
    gboolean duration_follows_calls = !lasts_alike && evidence->durations_are_apart &&
                                      (evidence->duration > 1) == (evidence->calls > 1);
    gboolean takes_less_time = evidence->wall_total < 1 / SAME_TIME;
    if (evidence->calls_scatter && evidence->calls > 1)
        return !duration_follows_calls;
    if (evidence->calls_scatter)
        return !(duration_follows_calls && takes_less_time) &&
               !(evidence->calls < 0.5 && evidence->lost_cheap_calls);
    if (duration_follows_calls || evidence->has_fixed_window || evidence->lost_cheap_calls)
        return FALSE;
    if (evidence->calls < 1 && evidence->wall_total >= 1 / SAME_TIME && lasts_alike)
        return TRUE;
    /* One run a side cannot show that its calls repeat. Fewer but dearer ones are a new cut. */
    return !evidence->calls_repeat && evidence->duration_ns >= SHORTEST_LOAD_NS &&
           is_within(evidence->calls, LUCKIEST_LOAD) &&
           !(takes_less_time && evidence->wall_median > 1 / sqrt(evidence->calls) &&
             evidence->calls < 1);
}

/* The name of the lead, or NULL. */
static const char *survey(Lineup *lineup, const GPtrArray *names, Evidence *evidence)
{
    const char *lead = NULL;
    double lead_cost = 0, base_wall_ns = 0, head_wall_ns = 0;
    for (guint i = 0; i < names->len; i++) {
        lineup_select(lineup, names->pdata[i]);
        g_auto(Values) calls = lineup_read(lineup, read_calls, NULL);
        if (!values_run_count(&calls) || MAX(calls.base.median, calls.head.median) < ENOUGH_SAMPLES)
            continue;
        g_auto(Values) cpu = read_stat(lineup, "cpu", STAT_TOTAL);
        g_auto(Values) wall = read_stat(lineup, "wall", STAT_TOTAL);
        double cost = cpu.base.count ? cpu.base.median : wall.base.median;
        if (cost > lead_cost) {
            lead_cost = cost;
            lead = lineup->name;
        }
        if (values_run_count(&wall)) {
            base_wall_ns += wall.base.median;
            head_wall_ns += wall.head.median;
        }
        evidence->has_fixed_window |=
            calls.base.lowest == calls.head.highest && calls.base.highest == calls.head.lowest;
    }
    evidence->all_wall_totals = base_wall_ns > 0 ? head_wall_ns / base_wall_ns : NAN;
    return lead;
}

Load load_find(Lineup *lineup, const GPtrArray *names)
{
    Evidence evidence = {0};
    const char *lead = survey(lineup, names, &evidence);
    if (!lead)
        return (Load){0};
    lineup_select(lineup, lead);
    Load load = {.lead_calls = lineup_read(lineup, read_calls, NULL)};
    study_lead(lineup, &load.lead_calls, &evidence);
    load.lead = is_fixed_time(&evidence) ? lead : NULL;
    return load;
}

void load_clear(Load *load)
{
    values_clear(&load->lead_calls);
}

double load_in_run(const Load *load, const Place *place)
{
    const Values *calls = &load->lead_calls;
    return !load->lead
               ? 1
               : (place->side == SIDE_BASE ? calls->base : calls->head).by_run[place->index];
}

static double read_calls_for_load(const Place *place, gconstpointer load)
{
    return read_calls(place, NULL) / load_in_run(load, place);
}

static gboolean may_differ(const Values *values)
{
    if (values_run_count(values) < 2 || !is_within(values_ratio(values), 1.5))
        return TRUE;
    Welch welch = welch_compare(values->base.rising, values->base.count, values->head.rising,
                                values->head.count);
    welch.difference = fabs(welch.difference);
    return welch_p_value(&welch) < 0.01;
}

CallChange load_explain_calls(const Load *load, const Lineup *lineup, gboolean has_one_thread)
{
    g_auto(Values) calls = lineup_read(lineup, read_calls, NULL);
    double ratio = values_ratio(&calls);
    /* A window may follow the load, as a request does, or the clock, as a timer does. */
    double load_ratio = load->lead ? values_ratio(&load->lead_calls) : 1;
    double margin = load->lead ? SAME_MIX : SAME_CALLS;
    if (!(ratio > MAX(load_ratio, 1) * margin || ratio < MIN(load_ratio, 1) / margin))
        return (CallChange){.ratio = 1};

    g_auto(Values) scaled = lineup_read(lineup, read_calls_for_load, load);
    if (!values_run_count(&scaled) || !may_differ(&scaled))
        return (CallChange){.ratio = 1};
    gboolean repeats =
        calls.base.lowest == calls.base.highest && calls.head.lowest == calls.head.highest &&
        (has_several_runs(&calls) ||
         (has_one_thread && MAX(calls.base.median, calls.head.median) >= ENOUGH_SAMPLES));
    /* Three standard deviations, were the calls to come at random. */
    double expected = calls.head.median / values_ratio(&scaled);
    gboolean is_far = !is_within(values_ratio(&scaled), SAME_MIX) &&
                      fabs(calls.head.median - expected) > 3 * sqrt(calls.head.median + expected);
    return (CallChange){TRUE, values_are_apart(&scaled) && ((repeats && !load->lead) || is_far),
                        values_ratio(&scaled)};
}
