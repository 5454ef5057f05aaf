/* Of more windows than a report has room for, those that stand out in some way other than their
 * total CPU time: by count, by an average, by their slow samples, or by waiting. */
#pragma once

#include "parts.h"

#define LEADERS_PER_SCORE 3

typedef enum {
    SCORE_WAITING,
    SCORE_WALL_AVG,
    SCORE_WALL_P99,
    SCORE_WAITING_SHARE,
    SCORE_SELF,
    SCORE_CPU_AVG,
    SCORE_ALLOC_AVG,
    SCORE_CHILDREN_CPU,
    SCORE_SAMPLES,
    SCORE_COUNT,
} Score;

/* All zeros is none. */
typedef struct {
    struct {
        double value; /* 0 for an empty place */
        gsize number;
    } best[SCORE_COUNT][LEADERS_PER_SCORE];
} Leaders;

/* Of equals, the first to be offered leads. */
void leaders_offer(Leaders *leaders, gsize number, const WindowParts *window, TableCost cost);
