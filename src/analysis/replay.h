/* Hands each event to the part of the analysis that it concerns. */
#pragma once

#include "state.h"

/* The batch under way, for those that have to look ahead in it. */
typedef struct {
    Analysis *analysis;
    Event *end;
    const char *text;
    gsize reorderings_left; /* a damaged log could ask for them without end */
} Replay;

/* May reorder events of equal time. A fault is left in Analysis.error. */
void replay_batch(Analysis *analysis, const EventBatch *batch);
