/* The engine's state as a Report. Nothing here, or in what it calls, changes that state. */
#include "describe.h"
#include "hints.h"
#include "leaders.h"
#include "report/builder.h"
#include "unmarked.h"
#include "warnings.h"

typedef struct {
    TableCost cost;
    guint64 name_head; /* its first bytes, which settle most ties without a look at it */
    const WindowParts *window;
} RankedWindow;

static int by_falling_cost(gconstpointer a, gconstpointer b)
{
    const RankedWindow *first = a;
    const RankedWindow *second = b;
    if (first->cost.cpu_ns != second->cost.cpu_ns)
        return first->cost.cpu_ns < second->cost.cpu_ns ? 1 : -1;
    if (first->cost.wall_ns != second->cost.wall_ns)
        return first->cost.wall_ns < second->cost.wall_ns ? 1 : -1;
    if (first->name_head != second->name_head)
        return first->name_head < second->name_head ? -1 : 1;
    return strcmp(first->window->window.name, second->window->window.name);
}

static guint64 head_of(const char *name)
{
    guint64 head = 0;
    memcpy(&head, name, strnlen(name, sizeof head));
    return GUINT64_FROM_BE(head);
}

/* Keeps the leaders, in up to half of the places, and fills the rest with the costliest. */
static void cut_ranking(GArray *ranking, gsize count)
{
    RankedWindow *ranked = (RankedWindow *)ranking->data;
    Leaders leaders = {0};
    for (gsize i = 0; i < ranking->len && count > 1; i++)
        leaders_offer(&leaders, i, ranked[i].window, ranked[i].cost);

    g_autofree guint8 *leads = g_new0(guint8, ranking->len);
    gsize free_places = count;
    for (guint i = 0; i < LEADERS_PER_SCORE * SCORE_COUNT && free_places > (count + 1) / 2; i++) {
        gsize number = leaders.best[i % SCORE_COUNT][i / SCORE_COUNT].number;
        free_places -= !leads[number];
        leads[number] = TRUE;
    }
    guint kept_count = 0;
    for (gsize i = 0; i < ranking->len; i++) {
        if (leads[i] || free_places)
            ranked[kept_count++] = ranked[i];
        free_places -= !leads[i] && free_places;
    }
    g_array_set_size(ranking, kept_count);
}

static void add_windows(const Engine *engine, Report *report)
{
    g_autoptr(GArray) ranking =
        g_array_sized_new(FALSE, FALSE, sizeof(RankedWindow), reported_count(engine));
    for (guint32 index = 0; index < reported_count(engine); index++) {
        const WindowParts *window = reported_window(engine, index);
        RankedWindow ranked = {row_table_cost(&window->totals.rows), head_of(window->window.name),
                               window};
        if (window->window.is_selected && (ranked.cost.count || !engine->selection.filters))
            g_array_append_val(ranking, ranked);
    }
    g_array_sort(ranking, by_falling_cost);

    gsize max_count = engine->options.needs.max_windows;
    if (max_count && ranking->len > max_count) {
        report->omitted_window_count = ranking->len - max_count;
        cut_ranking(ranking, max_count);
    }
    for (gsize i = 0; i < ranking->len; i++)
        describe_window_into(engine, g_array_index(ranking, RankedWindow, i).window, report);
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
