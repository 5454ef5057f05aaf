/*
 * The shape of a metric's samples, for percentiles and outliers, in bounded memory.
 *
 * The first samples are kept as they are. Later they move to a histogram with 64 buckets per
 * power of two, each with exact sums, of which only the pages in use exist. All zeros is empty.
 */
#pragma once

#include "base/pool.h"
#include "moments.h"

#define VALUES_PER_CHUNK 30
typedef struct Chunk Chunk;
struct Chunk {
    Chunk *older;
    guint32 values[VALUES_PER_CHUNK];
};

typedef struct {
    Chunk *newest;
    Sums **pages; /* of the histogram, or NULL */
    guint32 room; /* in the newest chunk, which fills from its end */
    guint32 chunk_count;
} Distribution;

void distribution_add_slowly(Distribution *distribution, Pool *pool, guint64 value);

static inline void distribution_add(Distribution *distribution, Pool *pool, guint64 value)
{
    if (G_LIKELY(distribution->room && value <= G_MAXUINT32))
        distribution->newest->values[--distribution->room] = (guint32)value;
    else
        distribution_add_slowly(distribution, pool, value);
}

/* Gives its memory back, and leaves it empty. */
void distribution_clear(Distribution *distribution, Pool *pool);

/* The samples of a metric may lie in two distributions; the second may be NULL. */
typedef struct {
    const Distribution *parts[2];
    guint64 zero_count; /* samples of 0 that are in neither */
} Shape;

/* Takes a figure of the same samples from KNOWS_SPREAD to KNOWS_SHAPE. */
void shape_describe(Shape shape, Figure *figure);

GArray *shape_histogram(Shape shape);
