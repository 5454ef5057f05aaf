/* Takes each window of the two sides to its verdicts, and lists what cannot be compared. */
#include "evstats/error.h"
#include "growth.h"
#include "trials.h"

#include <math.h>
#include <string.h>

/* The chance, at most, that the tests of a comparison find a change where there is none. */
#define FALSE_ALARM_RATE 0.05
/* For runs made in turns, the last look gets this much, and the earlier ones as much together. */
#define LAST_LOOK_FALSE_ALARM_RATE 0.005

static void list_window(Comparison *comparison, const Lineup *lineup)
{
    double counts[SIDE_COUNT] = {0};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < lineup->runs[side]->len; i++)
            counts[side] += lineup->windows[side][i] ? lineup->windows[side][i]->count : 0;
        counts[side] /= lineup->runs[side]->len;
    }
    CountChange change = {lineup->name, counts[SIDE_BASE], counts[SIDE_HEAD]};
    if (change.base == change.head)
        return;
    if (change.base > 0 && change.head > 0)
        g_array_append_val(comparison->count_changes, change);
    else
        g_ptr_array_add(change.base > 0 ? comparison->missing : comparison->added,
                        (gpointer)lineup->name);
}

static int by_name(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static GPtrArray *list_names(const GPtrArray *const *sides, char **globs)
{
    GPtrArray *names = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            GHashTableIter windows;
            gpointer name;
            g_hash_table_iter_init(&windows, ((Run *)sides[side]->pdata[i])->windows);
            while (g_hash_table_iter_next(&windows, &name, NULL))
                if (g_hash_table_add(seen, name) && globs_match(globs, name))
                    g_ptr_array_add(names, name);
        }
    }
    g_ptr_array_sort(names, by_name);
    return names;
}

const char *side_name(Side side)
{
    return side == SIDE_BASE ? "base" : "head";
}

/* Runs of one program say much the same, so the first that has a kind of warning speaks for all. */
static void list_warnings(Comparison *comparison, Side side, const GPtrArray *runs)
{
    g_autoptr(GHashTable) speakers = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < runs->len; i++) {
        Run *run = runs->pdata[i];
        for (guint k = 0; k < run->warnings->len; k++) {
            const RunWarning *warning = &g_array_index(run->warnings, RunWarning, k);
            if (!g_hash_table_contains(speakers, warning->code))
                g_hash_table_insert(speakers, (gpointer)warning->code, run);
            SideWarning listed = {side, warning->code, warning->message};
            if (g_hash_table_lookup(speakers, warning->code) == run)
                g_array_append_val(comparison->warnings, listed);
        }
    }
}

/* A stored report no longer has its samples, so it cannot be filtered afterwards. */
static gboolean check_runs(Comparison *comparison, const GPtrArray *const *sides,
                           const Filters *filters, GError **error)
{
    g_autofree char *asked = describe_sample_filters(filters);
    const char *wanted = *asked ? asked : ((Run *)sides[SIDE_BASE]->pdata[0])->sample_filters;
    for (guint side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            const Run *run = sides[side]->pdata[i];
            comparison->is_complete &= run->is_complete;
            if (!g_str_equal(run->sample_filters, wanted))
                return FAIL(error, USAGE,
                            "the runs are not filtered or renamed alike (%s against %s), and a "
                            "stored report "
                            "cannot be filtered again: make it with the same options",
                            *wanted ? wanted : "no filter",
                            *run->sample_filters ? run->sample_filters : "no filter");
        }
    }
    g_autofree char *of_windows =
        describe_filters(&(Filters){.window_globs = filters->window_globs, .to_ns = UNBOUNDED});
    g_autofree char *all = g_strjoin(" ", wanted, of_windows, NULL);
    comparison->filters = *g_strchug(all) ? g_string_chunk_insert(comparison->strings, all) : NULL;
    return TRUE;
}

static const char *reason_to_skip(const Comparison *comparison, const Gate *gate)
{
    for (guint i = 0; i < comparison->skipped->len; i++) {
        const Skipped *skipped = &g_array_index(comparison->skipped, Skipped, i);
        if (g_str_equal(skipped->metric, gate->metric) || g_str_equal(skipped->metric, gate->name))
            return skipped->reason;
    }
    return "no window of both sides has it";
}

static gboolean check_coverage(const Court *court, GError **error)
{
    const Comparison *comparison = court->comparison;
    const GArray *gates = court->gates;
    gboolean has_figures = FALSE, has_lost_samples = FALSE;
    for (guint i = 0; i < comparison->results->len; i++) {
        const Result *result = &g_array_index(comparison->results, Result, i);
        gboolean is_unclosed = g_str_equal(result->metric, UNCLOSED_METRIC);
        has_figures |= !is_unclosed || gates->len == 1;
        has_lost_samples |= is_unclosed && result->verdict == VERDICT_REGRESSED;
    }
    if (has_lost_samples) /* which may be why the figures are missing */
        return TRUE;
    for (guint i = 0; i < gates->len; i++) {
        const Gate *gate = &g_array_index(gates, Gate, i);
        gboolean is_tried = !gate->asked_as;
        for (guint k = 0; k < gates->len; k++)
            is_tried |= court->is_tried[k] &&
                        g_strcmp0(g_array_index(gates, Gate, k).asked_as, gate->asked_as) == 0;
        if (!is_tried)
            return FAIL(error, INPUT, "--metric %s cannot be compared: %s", gate->asked_as,
                        reason_to_skip(comparison, gate));
    }
    if (has_figures)
        return TRUE;
    if (!comparison->skipped->len)
        return FAIL(error, INPUT,
                    "nothing to compare: no window has samples on both sides (%u only in the "
                    "base, %u only in the head)",
                    comparison->missing->len, comparison->added->len);
    const Skipped *skipped = &g_array_index(comparison->skipped, Skipped, 0);
    return FAIL(error, INPUT, "nothing to compare: all is skipped, such as %s of \"%s\": %s",
                skipped->metric, skipped->window, skipped->reason);
}

/* By verdict, and the largest change first, where that is of interest. */
static int by_importance(gconstpointer a, gconstpointer b)
{
    const Result *first = a;
    const Result *second = b;
    if (first->verdict != second->verdict || first->verdict == VERDICT_UNCHANGED)
        return (int)first->verdict - (int)second->verdict;
    double first_size = isnan(first->change) ? INFINITY : fabs(first->change);
    double second_size = isnan(second->change) ? INFINITY : fabs(second->change);
    return (first_size < second_size) - (first_size > second_size);
}

static gboolean all_know_children(const GPtrArray *runs)
{
    for (guint i = 0; i < runs->len; i++)
        if (!((const Run *)runs->pdata[i])->knows_children)
            return FALSE;
    return TRUE;
}

static Standard choose_standard(const Court *court, Lineup *lineup, const GPtrArray *names,
                                guint max_runs)
{
    guint runs = MIN(court->comparison->base_runs, court->comparison->head_runs);
    guint test_count = 0;
    for (guint i = 0; runs >= 2 && i < names->len; i++) {
        lineup_select(lineup, names->pdata[i]);
        test_count += count_window_tests(court, lineup);
    }
    double rate = !max_runs ? FALSE_ALARM_RATE : LAST_LOOK_FALSE_ALARM_RATE;
    if (runs < max_runs && max_runs > RUNS_FOR_A_LOOK)
        rate /= max_runs - RUNS_FOR_A_LOOK;
    return (Standard){rate / MAX(test_count, 1), max_runs > 0};
}

/* A window is settled by one clear regression, or by results that are all clear. Once one has
 * regressed the gate has failed, and more runs are only for windows that seem to have, too. */
static void judge_all(const Court *court, Lineup *lineup, const GPtrArray *names)
{
    Comparison *comparison = court->comparison;
    gboolean is_all_clear = TRUE, has_clear_regression = FALSE, has_suspect = FALSE;
    for (guint i = 0; i < names->len; i++) {
        guint first = comparison->results->len;
        lineup_select(lineup, names->pdata[i]);
        list_window(comparison, lineup);
        judge_window(court, lineup);

        gboolean is_clear = TRUE, has_regressed = FALSE, is_suspect = FALSE;
        for (guint k = first; k < comparison->results->len; k++) {
            Result *result = &g_array_index(comparison->results, Result, k);
            growth_explain(lineup, result);
            comparison->verdict_counts[result->verdict]++;
            is_clear &= result->is_clear;
            has_regressed |= result->is_clear && result->verdict == VERDICT_REGRESSED;
            is_suspect |= !result->is_clear && result->change_low > 0;
        }
        is_all_clear &= is_clear || has_regressed;
        has_clear_regression |= has_regressed;
        has_suspect |= is_suspect && !has_regressed;
    }
    comparison->is_settled = is_all_clear || (has_clear_regression && !has_suspect);
}

Comparison *compare_runs(const GPtrArray *base, const GPtrArray *head,
                         const CompareOptions *options, GError **error)
{
    const GPtrArray *sides[SIDE_COUNT] = {base, head};
    g_autoptr(Comparison) comparison = g_new(Comparison, 1);
    *comparison = (Comparison){.base_runs = base->len,
                               .head_runs = head->len,
                               .is_complete = TRUE,
                               .results = g_array_new(FALSE, FALSE, sizeof(Result)),
                               .skipped = g_array_new(FALSE, FALSE, sizeof(Skipped)),
                               .count_changes = g_array_new(FALSE, FALSE, sizeof(CountChange)),
                               .warnings = g_array_new(FALSE, FALSE, sizeof(SideWarning)),
                               .added = g_ptr_array_new(),
                               .missing = g_ptr_array_new(),
                               .strings = g_string_chunk_new(1024)};
    g_autoptr(GArray) gates = gates_new(options, error);
    if (!gates || !check_runs(comparison, sides, options->filters, error))
        return NULL;

    g_autoptr(GPtrArray) names = list_names(sides, options->filters->window_globs);
    g_autoptr(Lineup) lineup = lineup_new(sides);
    g_auto(Load) load = load_find(lineup, names);
    g_autofree gboolean *is_tried = g_new0(gboolean, gates->len);
    Court court = {.gates = gates,
                   .load = &load,
                   .counts_children = all_know_children(base) && all_know_children(head),
                   .contention = fmax(contention_in(base), contention_in(head)),
                   .comparison = comparison,
                   .is_tried = is_tried};
    court.standard = choose_standard(&court, lineup, names, options->max_runs);
    judge_all(&court, lineup, names);
    if (!check_coverage(&court, error))
        return NULL;

    g_array_sort(comparison->results, by_importance);
    for (Side side = 0; side < SIDE_COUNT; side++)
        list_warnings(comparison, side, sides[side]);
    comparison->load_window = load.lead;
    comparison->fails_on_missing = options->fails_on_missing;
    comparison->has_failed = comparison->verdict_counts[VERDICT_REGRESSED] > 0 ||
                             (options->fails_on_missing && comparison->missing->len > 0);
    return g_steal_pointer(&comparison);
}

void comparison_note_failure(Comparison *comparison, Side side, const char *failure)
{
    SideWarning warning = {side, "failed", g_string_chunk_insert(comparison->strings, failure)};
    g_array_prepend_val(comparison->warnings, warning);
    comparison->has_failed = TRUE;
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->results);
    g_array_unref(comparison->skipped);
    g_array_unref(comparison->count_changes);
    g_array_unref(comparison->warnings);
    g_ptr_array_unref(comparison->added);
    g_ptr_array_unref(comparison->missing);
    g_string_chunk_free(comparison->strings);
    g_free(comparison);
}
