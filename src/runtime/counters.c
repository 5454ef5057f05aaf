#include "counters.h"

#include <string.h>

gboolean usage_is_known(const Event *usage)
{
    return !(usage->detail & USAGE_UNKNOWN) &&
           ((gint64)usage->value >= 0 || usage_counter(usage) == COUNTER_ALLOC);
}

/* The probe's clock runs on when an event of the runtime's own fills the buffer. The thread has
 * used no more than the time that it ran apart from that write. */
static guint64 without_log_write(Counters *counters, const Event *usage, guint64 slice_ns)
{
    guint64 used_ns = usage->value;
    if (G_UNLIKELY(counters->has_log_write))
        used_ns = MIN(used_ns, slice_ns - counters->recorded_at_ns);
    counters->recorded_at_ns = usage->detail & USAGE_ENDS_SLICE ? 0 : slice_ns;
    counters->has_log_write = FALSE;
    return used_ns;
}

void counters_add(Counters *counters, const Event *usage, guint64 slice_ns)
{
    Counter counter = usage_counter(usage);
    if (G_UNLIKELY(!usage_is_known(usage)))
        counters->unknown_parts[counter]++;
    else if (usage->detail & USAGE_TOTAL)
        counters->used[counter] = usage->value;
    else if (counter == COUNTER_CPU)
        counters->used[counter] += without_log_write(counters, usage, slice_ns);
    else
        counters->used[counter] += usage->value;
    if (!(usage->detail & USAGE_ENDS_SLICE))
        counters->fresh |= 1U << counter;
}

/* withWindow sets the allocation counter back, at times in a later slice than the one whose
 * bytes it hides. That slice counts as 0, and the next makes up for it. */
guint64 counters_end_slice(Counters *counters, Counter counter)
{
    gint64 used = (gint64)(counters->used[counter] - counters->used_before_slice[counter]);
    guint64 amount = (guint64)MAX(used, 0);
    counters->used_before_slice[counter] += amount;
    return amount;
}

void counters_note_log_write(Counters *counters)
{
    counters->has_log_write = TRUE;
}

void counters_interrupt(Counters *counters)
{
    memcpy(counters->used_before_slice, counters->used, sizeof counters->used);
    counters->fresh = 0;
}

void counters_read(Counters *counters, CounterReading *reading)
{
    reading->known = counters->fresh;
    memcpy(reading->used, counters->used, sizeof reading->used);
    memcpy(reading->unknown_parts, counters->unknown_parts, sizeof reading->unknown_parts);
    counters->fresh = 0;
}

guint counters_measure(Counters *counters, const CounterReading *at_start, guint64 *used)
{
    guint known = 0;
    for (guint rest = counters->fresh & at_start->known; rest; rest &= rest - 1) {
        guint counter = (guint)__builtin_ctz(rest);
        used[counter] = counters->used[counter] - at_start->used[counter];
        if ((gint64)used[counter] >= 0 &&
            counters->unknown_parts[counter] == at_start->unknown_parts[counter])
            known |= 1U << counter;
    }
    counters->fresh = 0;
    return known;
}
