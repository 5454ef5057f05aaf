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

typedef struct {
    TableCost cost;
    guint64 name_head; /* its first bytes, which settle most ties without a look at it */
    const WindowParts *window;
} RankedWindow;

RankedWindow rank_window(const WindowParts *window);

/* The order of a report's windows: by CPU time, then wall time, then name. */
int compare_ranked_windows(gconstpointer a, gconstpointer b);

typedef struct {
    double value; /* 0 for an empty place */
    RankedWindow ranked;
} Leader;

/* All zeros is none. */
typedef struct {
    Leader best[SCORE_COUNT][LEADERS_PER_SCORE];
} Leaders;

/* Of equals, the costlier leads. */
void leaders_offer(Leaders *leaders, const RankedWindow *ranked);
