/* Lines up the two sides' windows and figures, and lists what cannot be lined up. */
#include "evstats/error.h"
#include "verdict.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BASE,
    HEAD,
    SIDE_COUNT
};

/* A window in those runs of each side that have samples of it. */
typedef struct {
    const char *name;
    GPtrArray *sides[SIDE_COUNT]; /* of RunWindow */
} Lineup;

static void clear_trial(gpointer data)
{
    Trial *trial = data;
    g_array_unref(trial->base);
    g_array_unref(trial->head);
}

static void skip(Comparison *comparison, const char *window, const char *metric, const char *reason)
{
    GArray *all = comparison->skipped;
    Skipped skipped = {window, g_string_chunk_insert_const(comparison->strings, metric),
                       g_string_chunk_insert_const(comparison->strings, reason)};
    if (!all->len ||
        memcmp(&g_array_index(all, Skipped, all->len - 1), &skipped, sizeof skipped) != 0)
        g_array_append_val(all, skipped);
}

/* The metric's figure in the first run, if it is of one kind in all; else NULL, with a reason
 * unless no run has it. */
static const RunFigure *common_figure(const Lineup *lineup, const char *metric, char **reason)
{
    const RunFigure *first = NULL;
    gboolean is_lacking = FALSE;
    for (guint side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < lineup->sides[side]->len; i++) {
            const RunFigure *figure = run_window_figure(lineup->sides[side]->pdata[i], metric);
            is_lacking |= !figure;
            first = first ? first : figure;
            if (figure && !g_str_equal(figure->source, first->source)) {
                *reason =
                    g_strdup_printf("its sources differ (%s, %s)", first->source, figure->source);
                return NULL;
            }
        }
    }
    if (first && (is_lacking || first->is_range))
        *reason = g_strdup(first->is_range ? "it is only a range; withWindow gives exact bytes"
                                           : "not every run has it");
    return *reason ? NULL : first;
}

/* NULL if a run does not know the statistic. */
static GArray *collect(const GPtrArray *windows, const char *metric, Stat stat)
{
    g_autoptr(GArray) values = g_array_new(FALSE, FALSE, sizeof(double));
    for (guint i = 0; i < windows->len; i++) {
        double value = run_window_figure(windows->pdata[i], metric)->stats[stat];
        if (isnan(value))
            return NULL;
        g_array_append_val(values, value);
    }
    return g_steal_pointer(&values);
}

static void find_grown_cause(const Lineup *lineup, Result *result)
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        double means_ns[SIDE_COUNT] = {0};
        for (guint side = 0; side < SIDE_COUNT; side++)
            for (guint i = 0; i < lineup->sides[side]->len; i++)
                means_ns[side] += ((RunWindow *)lineup->sides[side]->pdata[i])->cause_ns[cause] /
                                  lineup->sides[side]->len;
        if (means_ns[HEAD] - means_ns[BASE] > result->growth_ns) {
            result->growth_ns = means_ns[HEAD] - means_ns[BASE];
            result->grown_cause = cause;
            result->has_grown_cause = TRUE;
        }
    }
}

/* Adds a trial, and a result that awaits its verdict, for each gate that the window allows. */
static void add_trials(Comparison *comparison, const Lineup *lineup, const GArray *gates,
                       GArray *trials)
{
    const Gate *last_tried = NULL;
    for (guint i = 0; i < gates->len; i++) {
        const Gate *gate = &g_array_index(gates, Gate, i);
        g_autofree char *reason = NULL;
        const RunFigure *figure = common_figure(lineup, gate->metric, &reason);
        if (reason)
            skip(comparison, lineup->name, gate->metric, reason);
        if (!figure)
            continue;
        g_autoptr(GArray) base = collect(lineup->sides[BASE], gate->metric, gate->stat);
        g_autoptr(GArray) head = collect(lineup->sides[HEAD], gate->metric, gate->stat);
        if (!base || !head) {
            skip(comparison, lineup->name, gate->name, "a run's log cannot support it");
            continue;
        }

        gboolean has_primary = last_tried && g_str_equal(last_tried->metric, gate->metric);
        Trial trial = {gate, !gate->is_secondary || !has_primary, g_steal_pointer(&base),
                       g_steal_pointer(&head)};
        Result result = {.window = lineup->name,
                         .metric = g_string_chunk_insert_const(comparison->strings, gate->name),
                         .source = figure->source,
                         .unit = figure->unit};
        if (g_str_equal(gate->metric, "wall"))
            find_grown_cause(lineup, &result);
        g_array_append_val(trials, trial);
        g_array_append_val(comparison->results, result);
        last_tried = gate;
    }
}

static void add_window(Comparison *comparison, const char *name, const GPtrArray *const *sides,
                       const GArray *gates, GArray *trials)
{
    g_autoptr(GPtrArray) base = g_ptr_array_new();
    g_autoptr(GPtrArray) head = g_ptr_array_new();
    Lineup lineup = {name, {base, head}};
    double counts[SIDE_COUNT] = {0};
    for (guint side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            RunWindow *window = g_hash_table_lookup(((Run *)sides[side]->pdata[i])->windows, name);
            if (window) {
                g_ptr_array_add(lineup.sides[side], window);
                counts[side] += window->count;
            }
        }
        counts[side] /= sides[side]->len;
    }
    if (!base->len || !head->len) {
        g_ptr_array_add(base->len ? comparison->missing : comparison->added, (gpointer)name);
        return;
    }
    CountChange change = {name, counts[BASE], counts[HEAD]};
    if (change.base != change.head)
        g_array_append_val(comparison->count_changes, change);
    add_trials(comparison, &lineup, gates, trials);
}

static GList *list_names(const GPtrArray *const *sides, char **globs)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            GHashTableIter windows;
            gpointer name;
            g_hash_table_iter_init(&windows, ((Run *)sides[side]->pdata[i])->windows);
            while (g_hash_table_iter_next(&windows, &name, NULL))
                if (globs_match(globs, name))
                    g_hash_table_add(names, name);
        }
    }
    return g_list_sort(g_hash_table_get_keys(names), (GCompareFunc)strcmp);
}

/* A stored report no longer has its samples, so it cannot be filtered afterwards. */
static gboolean check_runs(Comparison *comparison, const GPtrArray *const *sides,
                           const Filters *filters, GError **error)
{
    g_autofree char *asked = describe_sample_filters(filters);
    const char *wanted = *asked ? asked : ((Run *)sides[BASE]->pdata[0])->sample_filters;
    for (guint side = 0; side < SIDE_COUNT; side++) {
        for (guint i = 0; i < sides[side]->len; i++) {
            const Run *run = sides[side]->pdata[i];
            comparison->is_complete &= run->is_complete;
            if (!g_str_equal(run->sample_filters, wanted))
                return FAIL(error, USAGE,
                            "the runs are not filtered alike (%s against %s), and a stored report "
                            "cannot be filtered again: make it with the same options",
                            *wanted ? wanted : "no filter",
                            *run->sample_filters ? run->sample_filters : "no filter");
        }
    }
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

static gboolean check_coverage(const Comparison *comparison, const GArray *gates,
                               const GArray *trials, GError **error)
{
    for (guint i = 0; i < gates->len; i++) {
        const Gate *gate = &g_array_index(gates, Gate, i);
        gboolean is_tried = !gate->asked_as;
        for (guint k = 0; k < trials->len && !is_tried; k++) {
            const Gate *tried = g_array_index(trials, Trial, k).gate;
            is_tried = tried == gate || tried->asked_as == gate->asked_as;
        }
        if (!is_tried)
            return FAIL(error, INPUT, "--metric %s cannot be compared: %s", gate->asked_as,
                        reason_to_skip(comparison, gate));
    }
    if (trials->len)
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

static void judge_all(Comparison *comparison, GArray *trials)
{
    guint test_count = 0;
    for (guint i = 0; i < trials->len; i++)
        test_count += (guint)trial_has_test(&g_array_index(trials, Trial, i));
    for (guint i = 0; i < trials->len; i++) {
        Result *result = &g_array_index(comparison->results, Result, i);
        trial_judge(&g_array_index(trials, Trial, i), test_count, result);
        result->has_grown_cause &= result->verdict == VERDICT_REGRESSED;
        comparison->verdict_counts[result->verdict]++;
    }
    g_array_sort(comparison->results, by_importance);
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
                               .added = g_ptr_array_new(),
                               .missing = g_ptr_array_new(),
                               .strings = g_string_chunk_new(1024)};
    g_autoptr(GArray) gates = gates_new(options, error);
    if (!gates || !check_runs(comparison, sides, options->filters, error))
        return NULL;

    g_autoptr(GArray) trials = g_array_new(FALSE, FALSE, sizeof(Trial));
    g_array_set_clear_func(trials, clear_trial);
    g_autoptr(GList) names = list_names(sides, options->filters->window_globs);
    for (const GList *name = names; name; name = name->next)
        add_window(comparison, name->data, sides, gates, trials);
    if (!check_coverage(comparison, gates, trials, error))
        return NULL;

    judge_all(comparison, trials);
    comparison->has_failed = comparison->verdict_counts[VERDICT_REGRESSED] > 0 ||
                             (options->fails_on_missing && comparison->missing->len > 0);
    return g_steal_pointer(&comparison);
}

void comparison_free(Comparison *comparison)
{
    g_array_unref(comparison->results);
    g_array_unref(comparison->skipped);
    g_array_unref(comparison->count_changes);
    g_ptr_array_unref(comparison->added);
    g_ptr_array_unref(comparison->missing);
    g_string_chunk_free(comparison->strings);
    g_free(comparison);
}
