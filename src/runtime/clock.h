/* The time that a thread has held a capability, less the runtime's writing of the log. */
#pragma once

#include <glib.h>

/* All zeros is a thread that has not run. */
typedef struct {
    guint64 scheduled_ns; /* as of read_ns */
    guint64 read_ns;
    guint64 before_slice_ns;   /* scheduled_ns when the present slice began */
    gboolean is_slice_partial; /* the log lacks its beginning */
} Clock;

static inline void clock_start(Clock *clock, guint64 now_ns, gboolean is_slice_partial)
{
    clock->read_ns = now_ns;
    clock->before_slice_ns = clock->scheduled_ns;
    clock->is_slice_partial = is_slice_partial;
}

/* The rest is for a thread that is running. */

static inline guint64 clock_read(Clock *clock, guint64 now_ns)
{
    clock->scheduled_ns += now_ns - clock->read_ns;
    clock->read_ns = now_ns;
    return clock->scheduled_ns;
}

/* What clock_read() would give, for another thread's sake. */
static inline guint64 clock_peek(const Clock *clock, guint64 now_ns)
{
    return clock->scheduled_ns + now_ns - clock->read_ns;
}

/* How long the present slice is so far. */
static inline guint64 clock_read_slice(Clock *clock, guint64 now_ns)
{
    return clock_read(clock, now_ns) - clock->before_slice_ns;
}

/* Leaves out the part of a log write that came after the last reading, and returns its length. */
static inline guint64 clock_skip(Clock *clock, guint64 from_ns, guint64 to_ns)
{
    from_ns = MAX(from_ns, clock->read_ns);
    clock_read(clock, from_ns);
    clock->read_ns = to_ns;
    return to_ns - from_ns;
}
