/* Judges one statistic of one window from its values in the runs of each side. */
#pragma once

#include "gates.h"
#include "lineup.h"

/* Threads that only take turns seldom undo each other's work. */
#define ONE_CAPABILITY_CONTENTION 1.25
#define PARALLEL_CONTENTION 4.0

/* Ratios are the head's over the base's, and NAN where they have no say. */
typedef struct {
    const Gate *gate;
    Values values;
    gboolean has_few_samples;
    double typical_ratio; /* of the usual sample, which has to bear out a change on few runs */
    double tail_ratio;    /* of the p90 */
    double calls_ratio;   /* of a total's calls, if they are certain to have changed */
    double contention;    /* the factor by which an exact count may differ between runs */
} Trial;

typedef struct {
    double significance; /* the p-value that a test has to get under */
    gboolean is_paired;  /* the runs of one index were made one after the other */
} Standard;

gboolean trial_has_test(const Trial *trial);

/* Needs the result's unit, and sets its numbers, its verdict and is_clear. */
void trial_judge(const Trial *trial, const Standard *standard, Result *result);

/* The same for the STARTs that have no END. FALSE if there are none. */
gboolean judge_unclosed(const Lineup *lineup, const Gate *gate, Result *result);
