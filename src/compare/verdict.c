#include "verdict.h"

#include "welch.h"

#include <math.h>

#define ALWAYS_FAILING_RATIO 2.0
#define HUGE_RATIO 10.0
/* Threads that share data across cores lose up to this much a sample to the caches, in some runs.
 */
#define CACHE_NS 5000
/* Keeps a change of exactly the threshold from passing it by a rounding error. */
#define ROUNDING 1e-12

/* A trial seen from the side that is higher, so that one set of rules serves both directions. */
typedef struct {
    const Trial *trial;
    const Series *high, *low;
    double ratio, typical_ratio, tail_ratio, calls_ratio;
    gboolean is_significant;
    Unit unit;
} Change;

const char *verdict_name(Verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {"regressed", "improved", "inconclusive",
                                                     "unchanged"};
    return names[verdict];
}

static double spread_of(const Values *values)
{
    return MAX(values->base.highest - values->base.lowest,
               values->head.highest - values->head.lowest);
}

gboolean trial_has_test(const Trial *trial)
{
    const Gate *gate = trial->gate;
    if (gate->is_exact && (gate->use == USE_ALWAYS || spread_of(&trial->values) == 0))
        return FALSE;
    return values_run_count(&trial->values) >= RUNS_FOR_A_TEST;
}

/* A time of 0 is one below the clock's grain, and counts as 1 ns. */
static double *logarithms(const double *values, guint count)
{
    double *logs = g_new(double, count);
    for (guint i = 0; i < count; i++)
        logs[i] = log(MAX(values[i], 1));
    return logs;
}

static Welch compare_logarithms(const Values *values, gboolean is_paired)
{
    const Series *base = &values->base;
    const Series *head = &values->head;
    is_paired &= base->run_count == head->run_count && values_run_count(values) == base->run_count;
    g_autofree double *base_logs = logarithms(is_paired ? base->by_run : base->rising, base->count);
    g_autofree double *head_logs = logarithms(is_paired ? head->by_run : head->rising, head->count);
    return is_paired ? yuen_compare_pairs(base_logs, head_logs, base->count)
                     : welch_compare(base_logs, base->count, head_logs, head->count);
}

static gboolean exceeds(const Gate *gate, double high, double low, double threshold)
{
    return high > (gate->is_exact ? low : MAX(low, 1)) * (1 + threshold + ROUNDING);
}

static gboolean is_above_in_all(const Change *change, double threshold)
{
    return exceeds(change->trial->gate, change->high->lowest, change->low->highest, threshold);
}

/* Whether each run is that much above the other side's run of the same rank. */
static gboolean is_above_by_rank(const Change *change, double ratio)
{
    const Series *high = change->high;
    const Series *low = change->low;
    guint ranks = MAX(high->count, low->count);
    for (guint64 rank = 0; rank < ranks; rank++)
        if (high->rising[rank * high->count / ranks] <
            MAX(low->rising[rank * low->count / ranks], 1) * ratio)
            return FALSE;
    return TRUE;
}

static gboolean is_borne_out(const Change *change, double ratio)
{
    return isnan(change->typical_ratio) || change->typical_ratio >= ratio;
}

/* A total that rose with its calls, and by more than a run's luck. */
static gboolean follows_calls(const Change *change)
{
    return change->calls_ratio > 1 &&
           change->ratio >= CLAMP(sqrt(change->calls_ratio), 1.25, ALWAYS_FAILING_RATIO);
}

static gboolean is_count_certain(const Change *change)
{
    const Trial *trial = change->trial;
    double threshold = trial->gate->threshold;
    if (trial_has_test(trial) && change->is_significant)
        return TRUE;
    if (!is_above_in_all(change, threshold))
        return FALSE;
    if (trial->gate->use == USE_ALWAYS || follows_calls(change))
        return TRUE;
    double spread = spread_of(&trial->values);
    guint runs = change->high->count + change->low->count;
    gboolean repeats =
        change->high->lowest - change->low->highest > 10 * spread && runs >= (spread > 0 ? 4 : 3);
    double contention = spread > threshold * change->low->lowest
                            ? MAX(trial->contention, ONE_CAPABILITY_CONTENTION)
                            : trial->contention;
    return repeats ||
           (is_above_in_all(change, contention - 1) && is_borne_out(change, 1 + threshold));
}

static gboolean is_timing_certain(const Change *change)
{
    const Trial *trial = change->trial;
    const Gate *gate = trial->gate;
    guint runs = values_run_count(&trial->values);
    if (change->is_significant && runs >= RUNS_FOR_A_TEST)
        return TRUE;
    if (trial->contention == PARALLEL_CONTENTION && gate->use == USE_PER_CALL &&
        change->unit == UNIT_NS && change->high->median - change->low->median < CACHE_NS &&
        change->ratio < HUGE_RATIO)
        return FALSE;
    if (change->is_significant && is_above_in_all(change, gate->few_runs_threshold))
        return TRUE;
    if (trial->has_few_samples)
        return FALSE;
    if (follows_calls(change) || (is_above_in_all(change, HUGE_RATIO - 1) &&
                                  (runs >= 3 || change->tail_ratio >= HUGE_RATIO)))
        return TRUE;
    if (runs < RUNS_FOR_A_TEST)
        return exceeds(gate, change->high->median, change->low->median, gate->few_runs_threshold) &&
               is_borne_out(change, 1 + gate->few_runs_threshold);
    double ratio = MAX(ALWAYS_FAILING_RATIO, 1 + gate->threshold);
    return is_above_by_rank(change, ratio) && is_borne_out(change, ratio);
}

static double change_between(double base, double head)
{
    return base > 0 ? head / base - 1 : head > 0 ? NAN : 0;
}

/* The test is of geometric means. Without it, the median keeps one odd run from deciding. The
 * result is the p-value of the change, in its own direction. */
static double estimate(const Trial *trial, const Standard *standard, Result *result)
{
    const Series *base = &trial->values.base;
    const Series *head = &trial->values.head;
    result->base_runs = base->count;
    result->head_runs = head->count;
    result->base = base->median;
    result->head = head->median;
    result->change_low = result->change_high = NAN;
    double p_value = 1;
    if (values_run_count(&trial->values) >= 2) {
        Welch welch = compare_logarithms(&trial->values, standard->is_paired);
        if (trial_has_test(trial) && base->lowest < base->highest)
            result->base = exp(welch.first_mean);
        if (trial_has_test(trial) && head->lowest < head->highest)
            result->head = exp(welch.first_mean + welch.difference);
        if (base->lowest >= 1 && head->lowest >= 1) {
            double margin = welch_margin(&welch);
            result->change_low = expm1(welch.difference - margin);
            result->change_high = expm1(welch.difference + margin);
        }
        welch.difference *= result->head < result->base ? -1 : 1;
        p_value = welch_p_value(&welch);
    }
    result->change = change_between(result->base, result->head);
    return p_value;
}

/* An average scatters far more than a median, so it is given twice the room. */
static gboolean is_clear(const Gate *gate, const Result *result)
{
    if (result->verdict == VERDICT_REGRESSED)
        return !(result->change_low <= gate->threshold);
    double room = gate->stat == STAT_P50 || gate->use == USE_ALWAYS ? 1 : 2;
    return result->change <= gate->threshold && !(result->change_high > room * gate->threshold);
}

void trial_judge(const Trial *trial, const Standard *standard, Result *result)
{
    const Gate *gate = trial->gate;
    const Values *values = &trial->values;
    gboolean is_significant = estimate(trial, standard, result) < standard->significance;
    gboolean has_risen = exceeds(gate, result->head, result->base, gate->threshold);
    if (has_risen || exceeds(gate, result->base, result->head, gate->threshold)) {
        double power = has_risen ? 1 : -1;
        Change change = {trial,
                         has_risen ? &values->head : &values->base,
                         has_risen ? &values->base : &values->head,
                         pow(result->head / result->base, power),
                         pow(trial->typical_ratio, power),
                         pow(trial->tail_ratio, power),
                         pow(trial->calls_ratio, power),
                         is_significant,
                         result->unit};
        gboolean is_certain =
            gate->is_exact ? is_count_certain(&change) : is_timing_certain(&change);
        result->verdict = !is_certain ? VERDICT_INCONCLUSIVE
                          : has_risen ? VERDICT_REGRESSED
                                      : VERDICT_IMPROVED;
    } else {
        gboolean is_wide = result->change_high > gate->threshold + ROUNDING ||
                           result->change_low < -gate->threshold - ROUNDING;
        result->verdict = is_wide ? VERDICT_INCONCLUSIVE : VERDICT_UNCHANGED;
    }
    result->is_clear = is_clear(gate, result);
}

static double read_unclosed(const Place *place, G_GNUC_UNUSED gconstpointer unused)
{
    return place->window->unclosed;
}

static double read_unclosed_share(const Place *place, G_GNUC_UNUSED gconstpointer unused)
{
    return place->window->unclosed / read_calls(place, NULL);
}

/* A server is stopped with some requests under way, so a few unclosed samples are no news. */
gboolean judge_unclosed(const Lineup *lineup, const Gate *gate, Result *result)
{
    g_auto(Values) counts = lineup_read(lineup, read_unclosed, NULL);
    if (!values_run_count(&counts) || counts.base.highest + counts.head.highest == 0)
        return FALSE;
    g_auto(Values) shares = lineup_read(lineup, read_unclosed_share, NULL);
    *result = (Result){.window = lineup->name,
                       .metric = UNCLOSED_METRIC,
                       .source = "markers",
                       .unit = UNIT_COUNT,
                       .base_runs = counts.base.count,
                       .head_runs = counts.head.count,
                       .base = counts.base.median,
                       .head = counts.head.median,
                       .change = change_between(counts.base.median, counts.head.median),
                       .change_low = NAN,
                       .change_high = NAN,
                       .verdict = VERDICT_UNCHANGED};
    double rise = shares.head.median - shares.base.median;
    double gap =
        MAX(shares.head.lowest - shares.base.highest, shares.base.lowest - shares.head.highest);
    gboolean is_far = fabs(result->head - result->base) > 3 * sqrt(result->head + result->base);
    gboolean repeats = values_run_count(&shares) >= 2 && gap > 2 * spread_of(&shares) &&
                       (is_far || values_run_count(&shares) >= RUNS_FOR_A_TEST);
    gboolean is_certain = repeats || (gap > 0.05 && is_far) || gap >= 0.5;
    if (fabs(rise) > gate->threshold)
        result->verdict = !is_certain ? VERDICT_INCONCLUSIVE
                          : rise > 0  ? VERDICT_REGRESSED
                                      : VERDICT_IMPROVED;
    result->is_clear = result->verdict != VERDICT_INCONCLUSIVE;
    return TRUE;
}
