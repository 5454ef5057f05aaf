/*
 * Usage: replay_gate WINDOW THRESHOLD DRAWS BASE_REPORT HEAD_REPORT ...
 *
 * Takes random draws of the pairs of reports through the rule of compare --run. Prints how many
 * draws failed, how many did so in that window, and the mean number of runs a side. A THRESHOLD of
 * "" is the default one.
 */
#include "evstats/compare.h"

#include <stdio.h>
#include <stdlib.h>

#define FIRST_REPORT 4

static Run *load(const char *path)
{
    g_autofree char *bytes = NULL;
    gsize length = 0;
    g_autoptr(GError) error = NULL;
    Run *run = g_file_get_contents(path, &bytes, &length, &error) ? run_parse(bytes, length, &error)
                                                                  : NULL;
    if (!run)
        g_error("%s: %s", path, error->message);
    return run;
}

static Comparison *replay(const GPtrArray *runs, const CompareOptions *options, GRand *rng)
{
    g_autoptr(GPtrArray) left = g_ptr_array_new();
    for (guint i = 0; i < runs->len; i += 2)
        g_ptr_array_add(left, &runs->pdata[i]);
    g_autoptr(GPtrArray) base = g_ptr_array_new();
    g_autoptr(GPtrArray) head = g_ptr_array_new();
    for (;;) {
        guint drawn = (guint)g_rand_int_range(rng, 0, (gint32)left->len);
        Run **pair = g_ptr_array_steal_index_fast(left, drawn);
        g_ptr_array_add(base, pair[0]);
        g_ptr_array_add(head, pair[1]);
        if (base->len < RUNS_FOR_A_LOOK)
            continue;
        g_autoptr(Comparison) comparison = compare_runs(base, head, options, NULL);
        g_assert(comparison);
        if (comparison->is_settled || base->len == options->max_runs)
            return g_steal_pointer(&comparison);
    }
}

static gboolean has_regressed(const Comparison *comparison, const char *window)
{
    for (guint i = 0; i < comparison->verdict_counts[VERDICT_REGRESSED]; i++)
        if (g_str_equal(g_array_index(comparison->results, Result, i).window, window))
            return TRUE;
    return FALSE;
}

int main(int argc, char **argv)
{
    g_assert(argc >= FIRST_REPORT + 2 * DEFAULT_MAX_RUNS && argc % 2 == 0);
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    for (int i = FIRST_REPORT; i < argc; i++)
        g_ptr_array_add(runs, load(argv[i]));
    char *thresholds[] = {argv[2], NULL};
    CompareOptions options = {.thresholds = *argv[2] ? thresholds : NULL,
                              .filters = &(Filters){.to_ns = UNBOUNDED},
                              .max_runs = DEFAULT_MAX_RUNS};
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    guint draws = (guint)strtoul(argv[3], NULL, 10);
    guint failures = 0, finds = 0, run_count = 0;
    for (guint draw = 0; draw < draws; draw++) {
        g_autoptr(Comparison) comparison = replay(runs, &options, rng);
        failures += (guint)comparison->has_failed;
        finds += (guint)has_regressed(comparison, argv[1]);
        run_count += comparison->base_runs;
    }
    printf("%u %u %.1f\n", failures, finds, (double)run_count / draws);
    return 0;
}
