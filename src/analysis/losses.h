/* Where the log has no events: in a capability's lost blocks, and before each segment. */
#pragma once

#include "state.h"

/* Takes EVENT_LOST and EVENT_RESUMED. */
void losses_note(Analysis *analysis, const Event *event);
/* The capability's events are missing from here on. */
void losses_note_capability(Analysis *analysis, Capability *capability);
void losses_expect(Analysis *analysis, const Event *event);
void losses_begin_segment(Analysis *analysis, const Event *event);
