/* Asks for windows before they are needed. Where there are too many for the processor's cache, a
 * third of the time would otherwise go to waiting for one piece of a window after another. */
#pragma once

#include "leaders.h"

/* With fewer, it only costs time. */
#define MANY_WINDOWS 4000

/* For the STARTs that soon follow `event`. Returns the event at which to call it again. */
const Event *prefetch_for_starts(const Engine *engine, const Event *event, const Event *end);

/* `count` windows are still to be described, from `next` on. */
void prefetch_for_describing(const RankedWindow *next, gsize count);
