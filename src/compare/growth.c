#include "growth.h"

#include <math.h>

/* Standard errors by which the function's time must have grown. */
#define CLEAR_GROWTH 3
/* The least part of the window's growth that it must explain. */
#define NOTABLE_PART 0.2

typedef struct {
    const char *name, *module; /* interned */
    double samples[SIDE_COUNT];
} Pooled;

/* The runs that have a profile, taken together. */
typedef struct {
    GHashTable *functions; /* of Pooled */
    const char *source;
    double samples[SIDE_COUNT];
    double cpu_ns[SIDE_COUNT], calls[SIDE_COUNT];
    double cost[SIDE_COUNT]; /* of the window, in any unit */
} Profiles;

static guint hash_function(gconstpointer data)
{
    const Pooled *function = data;
    return 31 * g_direct_hash(function->name) + g_direct_hash(function->module);
}

static gboolean are_one_function(gconstpointer a, gconstpointer b)
{
    const Pooled *first = a, *second = b;
    return first->name == second->name && first->module == second->module;
}

/* FALSE if it is of another source than the runs before. */
static gboolean pool_run(Profiles *profiles, Side side, const RunWindow *window)
{
    const RunFigure *cpu = window ? run_window_figure(window, "cpu") : NULL;
    if (!cpu || !window->functions || !(cpu->stats[STAT_TOTAL] > 0 && cpu->count > 0))
        return TRUE;
    const Profile *profile = window->functions;
    profiles->source = profiles->source ? profiles->source : profile->source;
    profiles->cpu_ns[side] += cpu->stats[STAT_TOTAL];
    profiles->calls[side] += cpu->count;
    for (const FunctionRow *row = profile->rows; row < profile->rows + profile->row_count; row++) {
        Pooled key = {.name = row->name, .module = row->module};
        Pooled *function = g_hash_table_lookup(profiles->functions, &key);
        if (!function)
            g_hash_table_add(profiles->functions, function = g_memdup2(&key, sizeof key));
        function->samples[side] += (double)row->samples;
        profiles->samples[side] += (double)row->samples;
    }
    return g_str_equal(profile->source, profiles->source);
}

static double cost_of(const Profiles *profiles, const Pooled *function, Side side)
{
    return function ? profiles->cost[side] * function->samples[side] / profiles->samples[side] : 0;
}

static double growth_of(const Profiles *profiles, const Pooled *function)
{
    return cost_of(profiles, function, SIDE_HEAD) - cost_of(profiles, function, SIDE_BASE);
}

/* If the base has fewer symbols, what it could not name may be this very function. And if the head
 * has fewer, what it cannot name may be anything that seems to have shrunk. */
static double doubt_about(const Profiles *profiles, const Pooled *function)
{
    double doubt = 0;
    GHashTableIter all;
    const Pooled *other;
    g_hash_table_iter_init(&all, profiles->functions);
    while (g_hash_table_iter_next(&all, (gpointer *)&other, NULL))
        if (other != function && (!function->name || !other->name) &&
            (!other->module || other->module == function->module))
            doubt += MAX(-growth_of(profiles, other), 0);
    return doubt;
}

/* Each side's count is binomial. Two samples more each way keep a share of 0 or 1 from being sure.
 */
static double standard_error(const Profiles *profiles, const Pooled *function)
{
    double variance = 0;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        double count = profiles->samples[side] + 4;
        double share = (function->samples[side] + 2) / count;
        variance += pow(profiles->cost[side], 2) * share * (1 - share) / count;
    }
    return sqrt(variance);
}

static const Pooled *find_most_grown(const Profiles *profiles)
{
    const Pooled *best = NULL, *function;
    GHashTableIter all;
    g_hash_table_iter_init(&all, profiles->functions);
    while (g_hash_table_iter_next(&all, (gpointer *)&function, NULL))
        if (!best || growth_of(profiles, function) > growth_of(profiles, best))
            best = function;
    return best;
}

/* FALSE if the window's own CPU time is not what grew. */
static gboolean set_costs(Profiles *profiles, const Result *result)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        profiles->cost[side] = profiles->cpu_ns[side] / profiles->calls[side];
    if (g_str_equal(result->metric, "cpu.total")) {
        profiles->cost[SIDE_BASE] = result->base;
        profiles->cost[SIDE_HEAD] = result->head;
        return !result->has_children;
    }
    double growth_ns = profiles->cost[SIDE_HEAD] - profiles->cost[SIDE_BASE];
    gboolean is_own_cpu = g_str_has_prefix(result->metric, "cpu.") && !result->has_children;
    return growth_ns > (is_own_cpu ? 0 : (result->head - result->base) / 2);
}

void growth_explain(const Lineup *lineup, Result *result)
{
    if (result->verdict != VERDICT_REGRESSED || result->unit != UNIT_NS)
        return;
    g_autoptr(GHashTable) functions =
        g_hash_table_new_full(hash_function, are_one_function, g_free, NULL);
    Profiles profiles = {.functions = functions};
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < lineup->runs[side]->len; i++)
            if (!pool_run(&profiles, side, lineup->windows[side][i]))
                return;
    if (MIN(profiles.samples[SIDE_BASE], profiles.samples[SIDE_HEAD]) < MIN_PROFILE_SAMPLES ||
        !set_costs(&profiles, result))
        return;

    const Pooled *function = find_most_grown(&profiles);
    double growth = growth_of(&profiles, function) - doubt_about(&profiles, function);
    if ((!function->name && !function->module) ||
        growth < CLEAR_GROWTH * standard_error(&profiles, function) ||
        growth < NOTABLE_PART * (profiles.cost[SIDE_HEAD] - profiles.cost[SIDE_BASE]))
        return;
    result->has_grown_function = TRUE;
    result->grown_function = (GrownFunction){.name = function->name, .module = function->module};
    for (Side side = 0; side < SIDE_COUNT; side++) {
        result->grown_function.shares[side] = function->samples[side] / profiles.samples[side];
        result->grown_function.samples[side] = (guint64)profiles.samples[side];
    }
}
