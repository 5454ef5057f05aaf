/*
 * Tells from the rhythm of a live log's flushes that its program has gone idle.
 *
 * The runtime's timer stops after 0.3 s without work, and its flushes stop with it. Then only the
 * clock can tell that an interval is over. All zeros is a log that has not begun.
 */
#pragma once

#include "evstats/events.h"

typedef struct {
    guint64 complete_ns;
    guint64 last_event_ns;
    guint64 step_ns;   /* between two flushes, while the timer runs; 0 if unknown */
    gint64 arrival_us; /* of the last flush, by the monotonic clock */
    gboolean is_fresh; /* it had just been written */
} Pulse;

void pulse_note(Pulse *pulse, const EventBatch *batch);

/* The time of the log up to which the program has been idle; 0 if nothing shows that it is. */
guint64 pulse_idle_until_ns(const Pulse *pulse);

/* Whether the log has moved on since the runtime's start-up. */
gboolean pulse_is_felt(const Pulse *pulse);
