#include "figures.h"

#include "unmarked.h"

typedef struct HeldSample {
    OwnParts *own;
    ClosedSample sample;
    WaitClocks waits;
    Sample told;
    guint64 alloc_counter;
} HeldSample;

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
    engine->functions = (Functions){.journals.pool = pool, .symbols = options->symbols};
    engine->stacks = options->needs.stacks ? stacks_new(pool) : NULL;
    engine->timelines = (Timelines){.pool = pool};
    engine->has_extras = options->wants_concurrent || engine->stacks || options->observer.sample;
}

void figures_clear(Engine *engine)
{
    functions_clear(&engine->functions);
    g_clear_pointer(&engine->stacks, stacks_free);
    whole_run_clear(&engine->whole_run);
    g_ptr_array_unref(engine->row_policy.label_tables);
}

static void add_thread_extras(gpointer data, gpointer engine)
{
    ThreadParts *thread = data;
    if (!thread->extras)
        thread->extras = POOL_NEW0(&((Engine *)engine)->pool, ThreadExtras);
}

void figures_adapt(Engine *engine)
{
    if (!engine->traits.has_true_cpu)
        return;
    engine->has_extras = TRUE;
    thread_table_visit(&engine->threads.table, add_thread_extras, engine);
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
    ranges_add_thread(&thread->range, thread->slices.row, &thread->starts);
    if (G_LIKELY(!engine->has_extras))
        return;
    add_thread_extras(thread, engine);
    if (engine->options.wants_concurrent)
        concurrent_add_thread(&engine->concurrent, &thread->extras->concurrent,
                              &thread->thread.tag);
}

void figures_fork(Engine *engine, ThreadParts *child, const ThreadParts *parent)
{
    if ((parent->starts.newest || parent->children.family) && engine->traits.has_times)
        children_fork(&engine->children, &child->children, &parent->children,
                      newest_start(&parent->starts));
}

/* What a thread has used up to its last STOP or record. */
static inline Use use_of(const Engine *engine, const ThreadParts *thread)
{
    const Counters *counters = thread->counters;
    guint64 has_gap = !thread->thread.is_seen_whole;
    if (G_LIKELY(!counters))
        return (Use){thread_cpu_ns(engine, thread), 0, has_gap, !engine->traits.has_true_cpu};
    return (Use){counters->used[COUNTER_CPU], counters->used[COUNTER_ALLOC],
                 has_gap + counters->unknown_parts[COUNTER_CPU],
                 counters->unknown_parts[COUNTER_ALLOC]};
}

/* Counters cannot be cut inside a slice. There the time since the last record is the scheduler's,
 * and bytes are unknown. */
G_GNUC_NO_INLINE static void measure_children(Engine *engine, const StartParts *start,
                                              guint64 end_ns, ClosedSample *sample)
{
    for (guint stream = 0; stream < engine->threads.stream_limit; stream++) {
        ThreadParts *thread = running_on(engine, stream);
        if (!thread || !thread->children.family)
            continue;
        Use use = use_of(engine, thread);
        guint64 scheduled_ns = clock_peek(&thread->clock, end_ns);
        use.cpu_ns = !engine->traits.has_true_cpu
                         ? scheduled_ns
                         : use.cpu_ns + scheduled_ns - thread->clock.before_slice_ns -
                               (thread->counters ? thread->counters->recorded_at_ns : 0);
        use.unknown_bytes++;
        children_pay(&engine->children, &thread->children, use);
    }
    children_measure(&engine->children, &start->children, sample);
}

void figures_run(Engine *engine, ThreadParts *thread, guint64 now_ns)
{
    ranges_run(&engine->ranges, &thread->range, &thread->thread);
    if (G_LIKELY(!thread->extras))
        return;
    rts_cpu_begin_slice(&thread->extras->rts_cpu, engine->pairing.start_count);
    if (engine->options.wants_concurrent)
        concurrent_run(&engine->concurrent, &thread->extras->concurrent, now_ns);
}

void figures_stop(Engine *engine, ThreadParts *thread, guint64 now_ns)
{
    guint64 slice_ns = clock_read_slice(&thread->clock, now_ns);
    if (G_LIKELY(!thread->clock.is_slice_partial)) {
        slices_count(&engine->slices, &thread->slices);
        if (!engine->traits.has_true_cpu)
            slices_add(&engine->slices, &thread->slices, METRIC_CPU, slice_ns);
    }
    if (thread->children.family)
        children_pay(&engine->children, &thread->children, use_of(engine, thread));
    if (G_LIKELY(!thread->extras))
        return;
    rts_cpu_begin_slice(&thread->extras->rts_cpu, engine->pairing.start_count);
    if (engine->options.wants_concurrent)
        concurrent_stop(&engine->concurrent, &thread->extras->concurrent, now_ns);
}

void figures_interrupt(Engine *engine, ThreadParts *thread)
{
    if (thread->children.family)
        children_pay(&engine->children, &thread->children, use_of(engine, thread));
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

G_GNUC_NO_INLINE static void open_extras(Engine *engine, ThreadParts *thread, StartParts *start)
{
    StartExtras *extras = start->extras = pool_take(&engine->pool, sizeof(StartExtras));
    WindowParts *window = own_parts(&start->start)->window;
    memset(extras, 0, offsetof(StartExtras, counters.used));
    crossings_open(&extras->crossings, &start->start);
    if (thread->counters)
        counters_read(thread->counters, &extras->counters);
    if (!thread->extras || !window->window.is_selected)
        return;
    if (engine->options.wants_concurrent)
        concurrent_open(&engine->concurrent, &thread->extras->concurrent, &window->concurrent,
                        &extras->concurrent, &start->start);
    if (engine->traits.has_process_counters)
        rts_cpu_open(&engine->rts_cpu, &thread->extras->rts_cpu, &extras->rts_cpu,
                     start->start.ordinal);
    if (engine->stacks)
        stacks_open(engine->stacks, &thread->extras->stacks, &extras->stacks, &window->window,
                    start->cpu_ns);
}

void figures_open(Engine *engine, ThreadParts *thread, StartParts *start)
{
    clock_read(&thread->clock, start->start.start_ns);
    start->cpu_ns = thread_cpu_ns(engine, thread);
    start->waits = waits_read(&engine->waits, &thread->waits);
    self_open(&thread->self, &start->self, start->cpu_ns);
    ranges_open(&engine->ranges, &thread->range, &start->range);
    const OpenStart *older = thread != &engine->nobody ? older_start(&start->start) : NULL;
    parents_open(&start->parent, older ? &own_parts(older)->window->window : NULL);
    children_open(&start->children);
    start->extras = NULL;
    if (G_UNLIKELY(engine->has_extras))
        open_extras(engine, thread, start);
}

G_GNUC_NO_INLINE static void release_extras(Engine *engine, ThreadParts *thread, StartParts *start)
{
    StartExtras *extras = start->extras;
    const StartParts *older = start_parts(older_start(&start->start));
    if (older && older->extras)
        crossings_hand_down(&extras->crossings, &older->extras->crossings);
    concurrent_release(&engine->concurrent, &extras->concurrent);
    rts_cpu_release(&engine->rts_cpu, &extras->rts_cpu);
    if (thread->extras)
        stacks_release(&thread->extras->stacks, &extras->stacks);
    POOL_FREE(&engine->pool, extras);
    start->extras = NULL;
}

void figures_release(Engine *engine, ThreadParts *thread, StartParts *start)
{
    waits_release(&engine->waits, &thread->waits, start->waits);
    if (G_UNLIKELY(start->children.family))
        children_release(&engine->children, &start->children);
    if (G_UNLIKELY(start->extras))
        release_extras(engine, thread, start);
}

void figures_begin_observing(Engine *engine)
{
    const Observer *observer = &engine->options.observer;
    if (!engine->has_begun_observing && observer->begin)
        observer->begin(observer->data, &engine->traits.metrics);
    engine->has_begun_observing = TRUE;
}

/* All of a Sample but its measurement. */
G_GNUC_NO_INLINE static void prepare_telling(Engine *engine, ThreadParts *thread, StartParts *start,
                                             Sample *told)
{
    const OpenStart *open = &start->start;
    told->window_id = open->own->window_id;
    told->window = own_parts(open)->window->window.name;
    told->parent_id = start->parent.parent ? start->parent.parent->id : 0;
    told->parent = start->parent.parent ? start->parent.parent->name : NULL;
    told->has_breakdown = engine->traits.has_times && engine->threads.is_scheduled;
    told->has_id = open->id != NULL;
    told->id = open->id ? open->id->value : 0;
    told->is_handed_off = !thread;
    told->is_guessed = open->is_guessed;
    told->is_crossed =
        thread && crossings_close(&thread->extras->crossings, &start->extras->crossings,
                                  &start_parts(newest_start(&thread->starts))->extras->crossings,
                                  open, &engine->pairing);
}

G_GNUC_NO_INLINE static void tell(Engine *engine, const ClosedSample *sample, Sample *told)
{
    Measurement *measurement = &told->measurement;
    measurement->thread = thread_tag_name(sample->thread);
    measurement->start_ns = sample->start_ns;
    measurement->known = sample->known & ((1U << METRIC_COUNT) - 1);
    for (guint rest = measurement->known; rest; rest &= rest - 1)
        measurement->values[__builtin_ctz(rest)] = sample->values[__builtin_ctz(rest)];
    told->waits_ns = sample->waits ? sample->waits->ns : NULL;
    figures_begin_observing(engine);
    engine->options.observer.sample(engine->options.observer.data, told);
}

/* Adds a sample that is measured in full to its window's figures. */
G_ALWAYS_INLINE static inline void book(Engine *engine, OwnParts *own, ClosedSample *sample,
                                        HelperBytes bytes, Sample *told)
{
    WindowParts *window = own->window;
    windows_note_news(&engine->windows, &engine->pool, &window->window);
    LiveRow *row = totals_row(&window->totals, &own->totals, &engine->row_policy, own->tag);
    helper_bytes_apply(&window->helper_bytes, bytes, &engine->traits, sample);
    totals_add(&window->totals, &row->row, &engine->pool, sample);
    slowest_add(&window->slowest, &engine->pool, sample);
    if (G_UNLIKELY(engine->options.needs.charts) && sample_has(sample, METRIC_WALL))
        series_add(&engine->timelines, &window->timeline, sample->start_ns,
                   sample->values[METRIC_WALL]);
    if (G_UNLIKELY(engine->options.observer.sample))
        tell(engine, sample, told);
}

G_GNUC_NO_INLINE static void hold(Engine *engine, ThreadParts *thread, const StartParts *start,
                                  const ClosedSample *sample, const Sample *told)
{
    HeldSample *held = thread->held = POOL_NEW0(&engine->pool, HeldSample);
    held->own = own_parts(&start->start);
    windows_note_news(&engine->windows, &engine->pool, &held->own->window->window);
    held->sample = *sample;
    held->sample.waits = &held->waits;
    held->alloc_counter = start->extras->alloc_counter;
    if (sample->waits)
        held->waits = *sample->waits;
    if (engine->options.observer.sample)
        held->told = *told;
}

G_GNUC_NO_INLINE void figures_read_alloc_counter(Engine *engine, ThreadParts *thread,
                                                 const guint64 *counter)
{
    HeldSample *held = g_steal_pointer(&thread->held);
    StartParts *start = start_parts(newest_start(&thread->starts));
    if (held) {
        guint64 bytes = counter ? held->alloc_counter - *counter : OVERFLOWED;
        book(engine, held->own, &held->sample,
             (HelperBytes){bytes < OVERFLOWED ? EXACT_BYTES : NO_BYTES, bytes}, &held->told);
        POOL_FREE(&engine->pool, held);
    } else if (counter && start && !(start->extras && start->extras->has_alloc_counter)) {
        if (!start->extras)
            open_extras(engine, thread, start);
        start->extras->has_alloc_counter = TRUE;
        start->extras->alloc_counter = *counter;
    }
}

G_GNUC_NO_INLINE static void measure_counters(const Engine *engine, ThreadParts *thread,
                                              const StartExtras *extras, ClosedSample *sample)
{
    if (thread->counters)
        sample->known |=
            counters_measure(thread->counters, &extras->counters, &sample->values[METRIC_CPU])
            << METRIC_CPU;
    rts_cpu_measure(&engine->rts_cpu, &extras->rts_cpu, sample);
}

G_GNUC_NO_INLINE static void close_extras(Engine *engine, ThreadParts *thread, StartExtras *extras,
                                          guint64 end_ns)
{
    if (engine->options.wants_concurrent)
        concurrent_close(&engine->concurrent, &extras->concurrent, end_ns);
    if (engine->stacks)
        stacks_close(engine->stacks, &thread->extras->stacks, &extras->stacks,
                     thread_cpu_ns(engine, thread));
}

/* What only the START's own thread can tell. */
static inline void measure_on_thread(Engine *engine, ThreadParts *thread, StartParts *start,
                                     guint64 end_ns, gboolean is_kept, ClosedSample *sample)
{
    WindowParts *window = own_parts(&start->start)->window;
    clock_read(&thread->clock, end_ns);
    guint64 cpu_ns = thread_cpu_ns(engine, thread);
    if (G_UNLIKELY(engine->traits.has_true_cpu))
        measure_counters(engine, thread, start->extras, sample);
    else
        sample_set(sample, METRIC_CPU, cpu_ns - start->cpu_ns);
    self_close(&engine->self, &thread->self, &start->start, &start->self,
               is_kept && sample_has(sample, METRIC_CPU) ? &window->self : NULL, cpu_ns);
    if (G_UNLIKELY(start->children.family))
        measure_children(engine, start, end_ns, sample);
    if (G_UNLIKELY(thread->functions.journal) && is_kept)
        journal_close(&engine->functions.journals, &thread->functions, &start->start,
                      &window->functions);
    if (G_UNLIKELY(start->extras) && is_kept)
        close_extras(engine, thread, start->extras, end_ns);
}

static inline void add_range(Engine *engine, const ThreadParts *thread, StartParts *start,
                             const ClosedSample *sample, HelperBytes bytes)
{
    OwnParts *own = own_parts(&start->start);
    WindowParts *window = own->window;
    RangeParts parts = {&start->range, &window->range};
    ranges_count(parts);
    if (sample_has(sample, METRIC_ALLOC))
        return;
    LiveRow *row = totals_row(&window->totals, &own->totals, &engine->row_policy, own->tag);
    gint64 low_bytes =
        ranges_close(&engine->ranges, &thread->range, &start->start, parts, &window->totals, row);
    if (G_UNLIKELY(low_bytes > 0))
        helper_bytes_check(&window->helper_bytes, bytes, low_bytes,
                           engine->pairing.start_count - start->start.ordinal);
}

void figures_close(Engine *engine, ThreadParts *thread, StartParts *start, guint64 end_ns,
                   HelperBytes bytes)
{
    OwnParts *own = own_parts(&start->start);
    ClosedSample sample; /* these three are large, so only what is known gets set */
    WaitClocks waits;
    Sample told;
    sample.thread = own->tag;
    sample.start_ns = start->start.start_ns;
    sample.values[METRIC_WALL] = end_ns - sample.start_ns;
    sample.known = engine->traits.has_times ? 1U << METRIC_WALL : 0;
    gboolean is_kept = own->window->window.is_selected &&
                       selection_keeps(&engine->selection, own->tag, sample.start_ns);
    if (G_LIKELY(thread)) {
        measure_on_thread(engine, thread, start, end_ns, is_kept, &sample);
        sample.waits = waits_since(&thread->waits, start->waits, &waits);
    } else {
        waits = (WaitClocks){.ns[CAUSE_OTHER] = sample.values[METRIC_WALL]};
        sample.waits = &waits;
        if (start->start.is_guessed)
            doubts_note_guess(&own->window->doubts, is_kept);
    }
    if (G_UNLIKELY(engine->options.observer.sample))
        prepare_telling(engine, thread, start, &told);
    if (!is_kept)
        return;

    parents_add(&engine->parents, &engine->pool, &own->window->parents, &own->window->window,
                start->parent, &sample);
    if (G_LIKELY(thread))
        add_range(engine, thread, start, &sample, bytes);
    if (G_UNLIKELY(start->extras) && thread && start->extras->has_alloc_counter)
        hold(engine, thread, start, &sample, &told);
    else
        book(engine, own, &sample, bytes, &told);
}
