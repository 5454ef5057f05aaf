/*
 * rts_cpu, for logs with counters of the whole process: what it used while a window was open,
 * beyond its threads and its collector. Slices that reach across a sample's ends are left out of
 * the threads' part, as hperf does.
 */
#pragma once

#include "base/chain.h"
#include "rows/row.h"
#include "runtime/traits.h"

/* All of these start as zeros. */
typedef struct {
    guint64 slices_ns; /* of all threads */
    Link *newest;
} RtsCpu;

typedef struct {
    guint64 slices_ns;
    guint64 slice_ordinal; /* STARTs after this one lie inside its present slice */
} ThreadRtsCpu;

typedef struct {
    Link link;
    const ThreadRtsCpu *thread; /* NULL unless it is open */
    guint64 ordinal;
    guint64 others_ns; /* at the START, plus the slices that reach across that */
} StartRtsCpu;

/* The thread runs or stops, and so a slice begins: of its own code, or of a foreign call. */
void rts_cpu_begin_slice(ThreadRtsCpu *thread, guint64 start_count);
void rts_cpu_end_slice(RtsCpu *all, ThreadRtsCpu *thread, guint64 cpu_ns);

void rts_cpu_open(RtsCpu *all, const ThreadRtsCpu *thread, StartRtsCpu *start, guint64 ordinal);
void rts_cpu_measure(const RtsCpu *all, const StartRtsCpu *start, ClosedSample *sample);
void rts_cpu_release(RtsCpu *all, StartRtsCpu *start);

/* After the row's other figures. */
void rts_cpu_describe(const Row *row, const MetricTable *metrics, gboolean has_collections,
                      Figure *figures);
