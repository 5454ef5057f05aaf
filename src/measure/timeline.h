/* Samples or pauses over time, in a fixed number of slots. Each series has its own scale, which
 * covers just its own stretch of the run, so that a short burst keeps its detail. */
#pragma once

#include "base/pool.h"
#include "evstats/report.h"

/* The first spans are kept as they are, since a log may have very many windows with few samples.
 * All zeros is empty. */
typedef struct {
    struct Span *spans;
    guint32 count, capacity;
    struct Grid *grid; /* or NULL */
} Series;

/* What all series of a run share. */
typedef struct {
    Pool *pool;
    struct Pause *pauses; /* each is longer than all that came after it */
    guint32 pause_count, pause_capacity;
} Timelines;

void timelines_note_pause(Timelines *timelines, guint64 start_ns, guint64 end_ns);

/* For a span that has just ended. */
void series_add(const Timelines *timelines, Series *series, guint64 start_ns, guint64 length_ns);

/* Takes all spans so far out. */
void series_restart(const Timelines *timelines, Series *series);

Timeline series_describe(const Series *series, Report *report);
