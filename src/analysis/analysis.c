/* One analysis from start to end. */
#include "bounds.h"
#include "replay.h"
#include "samples.h"
#include "stacks.h"
#include "summary.h"
#include "threads.h"
#include "windows.h"

static void clear_warning(gpointer warning)
{
    g_free(((Warning *)warning)->message);
}

static Report *report_new(const AnalysisOptions *options, Stacks *stacks)
{
    Report *report = g_new0(Report, 1);
    Analysis *analysis = g_new0(Analysis, 1);
    const Filters *filters = &options->filters;
    *report = (Report){.filters = filters,
                       .is_by_label = options->by_label,
                       .metric_names = {"wall", "cpu", "alloc"},
                       .metric_units = {UNIT_NS, UNIT_NS, UNIT_BYTES},
                       .warnings = g_array_new(FALSE, FALSE, sizeof(Warning)),
                       .analysis = analysis};
    g_array_set_clear_func(report->warnings, clear_warning);

    analysis->options = options;
    analysis->report = report;
    analysis->row_policy =
        (RowPolicy){&analysis->pool, options->max_rows, options->by_label,
                    g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref)};
    analysis->has_sample_filter =
        filters->thread_globs || filters->from_ns > 0 || filters->to_ns != UNBOUNDED;
    analysis->wants_visits = options->wants_concurrent;
    analysis->wants_extras = options->wants_concurrent || stacks;
    analysis->is_observed = options->observer.sample != NULL;
    analysis->inspects_samples = analysis->has_sample_filter || analysis->is_observed ||
                                 analysis->wants_extras || options->by_label;
    analysis->stacks = stacks;
    analysis->dropped_threads = g_ptr_array_new_with_free_func(g_free);
    bounds_init(analysis);
    return report;
}

void report_free(Report *report)
{
    Analysis *analysis = report->analysis;
    bounds_clear(analysis);
    g_clear_pointer(&analysis->stacks, stacks_free);
    g_clear_pointer(&analysis->ranking, g_array_unref);
    g_ptr_array_unref(analysis->dropped_threads);
    g_ptr_array_unref(analysis->row_policy.label_tables);
    g_clear_pointer(&analysis->reader, reader_free);
    pool_clear(&analysis->pool);
    g_free(analysis);

    log_info_clear(&report->log);
    g_array_unref(report->warnings);
    g_free(report->threads);
    g_free(report);
}

static gboolean replay_log(Analysis *analysis, const Source *source, GError **error)
{
    const AnalysisOptions *options = analysis->options;
    analysis->reader =
        reader_new(source, &(ReaderOptions){options->start_prefix, options->end_prefix}, error);
    if (!analysis->reader)
        return FALSE;
    for (const EventBatch *batch;
         !analysis->error && (batch = reader_next(analysis->reader, &analysis->error));) {
        windows_extend(analysis, batch);
        if (batch->count)
            replay_batch(analysis, batch);
        if (options->progress)
            options->progress(batch->done_bytes, batch->total_bytes);
        if (options->observer.may_go_on && !analysis->error)
            options->observer.may_go_on(options->observer.data, &analysis->error);
    }
    if (options->progress)
        options->progress(source->size_bytes, source->size_bytes);
    if (analysis->error) {
        g_propagate_error(error, g_steal_pointer(&analysis->error));
        return FALSE;
    }
    log_info_copy(&analysis->report->log, reader_info(analysis->reader));
    samples_begin_observing(analysis);
    threads_finish_all(analysis);
    bounds_finish(analysis);
    return TRUE;
}

Report *analyse_log(const Source *source, const AnalysisOptions *options, GError **error)
{
    g_autoptr(Report) report = report_new(options, options->wants_stacks ? stacks_new(NULL) : NULL);
    if (!replay_log(report->analysis, source, error))
        return NULL;
    if (options->wants_stacks && stacks_need_second_reading(report->analysis->stacks)) {
        Stacks *stacks = stacks_new(g_steal_pointer(&report->analysis->stacks));
        report_free(report);
        report = report_new(options, stacks);
        if (!replay_log(report->analysis, source, error))
            return NULL;
    }
    summarise(report->analysis);
    return g_steal_pointer(&report);
}
