#include "verdict.h"

#include "welch.h"

#include <math.h>

#define FALSE_ALARM_RATE 0.05
#define ALWAYS_FAILING_RATIO 2.0
/* Keeps a change of exactly the threshold from passing it by a rounding error. */
#define ROUNDING 1e-12

/* One side's values, rising. */
typedef struct {
    const double *values;
    double *logs;
    guint count;
} Side;

const char *verdict_name(Verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {"regressed", "improved", "inconclusive",
                                                     "unchanged"};
    return names[verdict];
}

gboolean trial_has_test(const Trial *trial)
{
    return !trial->gate->is_exact && MIN(trial->base->len, trial->head->len) >= RUNS_FOR_A_TEST;
}

static int rising(gconstpointer a, gconstpointer b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* A time of 0 is one below the clock's grain, and counts as 1 ns. */
static Side side_of(GArray *values)
{
    g_array_sort(values, rising);
    Side side = {&g_array_index(values, double, 0), g_new(double, values->len), values->len};
    for (guint i = 0; i < side.count; i++)
        side.logs[i] = log(MAX(side.values[i], 1));
    return side;
}

/* The test is of geometric means. Without it, the median keeps one odd run from deciding. */
static double centre_of(const Side *side, gboolean has_test)
{
    const double *values = side->values;
    if (has_test && values[0] != values[side->count - 1])
        return exp(mean_of(side->logs, side->count));
    return (values[(side->count - 1) / 2] + values[side->count / 2]) / 2;
}

static gboolean exceeds(const Gate *gate, double high, double low, double threshold)
{
    return high > (gate->is_exact ? low : MAX(low, 1)) * (1 + threshold + ROUNDING);
}

/* Whether each run is that much above the other side's run of the same rank. */
static gboolean is_above_in_every_run(const Gate *gate, const Side *high, const Side *low)
{
    guint ranks = MAX(high->count, low->count);
    for (guint64 rank = 0; rank < ranks; rank++)
        if (high->values[rank * high->count / ranks] <
            MAX(low->values[rank * low->count / ranks], 1) *
                MAX(ALWAYS_FAILING_RATIO, 1 + gate->threshold))
            return FALSE;
    return TRUE;
}

/* Whether a change past the threshold is more than the runs' own scatter. */
static gboolean is_certain(const Trial *trial, const Side *high, const Side *low, guint test_count)
{
    const Gate *gate = trial->gate;
    if (gate->is_exact)
        return exceeds(gate, high->values[0], low->values[low->count - 1], gate->threshold);
    if (!trial_has_test(trial))
        return trial->is_decisive && exceeds(gate, centre_of(high, FALSE), centre_of(low, FALSE),
                                             gate->few_runs_threshold);
    Welch welch = welch_compare(low->logs, low->count, high->logs, high->count);
    return welch_p_value(&welch) < FALSE_ALARM_RATE / test_count ||
           (trial->is_decisive && is_above_in_every_run(gate, high, low));
}

void trial_judge(Trial *trial, guint test_count, Result *result)
{
    const Gate *gate = trial->gate;
    Side base = side_of(trial->base);
    Side head = side_of(trial->head);
    result->base_runs = base.count;
    result->head_runs = head.count;
    result->base = centre_of(&base, trial_has_test(trial));
    result->head = centre_of(&head, trial_has_test(trial));
    result->change = result->base > 0   ? result->head / result->base - 1
                     : result->head > 0 ? NAN
                                        : 0;

    result->change_low = result->change_high = NAN;
    if (MIN(base.count, head.count) >= 2 && base.values[0] >= 1 && head.values[0] >= 1) {
        Welch welch = welch_compare(base.logs, base.count, head.logs, head.count);
        double margin = welch_margin(&welch);
        result->change_low = expm1(welch.difference - margin);
        result->change_high = expm1(welch.difference + margin);
    }

    result->verdict = VERDICT_UNCHANGED;
    if (exceeds(gate, result->head, result->base, gate->threshold))
        result->verdict =
            is_certain(trial, &head, &base, test_count) ? VERDICT_REGRESSED : VERDICT_INCONCLUSIVE;
    else if (exceeds(gate, result->base, result->head, gate->threshold))
        result->verdict =
            is_certain(trial, &base, &head, test_count) ? VERDICT_IMPROVED : VERDICT_INCONCLUSIVE;
    g_free(base.logs);
    g_free(head.logs);
}
