#include "samples.h"

typedef struct HeldSample {
    OwnParts *own;
    ClosedSample sample;
    WaitClocks waits;
    Sample told;
    guint64 alloc_counter;
} HeldSample;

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
                         : use.cpu_ns + clock_slice_ns(&thread->clock, end_ns) -
                               (thread->counters ? thread->counters->recorded_at_ns : 0);
        use.unknown_bytes++;
        children_pay(&engine->children, &thread->children, use);
    }
    children_measure(&engine->children, &start->children, sample);
}

static void open_extras(Engine *engine, ThreadParts *thread, StartParts *start)
{
    StartExtras *extras = start->extras = pool_take(&engine->pool, sizeof(StartExtras));
    WindowParts *window = own_parts(&start->start)->window;
    pool_zero(extras, offsetof(StartExtras, counters.used));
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
}

static void open_stack(Engine *engine, ThreadParts *thread, StartParts *start)
{
    const Window *window = &own_parts(&start->start)->window->window;
    start->stacks = (StartStacks){0};
    if (thread->extras && window->is_selected)
        stacks_open(engine->stacks, &thread->extras->stacks, &start->stacks, window, start->cpu_ns);
}

void samples_adapt_thread(const Engine *engine, ThreadParts *thread)
{
    thread->is_plain = engine->is_plain;
}

void samples_open(Engine *engine, ThreadParts *thread, StartParts *start, SampleKind kind)
{
    guint64 scheduled_ns = clock_read(&thread->clock, start->start.start_ns);
    start->cpu_ns = kind == SAMPLE_ANY ? thread_cpu_ns(engine, thread) : scheduled_ns;
    self_open(&thread->self, &start->self, start->cpu_ns);
    gboolean can_be_parent =
        kind == SAMPLE_PLAIN || (kind == SAMPLE_ANY && thread != &engine->nobody);
    parents_open(&thread->parents, &start->parent, &own_parts(&start->start)->window->window,
                 can_be_parent);
    if (kind == SAMPLE_BRIEF)
        return;
    start->waits = waits_read(&engine->waits, &thread->waits);
    ranges_open(&engine->ranges, &start->range);
    children_open(&start->children);
    start->extras = NULL;
    if (kind == SAMPLE_ANY && engine->has_extras)
        open_extras(engine, thread, start);
    if (kind == SAMPLE_ANY && engine->stacks)
        open_stack(engine, thread, start);
}

static void release_extras(Engine *engine, StartParts *start)
{
    StartExtras *extras = start->extras;
    const StartParts *older = start_parts(older_start(&start->start));
    if (older && older->extras)
        crossings_hand_down(&extras->crossings, &older->extras->crossings);
    concurrent_release(&engine->concurrent, &extras->concurrent);
    rts_cpu_release(&engine->rts_cpu, &extras->rts_cpu);
    POOL_FREE(&engine->pool, extras);
    start->extras = NULL;
}

void samples_release(Engine *engine, ThreadParts *thread, StartParts *start, SampleKind kind)
{
    waits_release(&engine->waits, &thread->waits, start->waits);
    if (kind == SAMPLE_PLAIN)
        return;
    parents_release(&thread->parents, &start->parent);
    if (start->children.family)
        children_release(&engine->children, &start->children);
    if (start->extras)
        release_extras(engine, start);
    if (engine->stacks && thread->extras)
        stacks_release(&thread->extras->stacks, &start->stacks);
}

void samples_begin_observing(Engine *engine)
{
    const Observer *observer = &engine->options.observer;
    if (!engine->has_begun_observing && observer->begin)
        observer->begin(observer->data, &engine->traits.metrics);
    engine->has_begun_observing = TRUE;
}

/* All of a Sample but its measurement. */
static void prepare_telling(Engine *engine, ThreadParts *thread, StartParts *start, Sample *told)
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
        thread && engine->options.observer.draws_threads &&
        crossings_close(&thread->extras->crossings, &start->extras->crossings,
                        &start_parts(newest_start(&thread->starts))->extras->crossings, open,
                        &engine->pairing);
}

G_GNUC_NO_INLINE static void tell(Engine *engine, const ClosedSample *sample, Sample *told)
{
    Measurement *measurement = &told->measurement;
    measurement->thread = thread_tag_name(sample->thread);
    measurement->start_ns = sample->start_ns;
    measurement->known = sample->known & ((1U << METRIC_COUNT) - 1);
    for (guint rest = measurement->known; rest; rest &= rest - 1)
        measurement->values[__builtin_ctz(rest)] = sample->values[__builtin_ctz(rest)];
    WaitClocks waits = {0};
    wait_clocks_add(&waits, sample->waited);
    told->waits_ns = waits.ns;
    samples_begin_observing(engine);
    engine->options.observer.sample(engine->options.observer.data, told);
}

static inline LiveRow *row_of(Engine *engine, OwnParts *own)
{
    return totals_row(&own->window->totals, &own->totals, &engine->row_policy, own->tag);
}

/* Adds a sample that is measured in full to its window's figures. */
static inline void book(Engine *engine, WindowParts *window, LiveRow *row, ClosedSample *sample,
                        HelperBytes bytes, Sample *told, SampleKind kind)
{
    windows_note_news(&engine->windows, &engine->pool, &window->window);
    helper_bytes_apply(&window->helper_bytes, bytes, &engine->traits, sample);
    totals_add(&window->totals, &row->row, &engine->pool, sample);
    slowest_add(&window->slowest, &engine->pool, sample);
    if (kind == SAMPLE_ANY && engine->options.needs.charts && sample_has(sample, METRIC_WALL))
        series_add(&engine->timelines, &window->timeline, sample->start_ns,
                   sample->values[METRIC_WALL]);
    if (kind == SAMPLE_ANY && engine->options.observer.sample)
        tell(engine, sample, told);
}

G_GNUC_NO_INLINE static void hold(Engine *engine, ThreadParts *thread, const StartParts *start,
                                  const ClosedSample *sample, const Sample *told)
{
    HeldSample *held = thread->held = POOL_NEW0(&engine->pool, HeldSample);
    held->own = own_parts(&start->start);
    windows_note_news(&engine->windows, &engine->pool, &held->own->window->window);
    held->sample = *sample;
    held->sample.waited = waited_in_all(&held->waits);
    held->alloc_counter = start->extras->alloc_counter;
    wait_clocks_add(&held->waits, sample->waited);
    if (engine->options.observer.sample)
        held->told = *told;
}

G_GNUC_NO_INLINE void samples_read_alloc_counter(Engine *engine, ThreadParts *thread,
                                                 const guint64 *counter)
{
    HeldSample *held = g_steal_pointer(&thread->held);
    StartParts *start = start_parts(newest_start(&thread->starts));
    if (held) {
        guint64 bytes = counter ? held->alloc_counter - *counter : OVERFLOWED;
        book(engine, held->own->window, row_of(engine, held->own), &held->sample,
             (HelperBytes){bytes < OVERFLOWED ? EXACT_BYTES : NO_BYTES, bytes}, &held->told,
             SAMPLE_ANY);
        POOL_FREE(&engine->pool, held);
    } else if (counter && start && !(start->extras && start->extras->has_alloc_counter)) {
        thread->is_plain = FALSE;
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

/* What only the START's own thread can tell. */
static inline void measure_on_thread(Engine *engine, ThreadParts *thread, StartParts *start,
                                     WindowParts *window, guint64 end_ns, gboolean is_kept,
                                     ClosedSample *sample, SampleKind kind)
{
    guint64 cpu_ns = clock_read(&thread->clock, end_ns);
    if (kind == SAMPLE_ANY && engine->traits.has_true_cpu) {
        cpu_ns = thread_cpu_ns(engine, thread);
        measure_counters(engine, thread, start->extras, sample);
    } else {
        sample_set(sample, METRIC_CPU, cpu_ns - start->cpu_ns);
    }
    WindowSelf *self = is_kept && sample_has(sample, METRIC_CPU) ? &window->self : NULL;
    if (kind == SAMPLE_ANY)
        self_close(&engine->self, &thread->self, &start->start, &start->self, self, cpu_ns);
    else
        self_close_nested(&thread->self, &start->self, self, cpu_ns);
    if (kind == SAMPLE_BRIEF)
        return;
    sample->waited = waits_since(&thread->waits, start->waits);
    parents_close(&thread->parents, &start->parent);
    if (G_UNLIKELY(thread->functions.journal) && is_kept)
        journal_close(&engine->functions.journals, &thread->functions, &start->start,
                      &window->functions);
    if (kind == SAMPLE_ANY && start->children.family)
        measure_children(engine, start, end_ns, sample);
    if (kind == SAMPLE_ANY && is_kept && engine->options.wants_concurrent)
        concurrent_close(&engine->concurrent, &start->extras->concurrent, end_ns);
    if (kind == SAMPLE_ANY && is_kept && engine->stacks)
        stacks_close(engine->stacks, &thread->extras->stacks, &start->stacks, cpu_ns);
}

static inline void add_range(Engine *engine, const ThreadParts *thread, StartParts *start,
                             WindowParts *window, LiveRow *row, const ClosedSample *sample,
                             HelperBytes bytes)
{
    RangeParts parts = {&start->range, &window->range};
    if (sample_has(sample, METRIC_ALLOC)) {
        ranges_skip(&engine->ranges, parts);
        return;
    }
    gint64 low_bytes =
        ranges_close(&engine->ranges, &thread->range, &start->start, parts, &window->totals, row);
    if (G_UNLIKELY(low_bytes > 0))
        helper_bytes_check(&window->helper_bytes, bytes, low_bytes,
                           engine->pairing.start_count - start->start.ordinal);
}

void samples_close(Engine *engine, ThreadParts *thread, WindowParts *window, StartParts *start,
                   guint64 end_ns, HelperBytes bytes, SampleKind kind)
{
    OwnParts *own = own_parts(&start->start);
    ClosedSample sample; /* these three are large, so only what is known gets set */
    WaitClocks waits;
    Sample told;
    sample.thread = own->tag;
    sample.start_ns = start->start.start_ns;
    sample.waited = (Waited){0};
    sample.values[METRIC_WALL] = end_ns - sample.start_ns;
    sample.known = kind != SAMPLE_ANY || engine->traits.has_times ? 1U << METRIC_WALL : 0;
    gboolean is_kept =
        kind != SAMPLE_ANY || (window->window.is_selected &&
                               selection_keeps(&engine->selection, own->tag, sample.start_ns));
    if (kind != SAMPLE_ANY || thread) {
        measure_on_thread(engine, thread, start, window, end_ns, is_kept, &sample, kind);
    } else {
        waits = (WaitClocks){.ns[CAUSE_OTHER] = sample.values[METRIC_WALL]};
        sample.waited = waited_in_all(&waits);
        if (start->start.is_guessed)
            doubts_note_guess(&window->doubts, is_kept);
    }
    if (kind == SAMPLE_ANY && engine->options.observer.sample)
        prepare_telling(engine, thread, start, &told);
    if (!is_kept)
        return;

    LiveRow *row = row_of(engine, own);
    parents_add(&engine->parents, &engine->pool, &window->parents, &window->window, &start->parent,
                &sample);
    if (kind == SAMPLE_BRIEF)
        ranges_close_short(&engine->ranges, &thread->range, &start->start, &window->range, row);
    else if (kind != SAMPLE_ANY || thread)
        add_range(engine, thread, start, window, row, &sample, bytes);
    if (kind == SAMPLE_ANY && thread && start->extras && start->extras->has_alloc_counter)
        hold(engine, thread, start, &sample, &told);
    else
        book(engine, window, row, &sample, bytes, &told, kind);
}
