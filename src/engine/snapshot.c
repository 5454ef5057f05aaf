/* The engine's state as a Report. Nothing here, or in what it calls, changes that state. */
#include "describe.h"
#include "hints.h"
#include "leaders.h"
#include "prefetch.h"
#include "report/builder.h"
#include "unmarked.h"
#include "warnings.h"

static void keep_costliest(GArray *ranking, gsize count)
{
    g_array_sort(ranking, compare_ranked_windows);
    g_array_set_size(ranking, (guint)MIN(ranking->len, count));
}

/* Of the costliest windows, as many make way as the leaders need: up to half of the places. */
static void admit_leaders(GArray *ranking, const Leaders *leaders)
{
    guint count = ranking->len;
    g_autoptr(GArray) costliest = g_array_copy(ranking);
    g_autoptr(GHashTable) admitted = g_hash_table_new(NULL, NULL);
    g_array_set_size(ranking, 0);
    for (guint i = 0; i < LEADERS_PER_SCORE * SCORE_COUNT && ranking->len < count / 2; i++) {
        const Leader *leader = &leaders->best[i % SCORE_COUNT][i / SCORE_COUNT];
        const RankedWindow *ranked =
            leader->value > 0 ? &leader->ranked : &g_array_index(costliest, RankedWindow, 0);
        if (g_hash_table_add(admitted, (gpointer)ranked->window))
            g_array_append_vals(ranking, ranked, 1);
    }
    for (const RankedWindow *ranked = (RankedWindow *)costliest->data; ranking->len < count;
         ranked++)
        if (!g_hash_table_contains(admitted, ranked->window))
            g_array_append_vals(ranking, ranked, 1);
    g_array_sort(ranking, compare_ranked_windows);
}

/* Where only some are shown, only those that could be among them are kept and sorted. */
static void add_windows(const Engine *engine, Report *report)
{
    gsize max_count = engine->options.needs.max_windows ? engine->options.needs.max_windows
                                                        : reported_count(engine);
    g_autoptr(GArray) ranking = g_array_new(FALSE, FALSE, sizeof(RankedWindow));
    RankedWindow to_beat = {0};
    Leaders leaders = {0};
    gsize count = 0;
    for (guint32 index = 0; index < reported_count(engine); index++) {
        const WindowParts *window = reported_window(engine, index);
        RankedWindow ranked = rank_window(window);
        if (!window->window.is_selected || (!ranked.cost.count && engine->selection.filters))
            continue;
        count++;
        if (max_count > 1 && reported_count(engine) > max_count)
            leaders_offer(&leaders, &ranked);
        if (!to_beat.window || compare_ranked_windows(&ranked, &to_beat) < 0)
            g_array_append_val(ranking, ranked);
        if (ranking->len / 2 > max_count) {
            keep_costliest(ranking, max_count);
            to_beat = g_array_index(ranking, RankedWindow, max_count - 1);
        }
    }
    keep_costliest(ranking, max_count);
    report->omitted_window_count = count - ranking->len;
    if (report->omitted_window_count)
        admit_leaders(ranking, &leaders);
    for (gsize i = 0; i < ranking->len; i++) {
        const RankedWindow *next = &g_array_index(ranking, RankedWindow, i);
        prefetch_for_describing(next, ranking->len - i);
        describe_window_into(engine, next->window, report);
    }
}

typedef struct {
    const Engine *engine;
    Coverage coverage;
} CoverageSum;

static void add_live_coverage(gpointer data, gpointer sum_data)
{
    const ThreadParts *thread = data;
    CoverageSum *sum = sum_data;
    self_add_coverage(&sum->coverage, &thread->self, thread_cpu_ns(sum->engine, thread));
}

/* These are totals of the run, which a log with parts missing cannot give. */
static void add_run_totals(const Engine *engine, Report *report)
{
    const Pauses *pauses = &engine->pauses;
    CoverageSum sum = {engine, engine->self.finished};
    thread_table_visit(&engine->threads.table, add_live_coverage, &sum);

    gboolean is_whole = report->is_complete && !has_ragged_end(engine);
    report->has_gc = is_whole && pauses->gc_count && pauses->gc_total_ns < OVERFLOWED;
    report->gc_count = pauses->gc_count;
    report->gc_total_ns = pauses->gc_total_ns;
    report->gc_sync_ns = pauses->sync_total_ns;
    report->has_allocated =
        is_whole && pauses->has_allocated && pauses->allocated_bytes < OVERFLOWED;
    report->allocated_bytes = pauses->allocated_bytes;
    report->has_cpu = is_whole &&
                      (engine->slices.count ||
                       (engine->options.is_by_interval && engine->threads.stream_limit)) &&
                      sum.coverage.cpu_ns < OVERFLOWED &&
                      sum.coverage.covered_ns <= sum.coverage.cpu_ns;
    report->cpu_ns = sum.coverage.cpu_ns;
    report->cpu_outside_windows_ns = sum.coverage.cpu_ns - sum.coverage.covered_ns;
}

static gboolean is_in_doubt(const Window *window)
{
    return doubts_allow_only_counts(&((const WindowParts *)window)->doubts);
}

Report *engine_snapshot(const Engine *engine)
{
    const LogInfo *log = &engine->log;
    Report *report = report_new(log, &engine->options.filters, &engine->traits.metrics);
    report->is_complete = !log->cut && !log->damaged_places && !log->unpacking_fault &&
                          !engine->threads.unexplained_gaps;
    report->is_timed = engine->traits.has_times;
    report->has_threads = engine->threads.is_scheduled;
    report->has_true_cpu = engine->traits.has_true_cpu;
    report->has_call_waits = engine->waits.splits_calls;
    report->is_by_label = engine->options.by_label;

    add_run_totals(engine, report);
    add_windows(engine, report);
    report->threads = describe_whole_run(engine, report);
    unmarked_describe(engine, report);
    if (engine->stacks)
        stacks_describe(engine->stacks, is_in_doubt, report);
    if (engine->stacks && engine->options.wants_functions)
        functions_describe_stacks(&engine->functions, engine->stacks, report);
    add_warnings(engine, report);
    functions_warn(&engine->functions, engine->options.expects_profile, report);
    if (!engine->options.is_by_interval) /* they are about the whole log */
        add_hints(engine, report);
    return report;
}
