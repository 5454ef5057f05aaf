/*
 * Ranges that hold the true allocation, from the capabilities' totals at each collection.
 *
 * An interval is one capability's part of an epoch. Its bytes count towards `high` of whatever
 * touched it, and towards `low` of whatever had it all to itself. A sample's range is the
 * difference of its thread's running bounds. A window also gets a joint range, which is tighter
 * where its samples share intervals; the report takes the better of the two.
 */
#pragma once

#include "state.h"

void bounds_init(Analysis *analysis);
void bounds_clear(Analysis *analysis);

void bounds_touch_anew(Analysis *analysis, Thread *thread, guint stream);

/* The thread runs on this stream. */
static inline void bounds_touch(Analysis *analysis, Thread *thread, guint stream)
{
    if (G_UNLIKELY(thread->interval != analysis->capabilities[stream].interval))
        bounds_touch_anew(analysis, thread, stream);
}

void bounds_read(Analysis *analysis, const Event *heap_allocated);
/* Threads that the log does not show may have run on this stream. */
void bounds_taint(Analysis *analysis, guint stream);

static inline void bounds_open(const Analysis *analysis, const Thread *thread, Open *open)
{
    open->epoch = analysis->epoch.number;
    open->high_bytes = thread->high_bytes;
}

void bounds_close(Analysis *analysis, const Thread *thread, const Open *open, guint64 exact_alloc,
                  Row *row);
/* The START will be in no range, though the joint one may have counted on it. */
void bounds_disown(const Analysis *analysis, const Open *open);

/* Sets a finished thread's range. Returns FALSE if that has to wait for the epoch's end, when
 * the thread will be retired. */
gboolean bounds_release_thread(Analysis *analysis, Thread *thread);
/* The present epoch will have no end. */
void bounds_finish(Analysis *analysis);

/* Sets figure->low and ->high. joint is NULL but for the sum of a window's rows. */
void bounds_describe(const Analysis *analysis, const AllocRange *range, const JointBounds *joint,
                     Figure *figure);
gboolean bounds_are_tight(guint64 low_bytes, guint64 high_bytes);
