/* Samples and GC pauses over the run's time, in a fixed number of slots that widen as it goes. */
#pragma once

#include "evstats/analysis.h"

#define TIMELINE_SLOTS 256

typedef struct {
    guint64 count;
    guint64 min_ns, max_ns;
    double total_ns;
} Slot;

typedef struct {
    guint slot_bits;      /* a slot is 2^slot_bits ns wide */
    guint64 first_ns;     /* where the first slot starts */
    GPtrArray *windows;   /* by id: the slots of a window that is followed, or NULL */
    guint32 followed_ids; /* windows with a lower id are followed without being asked for */
    const Filters *filters;
    Slot pauses[TIMELINE_SLOTS];
} Timeline;

/* Follows the first `followed_ids` windows that the observer hears of. */
Timeline *timeline_new(const Filters *filters, guint32 followed_ids, Observer *observer);
void timeline_follow(Timeline *timeline, guint32 window_id);
/* NULL if the window was not followed. */
const Slot *timeline_slots(const Timeline *timeline, guint32 window_id);
void timeline_free(Timeline *timeline);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Timeline, timeline_free)
