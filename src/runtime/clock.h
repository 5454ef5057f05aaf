/* The time that a thread has held a capability, less the runtime's writing of the log. */
#pragma once

#include <glib.h>

/* All zeros is a thread that has not run. */
typedef struct {
    guint64 origin_ns;       /* when it would have started, had it run without a break */
    guint64 scheduled_ns;    /* as of the last reading */
    guint64 slice_start_ns;  /* log writes move this and the origin on */
    guint8 is_slice_partial; /* the log lacks its beginning */
} Clock;

static inline void clock_start(Clock *clock, guint64 now_ns, guint8 is_slice_partial)
{
    clock->origin_ns = now_ns - clock->scheduled_ns;
    clock->slice_start_ns = now_ns;
    clock->is_slice_partial = is_slice_partial;
}

/* The rest is for a thread that is running. A slice without an end counts up to its last reading.
 */

static inline guint64 clock_slice_ns(const Clock *clock, guint64 now_ns)
{
    return now_ns - clock->slice_start_ns;
}

static inline guint64 clock_peek(const Clock *clock, guint64 now_ns)
{
    return now_ns - clock->origin_ns;
}

static inline guint64 clock_read(Clock *clock, guint64 now_ns)
{
    return clock->scheduled_ns = clock_peek(clock, now_ns);
}

/* Leaves out the part of a log write that came after the last reading, and returns its length. */
static inline guint64 clock_skip(Clock *clock, guint64 from_ns, guint64 to_ns)
{
    from_ns = MAX(from_ns, clock->origin_ns + clock->scheduled_ns);
    clock_read(clock, from_ns);
    clock->origin_ns += to_ns - from_ns;
    clock->slice_start_ns += to_ns - from_ns;
    return to_ns - from_ns;
}
