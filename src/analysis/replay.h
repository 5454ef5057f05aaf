/* Hands each event to the part of the analysis that it concerns. */
#pragma once

#include "state.h"

/* May reorder events of equal time. A fault is left in Analysis.error. */
void replay_batch(Analysis *analysis, EventBatch *batch);
