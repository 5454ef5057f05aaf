/* Works out the report's figures, and decides what the log can support of each. */
#include "bounds.h"
#include "counters.h"
#include "slowest.h"
#include "summary.h"
#include "windows.h"

#define METRIC_PROCESS_CPU (METRIC_CPU + COUNTER_PROCESS_CPU)
#define METRIC_GC_CPU (METRIC_CPU + COUNTER_GC_CPU)

/* A table's rows, with what holds for all of them. */
struct Rows {
    const Analysis *analysis;
    const RowSet *set;
    const char *cpu_source;
    Knowledge wall_limit;
    gboolean is_in_doubt;
    gboolean has_false_exact;
    gboolean has_ranges;
    gboolean is_whole_run;
    Figure window_range; /* no row's can be higher */
};

const char *cause_name(Cause cause)
{
    static const char *const names[CAUSE_COUNT] = {"eventlog", "gc",        "gc_sync", "runnable",
                                                   "foreign",  "sleep",     "io",      "mvar",
                                                   "stm",      "blackhole", "other",   "running"};
    return names[cause];
}

const char *unit_name(Unit unit)
{
    static const char *const names[] = {"ns", "bytes", "count"};
    return names[unit];
}

/* The estimates stand in for the samples only if each one has a tight range. */
static void describe_range(const Rows *rows, const Row *row, Figure *figure)
{
    const Moments *estimates = row_find_moments(row, METRIC_ALLOC_ESTIMATE);
    guint64 count = rows->is_whole_run ? row->count : row->times[METRIC_CPU].sums.count;
    gboolean is_tight = bounds_are_tight(figure->low, figure->high);
    figure->knows = is_tight ? KNOWS_TOTAL : KNOWS_COUNT;
    if (is_tight && estimates && estimates->sums.count == count)
        moments_describe(estimates, figure);
    figure->source = "gc_bounds";
    figure->is_range = TRUE;
    figure->count = count;
    if (!count) {
        figure->knows = KNOWS_NOTHING;
    } else if (figure->knows == KNOWS_TOTAL ||
               (is_tight && (figure->total < figure->low || figure->total > figure->high))) {
        figure->total = (figure->low + figure->high) / 2;
        figure->avg = (double)figure->total / (double)count;
    }
}

/* What the process used beyond its threads and its collector. It is a remainder of separate
 * clocks, so a single sample's can be negative. */
static void describe_rts_cpu(const Analysis *analysis, Figure *figures)
{
    Figure *rts = &figures[METRIC_ALL_THREADS_CPU];
    const Figure *process = &figures[METRIC_PROCESS_CPU];
    Figure *gc = &figures[METRIC_GC_CPU];
    if (!analysis->has_collections) /* it stays 0 without the collector's events */
        gc->knows = KNOWS_NOTHING;
    if (MIN(rts->knows, MIN(process->knows, gc->knows)) < KNOWS_TOTAL ||
        rts->count != process->count || gc->count != process->count ||
        process->total < gc->total + rts->total) {
        rts->knows = MIN(rts->knows, KNOWS_COUNT);
        return;
    }
    rts->knows = KNOWS_TOTAL;
    rts->total = process->total - gc->total - rts->total;
    rts->avg = (double)rts->total / (double)rts->count;
}

static void describe_exact(const Rows *rows, const Row *row, Figure *figures)
{
    const Analysis *analysis = rows->analysis;
    for (guint metric = 0; metric < METRIC_COUNT; metric++) {
        const Moments *moments = row_find_moments(row, metric);
        Figure *figure = &figures[metric];
        *figure = (Figure){.metric = analysis->report->metric_names[metric],
                           .unit = analysis->report->metric_units[metric],
                           .source = "counter"};
        if (moments && !(row->unknown_metrics >> metric & 1))
            moments_describe(moments, figure);
        if (analysis->has_unordered_threads || rows->is_in_doubt)
            figure->knows = MIN(figure->knows, KNOWS_COUNT);
    }
    if (rows->has_false_exact)
        figures[METRIC_ALLOC] = (Figure){.metric = "alloc", .unit = UNIT_BYTES};
    figures[METRIC_WALL].source = "timestamps";
    figures[METRIC_WALL].knows = MIN(figures[METRIC_WALL].knows, rows->wall_limit);
    figures[METRIC_CPU].source = rows->cpu_source;
    if (analysis->is_untimed)
        describe_rts_cpu(analysis, figures);
}

gsize rows_count(const Rows *rows)
{
    return rows->set->count + (gsize)(rows->set->folded != NULL);
}

void rows_get(const Rows *rows, gsize index, RowReport *row_report)
{
    const Analysis *analysis = rows->analysis;
    gboolean is_folded = row_report->is_folded = index == rows->set->count;
    const Row *row = is_folded ? rows->set->folded : rows->set->kept[index];
    row_report->thread = (ThreadName){!is_folded && !analysis->row_policy.by_label, row->tid,
                                      label_text(row->label)};
    row_report->thread_count = row->thread_count;
    row_report->count = row->count;
    describe_exact(rows, row, row_report->figures);
    if (!rows->has_ranges)
        return;

    Figure *alloc = &row_report->figures[METRIC_ALLOC];
    bounds_describe(analysis, &row->range, NULL, alloc);
    if (!rows->is_whole_run && alloc->high != UNBOUNDED)
        alloc->high = MIN(alloc->high, rows->window_range.high);
    if (!rows->is_whole_run && rows_count(rows) == 1)
        alloc->low = rows->window_range.low;
    describe_range(rows, row, alloc);
}

static Rows *rows_new(const Analysis *analysis, const RowSet *set)
{
    Rows *rows = g_new0(Rows, 1);
    rows->analysis = analysis;
    rows->set = set;
    rows->cpu_source = analysis->has_counted_cpu ? "counter" : "scheduler";
    rows->wall_limit = KNOWS_SHAPE;
    return rows;
}

Rows *rows_of_whole_run(Analysis *analysis)
{
    Rows *rows = rows_new(analysis, &analysis->thread_rows);
    rows->is_whole_run = TRUE;
    rows->has_ranges = analysis->has_heap_totals && !analysis->has_counted_cpu;
    return rows;
}

/* However the ENDs are shared out, they add up to the same total if none is left over. */
static Knowledge wall_knowledge(const Window *window)
{
    if (!window->has_guesses)
        return KNOWS_SHAPE;
    return window->unclosed || window->unopened || window->has_guess_filtered_out ? KNOWS_COUNT
                                                                                  : KNOWS_TOTAL;
}

static Shape shape_behind(const Analysis *analysis, const WindowReport *report, guint metric)
{
    const Window *window = window_at(analysis, report->id);
    metric = report->figures[metric].is_range ? METRIC_ALLOC_ESTIMATE : metric;
    if (metric < METRIC_ALLOC)
        return (Shape){{&window->times[metric], &window->unbroken}};
    return (Shape){{&window->more[metric - METRIC_ALLOC]}};
}

static void describe_window_figures(const Analysis *analysis, const Window *window,
                                    WindowReport *report)
{
    Rows *rows = report->threads;
    Figure *alloc = &report->figures[METRIC_ALLOC];
    RowSum sum;
    const Row *total = row_set_sum(&window->rows, &sum);
    report->count = total->count;
    rows->wall_limit = wall_knowledge(window);
    rows->is_in_doubt = window_is_in_doubt(window);
    rows->has_false_exact = window->has_false_exact;
    describe_exact(rows, total, report->figures);

    rows->has_ranges = !rows->is_in_doubt && alloc->knows == KNOWS_NOTHING &&
                       analysis->has_heap_totals && report->figures[METRIC_CPU].count > 0;
    if (rows->has_ranges) {
        bounds_describe(analysis, &total->range, &window->bounds, alloc);
        describe_range(rows, total, alloc);
        rows->window_range = *alloc;
    }

    for (guint metric = 0; metric < METRIC_COUNT; metric++)
        if (report->figures[metric].knows == KNOWS_SPREAD)
            shape_describe(shape_behind(analysis, report, metric), &report->figures[metric]);
    if (window->has_guesses_across_threads)
        rows->wall_limit = KNOWS_COUNT;
}

void report_get_window(const Report *report, gsize index, WindowReport *window_report)
{
    const Analysis *analysis = report->analysis;
    const Window *window = g_array_index(analysis->ranking, RankedWindow, index).window;
    *window_report = (WindowReport){.id = window->id,
                                    .name = window->name,
                                    .unclosed = window->unclosed,
                                    .unopened = window->unopened,
                                    .self_ns = window->self_ns,
                                    .threads = rows_new(analysis, &window->rows)};
    describe_window_figures(analysis, window, window_report);
    if (window->is_reversed) { /* what lay between its markers is no sample at all */
        static const RowSet no_rows;
        window_report->threads->set = &no_rows;
        window_report->unclosed += window_report->count;
        window_report->unopened += window_report->count;
        window_report->count = 0;
        memset(window_report->figures, 0, sizeof window_report->figures);
    }

    const Figure *wall = &window_report->figures[METRIC_WALL];
    window_report->has_self = window_report->figures[METRIC_CPU].knows >= KNOWS_TOTAL;
    if (wall->knows >= KNOWS_TOTAL && report->has_threads)
        breakdown_from_waits(&window->waits, wall->total, &window_report->breakdown);
    if (!window->has_guesses && !analysis->has_unordered_threads && !window_is_in_doubt(window))
        slowest_describe(analysis, window, window_report);
    if (analysis->options->wants_concurrent) {
        static const RowSet none;
        window_report->concurrent =
            rows_new(analysis, window->concurrent_rows && !window_is_in_doubt(window)
                                   ? window->concurrent_rows
                                   : &none);
        window_report->concurrent->cpu_source = analysis->is_untimed ? "counter" : "scheduler";
    }
}

void window_report_clear(WindowReport *window)
{
    g_clear_pointer(&window->threads, g_free);
    g_clear_pointer(&window->concurrent, g_free);
}

GArray *report_get_histogram(const Report *report, const WindowReport *window, Metric metric)
{
    return shape_histogram(shape_behind(report->analysis, window, metric));
}
