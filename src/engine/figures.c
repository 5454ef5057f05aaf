#include "figures.h"

#include "samples.h"
#include "unmarked.h"

static StartSelf *self_part_of(OpenStart *start)
{
    return &start_parts(start)->self;
}

static StartChildren *children_part_of(OpenStart *start)
{
    return &start_parts(start)->children;
}

static RangeParts range_parts_of(OpenStart *start)
{
    return (RangeParts){&start_parts(start)->range, &own_parts(start)->window->range};
}

void figures_init(Engine *engine)
{
    const AnalysisOptions *options = &engine->options;
    Pool *pool = &engine->pool;
    engine->row_policy = (RowPolicy){
        .pool = pool,
        .max_rows = options->max_rows,
        .by_label = options->by_label,
        .error = &engine->error,
        .label_tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref)};
    engine->slices.policy = engine->row_policy;
    engine->slices.policy.thread_globs = options->filters.thread_globs;
    engine->self = (Self){.pool = pool, .part_of = self_part_of};
    engine->children = (Children){pool, &engine->losses, children_part_of};
    ranges_init(&engine->ranges, &engine->row_policy, &engine->slices.policy, &engine->threads,
                range_parts_of);
    engine->concurrent = (Concurrent){
        .policy = &engine->row_policy, .traits = &engine->traits, .pairing = &engine->pairing};
    engine->functions =
        (Functions){.journals.pool = pool,
                    .symbols = options->symbols,
                    .wants_stacks = options->needs.stacks && options->wants_functions};
    engine->stacks = options->needs.stacks ? stacks_new(pool) : NULL;
    engine->timelines = (Timelines){.pool = pool};
    engine->has_extras = options->wants_concurrent || options->observer.draws_threads;
    engine->is_plain = !engine->has_extras && !engine->stacks && !options->observer.sample &&
                       !options->needs.charts && !options->filters.window_globs &&
                       !engine->selection.filters;
}

void figures_clear(Engine *engine)
{
    functions_clear(&engine->functions);
    g_clear_pointer(&engine->stacks, stacks_free);
    whole_run_clear(&engine->whole_run);
    g_ptr_array_unref(engine->row_policy.label_tables);
}

static void adapt_thread(gpointer thread_data, gpointer engine_data)
{
    ThreadParts *thread = thread_data;
    Engine *engine = engine_data;
    samples_adapt_thread(engine, thread);
    if (G_UNLIKELY(!engine->is_plain) && (engine->has_extras || engine->stacks) && !thread->extras)
        thread->extras = POOL_NEW0(&engine->pool, ThreadExtras);
}

void figures_adapt(Engine *engine)
{
    if (!engine->traits.has_true_cpu)
        return;
    engine->has_extras = TRUE;
    engine->is_plain = FALSE;
    thread_table_visit(&engine->threads.table, adapt_thread, engine);
    /* Sources never mix, and a log begun in mid-run has a few slices before the first record. */
    slices_restart(&engine->slices);
    self_restart(&engine->self);
}

void figures_restart(Engine *engine)
{
    ranges_restart(&engine->ranges);
    slices_restart(&engine->slices);
    unmarked_restart(engine);
}

void figures_restart_window(Engine *engine, WindowParts *window)
{
    totals_restart(&window->totals, &engine->row_policy);
    self_restart_window(&window->self);
    parents_restart(&window->parents);
    journal_restart(&engine->functions.journals, &window->functions);
    slowest_restart(&window->slowest, &engine->pool);
    ranges_restart_window(&window->range);
    concurrent_restart_window(&engine->concurrent, &window->concurrent);
}

void figures_add_thread(Engine *engine, ThreadParts *thread)
{
    slices_add_thread(&engine->slices, &thread->slices, &thread->thread.tag);
    ranges_add_thread(&thread->range, &thread->slices.row, &thread->starts);
    adapt_thread(thread, engine);
    if (G_UNLIKELY(engine->options.wants_concurrent))
        concurrent_add_thread(&engine->concurrent, &thread->extras->concurrent,
                              &thread->thread.tag);
}

void figures_fork(Engine *engine, ThreadParts *child, const ThreadParts *parent)
{
    if ((parent->starts.newest || parent->children.family) && engine->traits.has_times)
        children_fork(&engine->children, &child->children, &parent->children,
                      newest_start(&parent->starts));
}

static inline void run_extras(Engine *engine, ThreadParts *thread, guint64 now_ns)
{
    rts_cpu_begin_slice(&thread->extras->rts_cpu, engine->pairing.start_count);
    if (engine->options.wants_concurrent)
        concurrent_run(&engine->concurrent, &thread->extras->concurrent, now_ns);
}

void figures_run(Engine *engine, ThreadParts *thread, const Event *run)
{
    ranges_run(&engine->ranges, &thread->range, &thread->thread, run->stream);
    if (G_UNLIKELY(thread->extras))
        run_extras(engine, thread, run->time_ns);
}

G_GNUC_NO_INLINE static void pay_family(Engine *engine, ThreadParts *thread)
{
    children_pay(&engine->children, &thread->children, use_of(engine, thread));
}

static inline void stop_extras(Engine *engine, ThreadParts *thread, guint64 now_ns)
{
    rts_cpu_begin_slice(&thread->extras->rts_cpu, engine->pairing.start_count);
    if (engine->options.wants_concurrent)
        concurrent_stop(&engine->concurrent, &thread->extras->concurrent, now_ns);
}

void figures_stop(Engine *engine, ThreadParts *thread, guint64 now_ns)
{
    guint64 slice_ns = clock_slice_ns(&thread->clock, now_ns);
    clock_read(&thread->clock, now_ns);
    if (G_LIKELY(!thread->clock.is_slice_partial)) {
        slices_count(&engine->slices, &thread->slices);
        if (G_LIKELY(!thread->extras) || !engine->traits.has_true_cpu)
            slices_add(&engine->slices, &thread->slices, METRIC_CPU, slice_ns);
    }
    if (G_UNLIKELY(thread->children.family))
        pay_family(engine, thread);
    if (G_UNLIKELY(thread->extras))
        stop_extras(engine, thread, now_ns);
}

void figures_interrupt(Engine *engine, ThreadParts *thread)
{
    if (thread->children.family)
        pay_family(engine, thread);
    if (engine->options.wants_concurrent)
        concurrent_interrupt(&engine->concurrent, &thread->extras->concurrent);
}

void figures_skip_log_write(Engine *engine, ThreadParts *thread, guint64 written_ns)
{
    if (engine->options.wants_concurrent)
        concurrent_skip_log_write(&thread->extras->concurrent, written_ns);
}

void figures_note_usage(Engine *engine, ThreadParts *thread, const Event *usage)
{
    Counter counter = usage_counter(usage);
    if (G_UNLIKELY(!usage_is_known(usage)))
        slices_mark_unknown(&thread->slices, METRIC_CPU + counter);
    if (!(usage->detail & USAGE_ENDS_SLICE))
        return;
    guint64 amount = counters_end_slice(thread->counters, counter);
    if (!thread->clock.is_slice_partial)
        slices_add(&engine->slices, &thread->slices, METRIC_CPU + counter, amount);
    if (engine->options.wants_concurrent)
        concurrent_end_slice(&engine->concurrent, &thread->extras->concurrent, counter, amount);
    if (engine->traits.has_process_counters && counter == COUNTER_CPU) {
        rts_cpu_end_slice(&engine->rts_cpu, &thread->extras->rts_cpu, amount);
        if (thread->thread.state != THREAD_RUNNING)
            rts_cpu_begin_slice(&thread->extras->rts_cpu, engine->pairing.start_count);
    }
}

void figures_finish_thread(Engine *engine, ThreadParts *thread)
{
    const Observer *observer = &engine->options.observer;
    self_finish_thread(&engine->self, &thread->self, thread_cpu_ns(engine, thread));
    ranges_finish_thread(&engine->ranges, &thread->range);
    children_finish_thread(&engine->children, &thread->children);
    if (G_UNLIKELY(thread->functions.journal))
        journal_finish_thread(&engine->functions.journals, &thread->functions);
    slices_finish_thread(&engine->slices, &thread->slices);
    if (G_UNLIKELY(is_unmarked(engine)))
        unmarked_finish_thread(engine, thread);
    if (G_LIKELY(!thread->extras))
        return;
    if (engine->options.wants_concurrent)
        concurrent_finish_thread(&engine->concurrent, &thread->extras->concurrent);
    if (engine->stacks)
        stacks_finish_thread(engine->stacks, &thread->extras->stacks);
    if (observer->thread_gone) {
        ThreadName name = thread_tag_name(&thread->thread.tag);
        observer->thread_gone(observer->data, &name);
    }
    POOL_FREE(&engine->pool, thread->extras);
}

void figures_note_pause(Engine *engine, guint64 start_ns, guint64 end_ns)
{
    const AnalysisOptions *options = &engine->options;
    if (!engine->traits.has_times)
        return;
    if (options->observer.gc_pause)
        options->observer.gc_pause(options->observer.data, start_ns, end_ns);
    if (options->needs.charts)
        timelines_note_pause(&engine->timelines, start_ns, end_ns);
    if (is_unmarked(engine))
        whole_run_add_pause(&engine->whole_run, start_ns, end_ns);
}
