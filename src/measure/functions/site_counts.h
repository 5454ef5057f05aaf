/* A window's samples by site. Sites are numbered without gaps, so a window that has many of them
 * keeps an array, which is smaller than a hash table and so more often in the processor's cache. */
#pragma once

#include "base/idmap.h"

/* All zeros is empty. */
typedef struct {
    guint64 *low; /* by site, below low_count */
    guint32 low_count;
    guint32 highest_site;
    IdMap high; /* the other sites' counts, in place of pointers */
} SiteCounts;

void site_counts_add_high(SiteCounts *counts, Pool *pool, guint32 site, guint64 samples);

/* `samples` may wrap, to take some out. */
static inline void site_counts_add(SiteCounts *counts, Pool *pool, guint32 site, guint64 samples)
{
    if (site < counts->low_count)
        counts->low[site] += samples;
    else
        site_counts_add_high(counts, pool, site, samples);
}

/* For each site that has samples. */
void site_counts_visit(const SiteCounts *counts,
                       void (*visit)(gpointer data, guint32 site, guint64 samples), gpointer data);

void site_counts_clear(SiteCounts *counts, Pool *pool);
