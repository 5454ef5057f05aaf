#include "describe.h"

#include "measure/range_figure.h"
#include "report/builder.h"

/* What holds for all rows of a table. */
typedef struct {
    const Engine *engine;
    Report *report;
    gboolean has_true_cpu;
    gboolean allows_only_counts;
    gboolean has_false_bytes;
    Knowledge wall_limit;
    enum {
        NO_RANGES,
        RANGES_OF_SLICES,
        RANGES_OF_SAMPLES
    } ranges;
    Bounds window_bounds;
} TableRules;

static TableRules usual_rules(const Engine *engine, Report *report)
{
    return (TableRules){.engine = engine,
                        .report = report,
                        .has_true_cpu = engine->traits.has_true_cpu,
                        .allows_only_counts = engine->threads.are_unordered,
                        .wall_limit = KNOWS_SHAPE};
}

static guint64 own_sample_count(const Row *row)
{
    return row_moments(row, METRIC_CPU).sums.count;
}

static void describe_exact(const TableRules *rules, const Row *row, Figure *figures)
{
    const Engine *engine = rules->engine;
    const MetricTable *metrics = &rules->report->metrics;
    row_describe(row, metrics, rules->has_true_cpu, figures);
    children_describe(row, figures);
    for (Metric metric = 0; metric < METRIC_COUNT && rules->allows_only_counts; metric++)
        figures[metric].knows = MIN(figures[metric].knows, KNOWS_COUNT);
    figures[METRIC_WALL].knows = MIN(figures[METRIC_WALL].knows, rules->wall_limit);
    if (rules->has_false_bytes)
        figures[METRIC_ALLOC] = (Figure){0};
    if (engine->traits.has_process_counters)
        rts_cpu_describe(row, metrics, engine->pauses.gc_count > 0, figures);
}

static const Rows *describe_rows(const TableRules *rules, const RankedRows *ranked)
{
    const Engine *engine = rules->engine;
    Report *report = rules->report;
    guint count = ranked ? ranked->rows->len : 0;
    Rows *rows = report_new_rows(report, count);
    for (guint i = 0; i < count; i++) {
        const Row *row = ranked->rows->pdata[i];
        RowReport shown = {.is_folded = ranked->has_folded && i + 1 == count,
                           .thread_count = row->thread_count,
                           .count = row->count};
        shown.thread = (ThreadName){!shown.is_folded && !engine->options.by_label, row->thread.tid,
                                    report_keep_text(report, label_text(row->thread.label))};
        describe_exact(rules, row, shown.figures);
        Bounds bounds = range_bounds(&engine->ranges, row, NULL);
        if (rules->ranges == RANGES_OF_SLICES)
            range_describe(bounds, row, row->count, &report->metrics, &shown.figures[METRIC_ALLOC]);
        else if (rules->ranges == RANGES_OF_SAMPLES)
            range_describe(range_narrow(bounds, rules->window_bounds, count == 1), row,
                           own_sample_count(row), &report->metrics, &shown.figures[METRIC_ALLOC]);
        report_add_row(report, rows, &shown);
    }
    return rows;
}

const Rows *describe_whole_run(const Engine *engine, Report *report)
{
    TableRules rules = usual_rules(engine, report);
    /* A thread's range is of its whole life. */
    if (engine->pauses.has_allocated && !engine->traits.has_true_cpu &&
        !engine->options.is_by_interval)
        rules.ranges = RANGES_OF_SLICES;
    g_auto(RankedRows) ranked;
    row_table_rank(&engine->slices.rows, &engine->slices.policy, &ranked);
    return describe_rows(&rules, &ranked);
}

gboolean has_false_bytes(const Engine *engine, const WindowParts *window)
{
    if (window->helper_bytes.is_contradicted || !window->helper_bytes.is_used ||
        !engine->pauses.has_allocated || engine->traits.has_true_cpu)
        return window->helper_bytes.is_contradicted;
    g_auto(RankedRows) ranked;
    row_table_rank(&window->totals.rows, &engine->row_policy, &ranked);
    const Row *total = &ranked.total.row;
    return total->count == own_sample_count(total) &&
           helper_bytes_exceed(row_moments(total, METRIC_ALLOC).sums.total,
                               range_bounds(&engine->ranges, total, &window->range).high_bytes);
}

/* Also sets the rules for the window's rows. */
static void describe_totals(TableRules *rules, const WindowParts *window, const Row *total,
                            Figure *figures)
{
    const Engine *engine = rules->engine;
    gboolean is_in_doubt = doubts_allow_only_counts(&window->doubts);
    rules->allows_only_counts |= is_in_doubt;
    rules->has_false_bytes = has_false_bytes(engine, window);
    rules->wall_limit = doubts_limit_on_wall(&window->doubts, &window->starts,
                                             engine->is_finished && !engine->cut_off_count &&
                                                 !engine->has_ended_interval);
    describe_exact(rules, total, figures);

    if (!is_in_doubt && !figures[METRIC_ALLOC].knows && engine->pauses.has_allocated &&
        figures[METRIC_CPU].count > 0) {
        rules->ranges = RANGES_OF_SAMPLES;
        rules->window_bounds = range_bounds(&engine->ranges, total, &window->range);
        range_describe(rules->window_bounds, total, own_sample_count(total),
                       &rules->report->metrics, &figures[METRIC_ALLOC]);
    }
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (figures[metric].knows == KNOWS_SPREAD)
            shape_describe(children_shape(total, metric,
                                          totals_shape(&window->totals, metric, &figures[metric])),
                           &figures[metric]);
    if (window->starts.has_guesses_across_threads)
        rules->wall_limit = KNOWS_COUNT;
}

static const Rows *describe_concurrent(const Engine *engine, const WindowParts *window,
                                       Report *report)
{
    TableRules rules = usual_rules(engine, report);
    rules.has_true_cpu = !engine->traits.has_times;
    if (!window->concurrent.rows || doubts_allow_only_counts(&window->doubts))
        return describe_rows(&rules, NULL);
    g_auto(RankedRows) ranked;
    row_table_rank(window->concurrent.rows, &engine->row_policy, &ranked);
    return describe_rows(&rules, &ranked);
}

static void describe_charts(const WindowParts *window, Report *report, WindowReport *shown)
{
    Metric metric = report->is_timed ? METRIC_WALL : METRIC_CPU;
    const Figure *figure = &shown->figures[metric];
    if (figure->knows < KNOWS_SHAPE)
        return;
    g_autoptr(GArray) bins = shape_histogram(totals_shape(&window->totals, metric, figure));
    gsize bytes = bins->len * sizeof(HistogramBin);
    shown->bins = memcpy(report_allocate(report, bytes), bins->data, bytes);
    shown->bin_count = bins->len;
    if (report->is_timed)
        shown->timeline = series_describe(&window->timeline, report);
}

void describe_window_into(const Engine *engine, const WindowParts *window, Report *report)
{
    TableRules rules = usual_rules(engine, report);
    g_auto(RankedRows) ranked;
    row_table_rank(&window->totals.rows, &engine->row_policy, &ranked);
    WindowReport shown = {.name = report_keep_text(report, window->window.name),
                          .unclosed = window->starts.unclosed,
                          .unopened = window->starts.unopened};
    if (window->doubts.is_reversed) { /* what lay between its markers is no sample at all */
        shown.unclosed += ranked.total.row.count;
        shown.unopened += ranked.total.row.count;
    } else {
        shown.count = ranked.total.row.count;
        describe_totals(&rules, window, &ranked.total.row, shown.figures);
    }
    shown.threads = describe_rows(&rules, shown.count ? &ranked : NULL);

    const Figure *wall = &shown.figures[METRIC_WALL];
    shown.has_self = shown.figures[METRIC_CPU].knows >= KNOWS_TOTAL && !window->self.is_contested;
    shown.self_ns = shown.has_self ? window->self.total_ns : 0;
    if (wall->knows >= KNOWS_TOTAL && report->has_threads)
        wait_clocks_describe(&window->totals.waits, wall->total, &shown.breakdown);
    if (shown.count && !window->doubts.has_guesses && !rules.allows_only_counts)
        slowest_describe(&window->slowest, ~((guint)rules.has_false_bytes << METRIC_ALLOC), report,
                         &shown);
    if (shown.has_self)
        shown.functions = functions_describe(&engine->functions, &window->functions, report);
    parents_describe(&window->parents, report, &shown);
    if (engine->options.wants_concurrent)
        shown.concurrent = describe_concurrent(engine, window, report);
    if (engine->options.needs.charts)
        describe_charts(window, report, &shown);
    report_add_window(report, &shown);
}
