#include "summary.h"

#include "bounds.h"
#include "windows.h"

static int by_falling_cost(gconstpointer a, gconstpointer b)
{
    const RankedWindow *first = a;
    const RankedWindow *second = b;
    if (first->cpu_ns != second->cpu_ns)
        return first->cpu_ns < second->cpu_ns ? 1 : -1;
    if (first->wall_ns != second->wall_ns)
        return first->wall_ns < second->wall_ns ? 1 : -1;
    if (first->name_head != second->name_head)
        return first->name_head < second->name_head ? -1 : 1;
    return strcmp(first->window->name, second->window->name);
}

static guint64 head_of(const char *name)
{
    guint64 head = 0;
    memcpy(&head, name, strnlen(name, sizeof head));
    return GUINT64_FROM_BE(head);
}

static gboolean exceeds_its_range(const Analysis *analysis, const Window *window, const Row *total)
{
    const Moments *exact = row_find_moments(total, METRIC_ALLOC);
    Figure range;
    if (!exact || !analysis->has_heap_totals || analysis->has_counted_cpu ||
        total->count != total->times[METRIC_CPU].sums.count)
        return FALSE;
    bounds_describe(analysis, &total->range, &window->bounds, &range);
    return exact->sums.total - exact->sums.total / 8 > range.high;
}

static void rank_windows(Analysis *analysis)
{
    analysis->ranking =
        g_array_sized_new(FALSE, FALSE, sizeof(RankedWindow), analysis->window_count);
    for (guint32 id = 0; id < analysis->window_count; id++) {
        Window *window = window_at(analysis, id);
        row_set_finish(&window->rows, &analysis->row_policy);
        if (window->concurrent_rows)
            row_set_finish(window->concurrent_rows, &analysis->row_policy);
        RowSum sum;
        const Row *total = row_set_sum(&window->rows, &sum);
        window->has_false_exact |= exceeds_its_range(analysis, window, total) != 0;

        RankedWindow ranked = {total->times[METRIC_CPU].sums.total,
                               total->times[METRIC_WALL].sums.total,
                               head_of(window_name(analysis, window)), window};
        if (window->is_selected && (total->count || !analysis->has_sample_filter))
            g_array_append_val(analysis->ranking, ranked);
    }
    g_array_sort(analysis->ranking, by_falling_cost);
}

void summarise(Analysis *analysis)
{
    Report *report = analysis->report;
    const LogInfo *log = &report->log;
    report->is_complete =
        !log->cut && !log->damaged_places && !log->unpacking_fault && !analysis->unexplained_gaps;
    report->has_threads |= analysis->stream_limit > 0;
    analysis->has_heap_totals = report->has_allocated;
    analysis->has_collections = report->gc_count > 0;

    /* These are totals of the run, which part of a log cannot give. */
    report->has_gc = report->is_complete && report->gc_count && report->gc_total_ns < OVERFLOWED;
    report->has_allocated &= report->is_complete && report->allocated_bytes < OVERFLOWED;
    report->has_cpu = report->is_complete && analysis->slice_count &&
                      analysis->total_cpu_ns < OVERFLOWED &&
                      analysis->covered_cpu_ns <= analysis->total_cpu_ns;
    report->has_true_cpu = analysis->has_counted_cpu;
    report->cpu_ns = analysis->total_cpu_ns;
    report->cpu_outside_windows_ns = analysis->total_cpu_ns - analysis->covered_cpu_ns;

    rank_windows(analysis);
    report->window_count = analysis->ranking->len;
    row_set_finish(&analysis->thread_rows, &analysis->row_policy);
    report->threads = rows_of_whole_run(analysis);
    add_warnings(analysis);
}
