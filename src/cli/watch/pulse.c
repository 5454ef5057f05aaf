#include "pulse.h"

#define NS_PER_MS G_GUINT64_CONSTANT(1000000)
/* The blocks of one flush end closer together than this. */
#define MIN_STEP_NS (5 * NS_PER_MS)
/* With longer steps, the timer may stop before it has flushed the last work. */
#define MAX_STEP_NS (290 * NS_PER_MS)
/* The flush that did not come was due this long after the last work, or else it is only held up. */
#define TIMER_STOP_NS (280 * NS_PER_MS)
/* For a program that has woken to flush, beyond its step. */
#define GRACE_NS (300 * NS_PER_MS)
#define MAX_AGE_NS (2000 * NS_PER_MS)

/* Whether the timer would have stopped before its next flush, had no more work come. */
static gboolean is_falling_idle(const Pulse *pulse)
{
    return pulse->step_ns && pulse->step_ns <= MAX_STEP_NS &&
           pulse->complete_ns + pulse->step_ns >= pulse->last_event_ns + TIMER_STOP_NS;
}

static void note_flush(Pulse *pulse, const EventBatch *batch)
{
    guint64 step_ns = batch->complete_ns - pulse->complete_ns;
    gboolean was_idle = step_ns > MAX_STEP_NS && is_falling_idle(pulse);
    if (step_ns >= MIN_STEP_NS && pulse->complete_ns && !was_idle)
        pulse->step_ns = step_ns;
    pulse->complete_ns = batch->complete_ns;
    pulse->arrival_us = g_get_monotonic_time();
    guint64 written_ns = batch->info->started_unix_ns + batch->complete_ns;
    guint64 now_ns = (guint64)g_get_real_time() * 1000;
    pulse->is_fresh = MAX(now_ns, written_ns) - MIN(now_ns, written_ns) < MAX_AGE_NS;
}

void pulse_note(Pulse *pulse, const EventBatch *batch)
{
    if (batch->complete_ns != pulse->complete_ns)
        note_flush(pulse, batch);
    for (gsize i = batch->count; i-- > 0;) {
        if (batch->events[i].kind != EVENT_LOG_WRITE) {
            pulse->last_event_ns = batch->events[i].time_ns;
            break;
        }
    }
}

guint64 pulse_idle_until_ns(const Pulse *pulse)
{
    guint64 silence_ns = (guint64)(g_get_monotonic_time() - pulse->arrival_us) * 1000;
    if (!pulse->is_fresh || !is_falling_idle(pulse) || silence_ns < pulse->step_ns + GRACE_NS)
        return 0;
    return pulse->complete_ns + silence_ns - pulse->step_ns - GRACE_NS;
}

gboolean pulse_is_felt(const Pulse *pulse)
{
    return pulse->step_ns > 0;
}
