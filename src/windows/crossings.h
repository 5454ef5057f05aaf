/* Whether an older window of its thread ended inside a sample. It errs only towards yes. */
#pragma once

#include "pairing.h"

typedef struct {
    guint64 last_crossed_ordinal; /* STARTs up to it began before the last crossing END */
} ThreadCrossings;

/* Only a thread's newest START hears of a crossing END, and it tells the next when it goes. */
typedef struct {
    guint64 oldest_ordinal; /* of the STARTs that were closed inside it, or its own */
} StartCrossings;

static inline void crossings_open(StartCrossings *crossings, const OpenStart *start)
{
    crossings->oldest_ordinal = start->ordinal;
}

/* `newest` is of the thread's newest START. */
static inline gboolean crossings_close(ThreadCrossings *thread, const StartCrossings *crossings,
                                       StartCrossings *newest, const OpenStart *start,
                                       const Pairing *pairing)
{
    gboolean is_crossed = crossings->oldest_ordinal < start->ordinal;
    if (newest != crossings) {
        newest->oldest_ordinal = MIN(newest->oldest_ordinal, start->ordinal);
        is_crossed |= start->ordinal <= thread->last_crossed_ordinal;
        thread->last_crossed_ordinal = pairing->start_count;
    }
    return is_crossed;
}

static inline void crossings_hand_down(const StartCrossings *crossings, StartCrossings *older)
{
    older->oldest_ordinal = MIN(older->oldest_ordinal, crossings->oldest_ordinal);
}
