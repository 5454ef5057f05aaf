/*
 * The shape of a metric's samples, for percentiles and outliers, in bounded memory.
 *
 * The first samples are kept as they are. Later they move to a histogram with 64 buckets per
 * power of two, each with exact sums, of which only the pages in use exist. All zeros is empty.
 */
#pragma once

#include "moments.h"
#include "pool.h"

#define VALUES_PER_CHUNK 14
#define BUCKET_BITS 6
#define BUCKETS_PER_PAGE 16

typedef struct Chunk Chunk;
struct Chunk {
    Chunk *older;
    guint32 values[VALUES_PER_CHUNK];
};

typedef struct {
    union {
        Chunk *newest;
        Sums **pages;
    };
    guint16 chunk_count;
    guint8 room; /* in the newest chunk, which fills from its end */
    guint8 is_histogram;
} Distribution;

static inline guint bucket_of(guint64 value)
{
    guint shift = 63 - BUCKET_BITS - (guint)__builtin_clzll(value | 1 << BUCKET_BITS);
    return (shift << BUCKET_BITS) + (guint)(value >> shift);
}

void distribution_add_slowly(Distribution *distribution, Pool *pool, guint64 value);

static inline void distribution_add(Distribution *distribution, Pool *pool, guint64 value)
{
    if (distribution->is_histogram) {
        guint bucket = bucket_of(value);
        Sums *page = distribution->pages[bucket / BUCKETS_PER_PAGE];
        if (G_LIKELY(page)) {
            sums_add(&page[bucket % BUCKETS_PER_PAGE], value);
            return;
        }
    } else if (distribution->room && value <= G_MAXUINT32) {
        distribution->newest->values[--distribution->room] = (guint32)value;
        return;
    }
    distribution_add_slowly(distribution, pool, value);
}

/* Takes a figure of the same samples from KNOWS_SPREAD to KNOWS_SHAPE. */
void distribution_describe(const Distribution *distribution, Figure *figure);

GArray *distribution_histogram(const Distribution *distribution);
