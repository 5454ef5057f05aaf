/*
 * Cuts a log's batches into intervals of its own time, and has an engine report on each.
 *
 * Intervals end at multiples of their length, but for the last one of a run. Those of a long
 * silence are joined. They depend on the events alone, unless cutter_assume_idle() is called.
 */
#pragma once

#include "evstats/engine.h"

/* Takes over the report. */
typedef gboolean (*IntervalFunc)(gpointer data, Report *report, GError **error);

typedef struct Cutter Cutter;

Cutter *cutter_new(const AnalysisOptions *options, guint64 every_ns, IntervalFunc take,
                   gpointer data);
gboolean cutter_feed(Cutter *cutter, const EventBatch *batch, GError **error);

/* Ends the intervals up to this time, though the log has not come so far. Work that turns up in
 * that stretch after all gets a report of its own. */
gboolean cutter_assume_idle(Cutter *cutter, guint64 until_ns, GError **error);

/* The log has ended, and so does its last interval. */
gboolean cutter_finish(Cutter *cutter, GError **error);

void cutter_free(Cutter *cutter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Cutter, cutter_free)
