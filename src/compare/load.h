/*
 * Tells what it means that the two sides call a window a different number of times.
 *
 * Where the program has a fixed job, more calls are more work, and totals are compared. Under a
 * load that runs for a fixed time they are more speed, and the cost of a call is compared. Logs do
 * not say which it was, so it is read from the lead: the base's costliest window of many samples.
 */
#pragma once

#include "lineup.h"

typedef struct {
    const char *lead; /* NULL unless the load ran for a fixed time */
    Values lead_calls;
} Load;

/* Leaves the lineup at any window. */
Load load_find(Lineup *lineup, const GPtrArray *names);
void load_clear(Load *load);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Load, load_clear)

/* What a run's totals are divided by: its calls of the lead, or 1 for a fixed job. */
double load_in_run(const Load *load, const Place *place);

typedef struct {
    gboolean needs_totals; /* the calls changed, and not with the load */
    gboolean is_certain;   /* by more than they might between two runs of one program */
    double ratio;          /* for the same load */
} CallChange;

CallChange load_explain_calls(const Load *load, const Lineup *lineup, gboolean has_one_thread);
