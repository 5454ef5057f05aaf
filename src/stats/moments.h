/* Exact sums from which count, total, avg, min, max and stddev follow. All zeros is empty. */
#pragma once

#include "evstats/figure.h"

typedef unsigned __int128 Wide;

/* Figures are below this, which is what JSON readers take. */
#define OVERFLOWED (G_GUINT64_CONSTANT(1) << 63)

typedef struct {
    guint64 count;
    guint64 total;
    Wide squares;
} Sums;

typedef struct {
    Sums sums;
    guint64 inverted_min;
    guint64 max;
} Moments;

/* Once a sum has reached OVERFLOWED, it keeps that bit. */
static inline guint64 add_totals(guint64 a, guint64 b)
{
    return (a + b) | ((a | b) & OVERFLOWED);
}

/* Sums may wrap; moments_describe() finds that out, so that adding need not. */
static inline void sums_add(Sums *sums, guint64 value)
{
    sums->count++;
    sums->total += value;
    sums->squares += (Wide)value * value;
}

static inline void sums_merge(Sums *into, const Sums *from)
{
    into->count += from->count;
    into->total += from->total;
    into->squares += from->squares;
}

static inline void moments_add(Moments *moments, guint64 value)
{
    sums_add(&moments->sums, value);
    moments->inverted_min = MAX(moments->inverted_min, ~value);
    moments->max = MAX(moments->max, value);
}

static inline void moments_merge(Moments *into, const Moments *from)
{
    if (!from->sums.count)
        return;
    sums_merge(&into->sums, &from->sums);
    into->inverted_min = MAX(into->inverted_min, from->inverted_min);
    into->max = MAX(into->max, from->max);
}

/* Both need a count. */
double sums_avg(const Sums *sums);
double sums_stddev(const Sums *sums);

/* Sets what the moments know, up to KNOWS_SPREAD. */
void moments_describe(const Moments *moments, Figure *figure);
