#include "rts_cpu.h"

void rts_cpu_begin_slice(ThreadRtsCpu *thread, guint64 start_count)
{
    thread->slice_ordinal = start_count;
}

void rts_cpu_end_slice(RtsCpu *all, ThreadRtsCpu *thread, guint64 cpu_ns)
{
    all->slices_ns += cpu_ns;
    thread->slices_ns += cpu_ns;
    for (Link *link = all->newest; link; link = link->older) {
        StartRtsCpu *start = LINKED(link, StartRtsCpu, link);
        if (start->ordinal <= thread->slice_ordinal)
            break;
        if (start->thread != thread)
            start->others_ns += cpu_ns;
    }
}

void rts_cpu_open(RtsCpu *all, const ThreadRtsCpu *thread, StartRtsCpu *start, guint64 ordinal)
{
    *start = (StartRtsCpu){
        .thread = thread, .ordinal = ordinal, .others_ns = all->slices_ns - thread->slices_ns};
    chain_push(&all->newest, &start->link);
}

void rts_cpu_measure(const RtsCpu *all, const StartRtsCpu *start, ClosedSample *sample)
{
    if (!start->thread || !sample_has(sample, METRIC_CPU))
        return;
    guint64 others_ns = all->slices_ns - start->thread->slices_ns - start->others_ns;
    sample_set(sample, TALLY_ALL_THREADS_CPU,
               (sample->values[METRIC_CPU] + others_ns) & ~OVERFLOWED);
}

void rts_cpu_release(RtsCpu *all, StartRtsCpu *start)
{
    if (start->thread)
        chain_remove(&all->newest, &start->link);
    start->thread = NULL;
}

/* It is a remainder of separate clocks, so a single sample's can be negative. */
void rts_cpu_describe(const Row *row, const MetricTable *metrics, gboolean has_collections,
                      Figure *figures)
{
    Moments moments = row_moments(row, TALLY_ALL_THREADS_CPU);
    Figure threads = {0};
    moments_describe(&moments, &threads);
    const Figure *process = &figures[METRIC_CPU + COUNTER_PROCESS_CPU];
    Figure *gc = &figures[METRIC_CPU + COUNTER_GC_CPU];
    if (!has_collections) /* it stays 0 without the collector's events */
        *gc = (Figure){0};
    if (!threads.knows)
        return;

    Figure *rts = &figures[METRIC_RTS_CPU];
    *rts = (Figure){.knows = KNOWS_COUNT,
                    .metric = metrics->names[METRIC_RTS_CPU],
                    .source = "counter",
                    .unit = UNIT_NS,
                    .count = threads.count};
    if (MIN(threads.knows, MIN(process->knows, gc->knows)) >= KNOWS_TOTAL &&
        threads.count == process->count && gc->count == process->count &&
        process->total >= gc->total + threads.total) {
        rts->knows = KNOWS_TOTAL;
        rts->total = process->total - gc->total - threads.total;
        rts->avg = (double)rts->total / (double)rts->count;
    }
}
