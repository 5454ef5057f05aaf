/* Each window's longest samples. Of equally long ones, the earlier stay. */
#pragma once

#include "state.h"

#define SLOWEST_BYTES 240 /* at Window.slowest */

/* Untimed logs have only CPU time to go by. */
static inline guint64 slowness(const Analysis *analysis, const Measurement *measurement)
{
    return measurement->values[analysis->is_untimed ? METRIC_CPU : METRIC_WALL];
}

/* For a sample whose slowness reaches Window.slowest_floor. waits may be NULL. */
void slowest_add(Analysis *analysis, const Track *track, const Measurement *measurement,
                 const Waits *waits);

void slowest_describe(const Analysis *analysis, const Window *window, WindowReport *report);

/* Fills in the running time. */
void breakdown_from_waits(const Waits *waits, guint64 wall_ns, Breakdown *breakdown);
