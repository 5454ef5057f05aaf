/* A thread's exact use of CPU time, bytes and perf counters, added up from EVENT_USAGE. Whether the
 * probe or a patched runtime wrote it makes no difference here. */
#pragma once

#include "evstats/events.h"

/* All zeros is a thread that has used nothing. */
typedef struct {
    guint fresh;            /* bit n: counter n was read for the coming message */
    gboolean has_log_write; /* since its last record */
    guint64 recorded_at_ns; /* how far into the slice that was */
    guint64 used[COUNTER_COUNT];
    guint64 used_before_slice[COUNTER_COUNT];
    guint32 unknown_parts[COUNTER_COUNT];
} Counters;

/* The counters at a marker. */
typedef struct {
    guint known; /* bit n: counter n */
    guint64 used[COUNTER_COUNT];
    guint32 unknown_parts[COUNTER_COUNT];
} CounterReading;

static inline Counter usage_counter(const Event *usage)
{
    return usage->detail & USAGE_COUNTER_MASK;
}

gboolean usage_is_known(const Event *usage);

/* slice_ns is the thread's scheduled time in this slice, or G_MAXUINT64 if the record is not about
 * that time, as after a foreign call. */
void counters_add(Counters *counters, const Event *usage, guint64 slice_ns);
/* After a record that ends a slice: what that slice used. */
guint64 counters_end_slice(Counters *counters, Counter counter);
void counters_note_log_write(Counters *counters);
/* The present slice will have no end. */
void counters_interrupt(Counters *counters);

/* At a START, and at its END on the same thread. The second sets used[n] to what was used in
 * between, and returns a bit for each n where that is known. */
void counters_read(Counters *counters, CounterReading *reading);
guint counters_measure(Counters *counters, const CounterReading *at_start, guint64 *used);
