#include "trials.h"

#include <math.h>
#include <string.h>

#define LONE_THREAD_SHARE 0.98

/* How to read a gate's number from a run. */
typedef struct {
    const Gate *gate;
    Stat stat;
    const RunFigure *model; /* figures of another source do not count */
    gboolean adds_children;
    const Load *load;
} Measure;

/* What the gates of one window share. */
typedef struct {
    const Court *court;
    const Lineup *lineup;
    CallChange calls;
    gboolean has_few_samples;
    gboolean has_same_calls;
} Hearing;

double contention_in(const GPtrArray *runs)
{
    double contention = 1;
    for (guint i = 0; i < runs->len; i++) {
        const Run *run = runs->pdata[i];
        double share = run->busiest_thread_ns / run->cpu_ns;
        if (run->capabilities > 1 && !(share >= LONE_THREAD_SHARE))
            contention = PARALLEL_CONTENTION;
        else if (share < LONE_THREAD_SHARE)
            contention = MAX(contention, ONE_CAPABILITY_CONTENTION);
    }
    return contention;
}

static const RunFigure *figure_at(const Lineup *lineup, Side side, guint run, const char *metric)
{
    const RunWindow *window = lineup->windows[side][run];
    return window && window->count > 0 ? run_window_figure(window, metric) : NULL;
}

/* With a NULL source, any but a range. */
static const RunFigure *find_figure(const Lineup *lineup, Side side, const char *metric,
                                    const char *source)
{
    for (guint i = 0; i < lineup->runs[side]->len; i++) {
        const RunFigure *figure = figure_at(lineup, side, i, metric);
        if (figure && (source ? g_str_equal(figure->source, source) : !figure->is_range))
            return figure;
    }
    return NULL;
}

/* A figure whose source both sides have. */
static const RunFigure *find_model(const Lineup *lineup, const char *metric)
{
    for (guint i = 0; i < lineup->runs[SIDE_BASE]->len; i++) {
        const RunFigure *figure = figure_at(lineup, SIDE_BASE, i, metric);
        if (figure && !figure->is_range && find_figure(lineup, SIDE_HEAD, metric, figure->source))
            return figure;
    }
    return NULL;
}

static void skip(const Hearing *hearing, const char *metric, const char *reason)
{
    Comparison *comparison = hearing->court->comparison;
    GArray *all = comparison->skipped;
    Skipped skipped = {hearing->lineup->name,
                       g_string_chunk_insert_const(comparison->strings, metric),
                       g_string_chunk_insert_const(comparison->strings, reason)};
    if (!all->len ||
        memcmp(&g_array_index(all, Skipped, all->len - 1), &skipped, sizeof skipped) != 0)
        g_array_append_val(all, skipped);
}

static void skip_metric(const Hearing *hearing, const char *metric)
{
    const RunFigure *figures[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++) {
        figures[side] = find_figure(hearing->lineup, side, metric, NULL);
        if (!figures[side])
            figures[side] = find_figure(hearing->lineup, side, metric, RANGE_SOURCE);
    }
    const RunFigure *base = figures[SIDE_BASE];
    const RunFigure *head = figures[SIDE_HEAD];
    if (base && head && !g_str_equal(base->source, head->source)) {
        g_autofree char *reason =
            g_strdup_printf("its sources differ (%s, %s)", base->source, head->source);
        skip(hearing, metric, reason);
    } else if (base || head) {
        skip(hearing, metric,
             (base ? base : head)->is_range ? "it is only a range; withWindow gives exact bytes"
                                            : "only one side has it");
    }
}

static gboolean has_forked(const Lineup *lineup, Side side)
{
    for (guint i = 0; i < lineup->runs[side]->len; i++)
        if (figure_at(lineup, side, i, "children_cpu") ||
            figure_at(lineup, side, i, "children_alloc"))
            return TRUE;
    return FALSE;
}

static gboolean knows_children_of(const Lineup *lineup, Side side, const Gate *gate)
{
    const RunFigure *figure = find_figure(lineup, side, gate->children_metric, NULL);
    return figure ? !isnan(figure->stats[STAT_TOTAL]) : !has_forked(lineup, side);
}

/* What the children add. Only totals and averages add up; other statistics are a mere guide. */
static double children_part(const RunWindow *window, const Measure *measure)
{
    const RunFigure *figure = run_window_figure(window, measure->gate->children_metric);
    if (!figure)
        return 0;
    if (figure->is_range)
        return NAN;
    if (measure->stat == STAT_TOTAL || measure->stat == STAT_AVG)
        return figure->stats[STAT_TOTAL] / (measure->stat == STAT_AVG ? window->count : 1);
    return figure->count < window->count ? 0 : figure->stats[measure->stat];
}

static double read_measure(const Place *place, gconstpointer data)
{
    const Measure *measure = data;
    const RunWindow *window = place->window;
    const RunFigure *figure = run_window_figure(window, measure->gate->metric);
    if (!figure || window->count == 0 || !g_str_equal(figure->source, measure->model->source))
        return NAN;
    gboolean is_whole_work = measure->stat == STAT_TOTAL && measure->gate->use == USE_TOTALS;
    double value = is_whole_work && figure->count < window->count
                       ? figure->stats[STAT_AVG] * window->count
                       : figure->stats[measure->stat];
    value += measure->adds_children ? children_part(window, measure) : 0;
    return is_whole_work ? value / load_in_run(measure->load, place) : value;
}

static Values read_as(const Lineup *lineup, Measure measure, Stat stat)
{
    measure.stat = stat;
    return lineup_read(lineup, read_measure, &measure);
}

static double ratio_as(const Lineup *lineup, const Measure *measure, Stat stat)
{
    g_auto(Values) values = read_as(lineup, *measure, stat);
    return values_ratio(&values);
}

static Hearing open_hearing(const Court *court, const Lineup *lineup)
{
    g_auto(Values) calls = lineup_read(lineup, read_calls, NULL);
    Hearing hearing = {court, lineup,
                       load_explain_calls(court->load, lineup, court->contention == 1),
                       .has_same_calls = calls.base.median == calls.head.median};
    double base_samples = calls.base.median * calls.base.count;
    double head_samples = calls.head.median * calls.head.count;
    hearing.has_few_samples =
        (hearing.calls.is_certain ? MAX(base_samples, head_samples)
                                  : MIN(base_samples, head_samples)) < ENOUGH_SAMPLES;
    return hearing;
}

/* FALSE if the gate is not for this window. The model is NULL if the sides have none in common. */
static gboolean choose_measure(const Hearing *hearing, const Gate *gate, Measure *measure)
{
    const Lineup *lineup = hearing->lineup;
    if (gate->use == (hearing->calls.needs_totals ? USE_PER_CALL : USE_TOTALS) || gate->is_unclosed)
        return FALSE;
    gboolean has_children = gate->children_metric && hearing->court->counts_children &&
                            (has_forked(lineup, SIDE_BASE) || has_forked(lineup, SIDE_HEAD)) &&
                            knows_children_of(lineup, SIDE_BASE, gate) &&
                            knows_children_of(lineup, SIDE_HEAD, gate);
    gboolean adds_up = gate->stat == STAT_AVG || gate->stat == STAT_TOTAL;
    *measure = (Measure){gate, gate->stat, find_model(lineup, gate->metric),
                         has_children && adds_up, hearing->court->load};
    return !has_children || adds_up || gate->use == USE_ALWAYS;
}

static Trial open_trial(const Hearing *hearing, const Measure *measure)
{
    const Lineup *lineup = hearing->lineup;
    const Gate *gate = measure->gate;
    const CallChange *calls = &hearing->calls;
    Trial trial = {gate,
                   read_as(lineup, *measure, gate->stat),
                   FALSE,
                   NAN,
                   NAN,
                   NAN,
                   hearing->court->contention};
    if (gate->use == USE_ALWAYS)
        return trial;
    trial.has_few_samples = hearing->has_few_samples;
    trial.calls_ratio = calls->is_certain ? calls->ratio : NAN;
    if (gate->is_exact && calls->needs_totals && !calls->is_certain)
        trial.typical_ratio = ratio_as(lineup, measure, STAT_AVG);
    /* A load that got further met other inputs. */
    if (hearing->court->load->lead && !hearing->has_same_calls)
        trial.contention = MAX(trial.contention, ONE_CAPABILITY_CONTENTION);
    if (gate->is_secondary) {
        double median_ratio = ratio_as(lineup, measure, STAT_P50);
        /* Where the p50 has a result of its own, it speaks for itself. */
        gboolean has_own_result =
            !isnan(median_ratio) && !calls->needs_totals && !measure->adds_children;
        trial.typical_ratio = has_own_result ? 1 : median_ratio * calls->ratio;
        /* On a busy machine, a tenth of the samples may well wait for a core. */
        if (!g_str_equal(gate->metric, "wall"))
            trial.tail_ratio = ratio_as(lineup, measure, STAT_P90);
    }
    return trial;
}

guint count_window_tests(const Court *court, const Lineup *lineup)
{
    Hearing hearing = open_hearing(court, lineup);
    guint count = 0;
    for (guint i = 0; i < court->gates->len; i++) {
        Measure measure;
        if (!choose_measure(&hearing, &g_array_index(court->gates, Gate, i), &measure) ||
            !measure.model)
            continue;
        Trial trial = {measure.gate, .values = read_as(lineup, measure, measure.stat)};
        count += trial_has_test(&trial) ||
                 (!measure.gate->is_exact && values_run_count(&trial.values) >= 2);
        values_clear(&trial.values);
    }
    return count;
}

/* A minimum far below the median is one odd sample, such as the first insertion into a table, and
 * moves with the order in which threads ran. */
static gboolean has_minimum_moved(const Hearing *hearing, const Measure *measure,
                                  const Values *minima)
{
    const Series *base = &minima->base;
    const Series *head = &minima->head;
    if (values_run_count(minima) >= RUNS_FOR_A_TEST && base->lowest == base->highest &&
        head->lowest == head->highest)
        return TRUE;
    g_auto(Values) medians = read_as(hearing->lineup, *measure, STAT_P50);
    double oddness =
        fmin(medians.base.median, medians.head.median) - 2 * fmin(base->median, head->median);
    return fmax(head->lowest - base->highest, base->lowest - head->highest) > fmax(oddness / 2, 0);
}

/* Contention adds bytes to some samples, but only the code can add them to all. */
static void judge_minimum(const Hearing *hearing, const Measure *measure, Result *result)
{
    const Gate *gate = measure->gate;
    gboolean may_be_luck =
        result->verdict == VERDICT_INCONCLUSIVE || result->verdict == VERDICT_UNCHANGED;
    gboolean is_clearly_less = result->change_high < 0 || result->change < -0.4;
    if (!gate->is_exact || gate->use == USE_ALWAYS || !may_be_luck || is_clearly_less ||
        hearing->has_few_samples || hearing->calls.is_certain || measure->adds_children ||
        (hearing->court->contention == 1 && hearing->has_same_calls))
        return;
    g_auto(Values) minima = read_as(hearing->lineup, *measure, STAT_MIN);
    if (!values_run_count(&minima) || !has_minimum_moved(hearing, measure, &minima))
        return;
    g_autofree char *name = g_strconcat(gate->metric, ".", stat_names[STAT_MIN], NULL);
    Result minimum = {.window = result->window, .source = result->source, .unit = result->unit};
    minimum.metric = g_string_chunk_insert_const(hearing->court->comparison->strings, name);
    trial_judge(&(Trial){gate, minima, FALSE, NAN, NAN, NAN, 1}, &hearing->court->standard,
                &minimum);
    /* Cheaper samples are no gain if the average may have risen. */
    if (minimum.verdict == VERDICT_REGRESSED ||
        (minimum.verdict == VERDICT_IMPROVED && result->change < 0))
        *result = minimum;
}

static double read_cause(const Place *place, gconstpointer cause)
{
    return place->window->count > 0 ? place->window->cause_ns[*(const Cause *)cause] : NAN;
}

static void find_grown_cause(const Lineup *lineup, Result *result)
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        g_auto(Values) values = lineup_read(lineup, read_cause, &cause);
        double growth_ns = values.head.median - values.base.median;
        if (growth_ns > result->growth_ns) {
            result->growth_ns = growth_ns;
            result->grown_cause = cause;
            result->has_grown_cause = TRUE;
        }
    }
}

/* Whether the change may be work that went into, or came out of, children that are not counted. */
static gboolean may_have_moved(const Hearing *hearing, const Measure *measure, Verdict verdict)
{
    if (!measure->gate->children_metric || measure->adds_children)
        return FALSE;
    gboolean head_forks = has_forked(hearing->lineup, SIDE_HEAD);
    return verdict == VERDICT_IMPROVED
               ? head_forks
               : verdict == VERDICT_REGRESSED && hearing->court->counts_children && !head_forks &&
                     measure->gate->use != USE_ALWAYS && has_forked(hearing->lineup, SIDE_BASE);
}

/* FALSE if a side has no run that knows the statistic. */
static gboolean judge_measure(const Hearing *hearing, const Measure *measure, Result *result)
{
    const Court *court = hearing->court;
    const Gate *gate = measure->gate;
    Trial trial = open_trial(hearing, measure);
    g_auto(Values) values = trial.values;
    if (!values_run_count(&values))
        return FALSE;
    *result =
        (Result){.window = hearing->lineup->name,
                 .metric = g_string_chunk_insert_const(court->comparison->strings, gate->name),
                 .source = measure->model->source,
                 .unit = measure->model->unit,
                 .has_children = measure->adds_children,
                 .is_per_load = gate->use == USE_TOTALS && court->load->lead};
    trial_judge(&trial, &court->standard, result);
    judge_minimum(hearing, measure, result);
    if (may_have_moved(hearing, measure, result->verdict))
        result->verdict = VERDICT_INCONCLUSIVE;
    if (result->verdict == VERDICT_REGRESSED && gate->use != USE_TOTALS &&
        g_str_equal(gate->metric, "wall"))
        find_grown_cause(hearing->lineup, result);
    return TRUE;
}

/* Whether samples have stopped closing. */
static gboolean add_unclosed(const Court *court, const Lineup *lineup)
{
    for (guint i = 0; i < court->gates->len; i++) {
        const Gate *gate = &g_array_index(court->gates, Gate, i);
        Result result;
        court->is_tried[i] |= gate->is_unclosed;
        if (gate->is_unclosed && judge_unclosed(lineup, gate, &result)) {
            g_array_append_val(court->comparison->results, result);
            return result.verdict == VERDICT_REGRESSED;
        }
    }
    return FALSE;
}

static double read_if_closed(const Place *place, G_GNUC_UNUSED gconstpointer unused)
{
    return place->window->count > 0 ? 1 : NAN;
}

void judge_window(const Court *court, const Lineup *lineup)
{
    gboolean has_lost_samples = add_unclosed(court, lineup);
    g_auto(Values) closed = lineup_read(lineup, read_if_closed, NULL);
    if (!values_run_count(&closed))
        return;
    Hearing hearing = open_hearing(court, lineup);
    for (guint i = 0; i < court->gates->len; i++) {
        const Gate *gate = &g_array_index(court->gates, Gate, i);
        Measure measure;
        Result result;
        if (!choose_measure(&hearing, gate, &measure))
            continue;
        if (!measure.model) {
            skip_metric(&hearing, gate->metric);
        } else if (!judge_measure(&hearing, &measure, &result)) {
            skip(&hearing, gate->name, "a side's logs cannot support it");
        } else {
            if (has_lost_samples && result.verdict == VERDICT_IMPROVED)
                result.verdict = VERDICT_INCONCLUSIVE;
            g_array_append_val(court->comparison->results, result);
            court->is_tried[i] = TRUE;
        }
    }
}
