/* Chooses what to judge of one window: which statistics, from which runs, and with what beside
 * them. */
#pragma once

#include "load.h"
#include "verdict.h"

typedef struct {
    GArray *gates;
    const Load *load;
    gboolean counts_children; /* every run knows what forked threads used */
    double contention;        /* as in a Trial; 1 if only one thread works */
    Standard standard;
    Comparison *comparison; /* gets the results, and what is skipped */
    gboolean *is_tried;     /* by gate */
} Court;

/* The highest of the runs', for Court.contention. */
double contention_in(const GPtrArray *runs);

guint count_window_tests(const Court *court, const Lineup *lineup);
void judge_window(const Court *court, const Lineup *lineup);
