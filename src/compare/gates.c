#include "gates.h"

#include "evstats/error.h"

#include <math.h>
#include <string.h>

#define EXACT_THRESHOLD 0.01
#define TIMING_THRESHOLD 0.05
#define FEW_RUNS_THRESHOLD 1.0

static void clear_gate(gpointer data)
{
    Gate *gate = data;
    g_free(gate->metric);
    g_free(gate->name);
}

static gboolean is_exact(const char *metric)
{
    return g_str_equal(metric, "alloc") || g_str_equal(metric, "instructions");
}

static void add_gate(GArray *gates, const char *metric, Stat stat, Use use, const char *asked_as)
{
    gboolean is_secondary = use != USE_ALWAYS && stat != STAT_P50 && !is_exact(metric);
    for (guint i = 0; i < gates->len; i++) {
        Gate *twin = &g_array_index(gates, Gate, i);
        if (twin->stat == stat && g_str_equal(twin->metric, metric)) {
            twin->is_secondary &= is_secondary;
            twin->use = MAX(twin->use, use);
            return;
        }
    }
    gboolean is_unclosed = g_str_equal(metric, UNCLOSED_METRIC);
    Gate gate = {.metric = g_strdup(metric),
                 .stat = stat,
                 .use = use,
                 .name = g_strconcat(metric, ".", stat_names[stat], NULL),
                 .children_metric = g_str_equal(metric, "cpu")     ? "children_cpu"
                                    : g_str_equal(metric, "alloc") ? "children_alloc"
                                                                   : NULL,
                 .asked_as = asked_as,
                 .is_unclosed = is_unclosed,
                 .is_exact = is_exact(metric),
                 .is_secondary = is_secondary,
                 .threshold = is_exact(metric) || is_unclosed ? EXACT_THRESHOLD : TIMING_THRESHOLD,
                 .few_runs_threshold = FEW_RUNS_THRESHOLD};
    g_array_append_val(gates, gate);
}

/* A metric without a statistic stands for the window's work, however that is cut. */
static void add_whole_metric(GArray *gates, const char *metric, const char *asked_as)
{
    if (!g_str_equal(metric, UNCLOSED_METRIC)) {
        if (!is_exact(metric))
            add_gate(gates, metric, STAT_P50, USE_PER_CALL, asked_as);
        add_gate(gates, metric, STAT_AVG, USE_PER_CALL, asked_as);
        add_gate(gates, metric, STAT_TOTAL, USE_TOTALS, asked_as);
    }
    add_gate(gates, UNCLOSED_METRIC, STAT_TOTAL, USE_ALWAYS, NULL);
}

static gboolean add_metric(GArray *gates, const char *text, gboolean is_asked_for, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ".", 2);
    const char *asked_as = is_asked_for ? text : NULL;
    if (parts[0] && !parts[1]) {
        add_whole_metric(gates, text, asked_as);
        return TRUE;
    }
    for (Stat stat = 0; stat < STAT_COUNT && parts[0]; stat++) {
        if (g_str_equal(parts[1], stat_names[stat]) && !g_str_equal(parts[0], UNCLOSED_METRIC)) {
            add_gate(gates, parts[0], stat, USE_ALWAYS, asked_as);
            return TRUE;
        }
    }
    return FAIL(error, USAGE,
                "--metric %s: expected a metric, such as cpu, alone or with .avg, .p50, .p90, "
                ".p99, .min, .max or .total",
                text);
}

/* A total that stands in for the average answers to that name too. */
static gboolean is_named(const Gate *gate, const char *name)
{
    g_autofree char *average = g_strconcat(gate->metric, ".", stat_names[STAT_AVG], NULL);
    return g_str_equal(name, gate->metric) || g_str_equal(name, gate->name) ||
           (gate->use == USE_TOTALS && g_str_equal(name, average));
}

/* Takes effect only in the round of its own precision: "10", then "cpu=10", then "cpu.p50=10". */
static gboolean apply_threshold(GArray *gates, const char *text, int round, GError **error)
{
    const char *equals = strchr(text, '=');
    const char *number = equals ? equals + 1 : text;
    g_autofree char *metric = equals ? g_strndup(text, (gsize)(equals - text)) : NULL;
    char *end;
    double percent = g_ascii_strtod(number, &end);
    if (end == number || (*end && !g_str_equal(end, "%")) || !isfinite(percent) || percent < 0)
        return FAIL(error, USAGE, "--threshold %s: expected a percentage, such as 10 or cpu=7.5",
                    text);
    if (round != (!metric ? 0 : strchr(metric, '.') ? 2 : 1))
        return TRUE;

    gboolean is_used = FALSE;
    for (guint i = 0; i < gates->len; i++) {
        Gate *gate = &g_array_index(gates, Gate, i);
        if (!metric ? !gate->is_unclosed : is_named(gate, metric)) {
            gate->threshold = gate->few_runs_threshold = percent / 100;
            gate->is_secondary &= round < 2;
            is_used = TRUE;
        }
    }
    return is_used || FAIL(error, USAGE, "--threshold %s: %s is not compared; add --metric %s",
                           text, metric, metric);
}

GArray *gates_new(const CompareOptions *options, GError **error)
{
    static char *usual[] = {"cpu", "wall", "alloc", "instructions", NULL};
    g_autoptr(GArray) gates = g_array_new(FALSE, FALSE, sizeof(Gate));
    g_array_set_clear_func(gates, clear_gate);
    for (char **metric = options->metrics ? options->metrics : usual; *metric; metric++)
        if (!add_metric(gates, *metric, options->metrics != NULL, error))
            return NULL;
    for (int round = 0; round < 3; round++)
        for (char **threshold = options->thresholds; threshold && *threshold; threshold++)
            if (!apply_threshold(gates, *threshold, round, error))
                return NULL;
    return g_steal_pointer(&gates);
}

gboolean compare_options_check(const CompareOptions *options, GError **error)
{
    g_autoptr(GArray) gates = gates_new(options, error);
    return gates != NULL;
}
