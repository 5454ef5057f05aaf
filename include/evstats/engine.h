/*
 * Events in, reports out. The engine does no I/O, and its caller owns the loop.
 *
 * Its memory follows live threads, open windows and names, not the log's length, and the cost of
 * an event does not grow with the number of open windows. The reports depend on the events alone:
 * not on how they were cut into batches, nor on the snapshots taken in between.
 */
#pragma once

#include "evstats/analysis.h"

typedef struct Engine Engine;

/* What the options point to must outlive the engine. */
Engine *engine_new(const AnalysisOptions *options);

/* May reorder the batch's events of equal time. After a failure, the engine can only be freed. */
gboolean engine_feed(Engine *engine, const EventBatch *batch, GError **error);

/* The log has ended: every thread is over, and every START that is still open is unclosed, unless
 * reading was stopped. It can fail only where stacks are needed. */
gboolean engine_finish(Engine *engine, GError **error);

/* The report so far, at any moment. Before the end, STARTs that are open are in no figure and no
 * count, and stacks lack the latest part of each live thread. */
Report *engine_snapshot(const Engine *engine);

/* With is_by_interval: the report on the samples that have ended, and on what the run has used,
 * since the last call. Threads, clocks and open STARTs stay. No event later than to_ns has been
 * fed. */
Report *engine_end_interval(Engine *engine, guint64 from_ns, guint64 to_ns);

void engine_free(Engine *engine);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Engine, engine_free)
