/*
 * Ranges that hold the true allocation, from the capabilities' totals at each collection.
 *
 * An epoch is the time between two collections, and an interval is one capability's part of it.
 * An interval's bytes count towards `high` of whatever touched it, and towards `low` of whatever
 * had it all to itself. A sample's range is the difference of its thread's running bounds. A window
 * also gets a joint range, which is tighter where its samples share intervals.
 */
#pragma once

#include "totals.h"
#include "windows/pairing.h"

/* Bit n stands for the capabilities whose number is n, modulo this. */
#define CAPABILITY_BITS 64
typedef guint64 CapabilitySet;

/* The latest epoch that a range drew on, and on which capabilities. */
typedef struct {
    CapabilitySet capabilities;
    guint32 epoch;
} Stretch;

/* The parts start as zeros. */
typedef struct {
    guint64 interval;     /* the last that it ran in */
    CapabilitySet ran_on; /* in this epoch */
    guint32 ran_on_count;
    guint32 runner_index;
    gint64 low_bytes;
    guint64 high_bytes;
    LiveRow *row;               /* over the whole run */
    const ThreadStarts *starts; /* NULL once it has finished */
    Stretch touched, owned;
    guint64 unvisited_ordinal;
} ThreadRange;

typedef struct {
    guint32 epoch; /* that the next fields are about */
    guint32 depth;
    CapabilitySet touched_now;
    CapabilitySet covered_now; /* by threads that were inside the window throughout */
    guint64 covering_runners;
    const ThreadRange *last_covering;
    Stretch touched, covered;
    guint64 high_bytes;
    gint64 low_bytes;
    guint64 uncounted_starts; /* that `low_bytes` may draw on, and that gave no sample so far */
    gboolean has_wrong_high;
} WindowRange;

typedef struct {
    guint32 epoch;
    gint64 low_bytes; /* these two are set when that epoch ends */
    guint64 high_bytes;
} StartRange;

typedef struct {
    StartRange *start;
    WindowRange *window;
} RangeParts;

typedef struct {
    const RowPolicy *window_policy, *thread_policy;
    const Threads *threads;
    RangeParts (*parts_of)(OpenStart *start);

    guint32 epoch;
    guint unread_capabilities;
    guint64 interval_count;
    guint64 finished_threads;
    guint64 largest_interval_bytes;

    CapabilitySet touched; /* from here on, about this epoch */
    guint64 slack_bytes;   /* per bit of a CapabilitySet */
    ThreadRange **runners;
    guint32 runner_count, runner_capacity;
    WindowRange **windows;
    guint32 window_count, window_capacity;
    struct AwaitedSample *awaited;
    guint32 awaited_count, awaited_capacity;
    guint64 bytes[CAPABILITY_BITS];
    guint64 runner_counts[CAPABILITY_BITS];
    guint64 intervals[MAX_STREAMS]; /* a number for each, once a thread has run in it; else 0 */
} Ranges;

/* `ranges` is all zeros. */
void ranges_init(Ranges *ranges, const RowPolicy *window_policy, const RowPolicy *thread_policy,
                 const Threads *threads, RangeParts (*parts_of)(OpenStart *start));

/* Both last until ranges_finish_thread(), which may move the row away until the epoch's end. */
void ranges_add_thread(ThreadRange *range, LiveRow *row, const ThreadStarts *starts);
void ranges_finish_thread(Ranges *ranges, ThreadRange *range);

void ranges_enter_interval(Ranges *ranges, ThreadRange *range, const Thread *thread);

/* The thread runs on its home, which is `stream`. */
static inline void ranges_run(Ranges *ranges, ThreadRange *range, const Thread *thread,
                              guint stream)
{
    if (G_UNLIKELY(range->interval != ranges->intervals[stream]))
        ranges_enter_interval(ranges, range, thread);
}

/* Threads that the log does not show may have run on this stream. */
void ranges_taint(Ranges *ranges, guint stream);

/* A capability's bytes since it last told of any. Returns whether that has ended the epoch; a
 * thread that is running there then has to be run anew. */
gboolean ranges_read_heap(Ranges *ranges, guint stream, guint64 bytes);

static inline void ranges_open(const Ranges *ranges, StartRange *start)
{
    start->epoch = ranges->epoch;
}

/* For a sample of the START's own thread that is counted, but needs no range. */
static inline void ranges_skip(const Ranges *ranges, RangeParts parts)
{
    parts.window->uncounted_starts -= parts.start->epoch != ranges->epoch;
}

/* For any other that is counted: adds its range to its row, and returns its lower bound. */
gint64 ranges_close(Ranges *ranges, const ThreadRange *thread, const OpenStart *start,
                    RangeParts parts, WindowTotals *totals, LiveRow *row);
/* The same for one that began in this epoch, whose lower bound is 0. */
void ranges_close_short(Ranges *ranges, const ThreadRange *thread, const OpenStart *start,
                        WindowRange *window, LiveRow *row);

/* The samples so far are being taken out, so none awaits its upper bound any more. */
void ranges_restart(Ranges *ranges);
/* Later samples may have begun before this, so their joint range has no upper bound. */
void ranges_restart_window(WindowRange *window);

static inline gboolean range_is_tight(guint64 low_bytes, guint64 high_bytes)
{
    return low_bytes > 0 && high_bytes <= low_bytes + low_bytes / 4;
}
