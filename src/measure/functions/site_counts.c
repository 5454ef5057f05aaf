#include "site_counts.h"

static void move_to_array(SiteCounts *counts, Pool *pool, guint32 low_count)
{
    counts->low = pool_grow(pool, counts->low, counts->low_count * sizeof(guint64),
                            low_count * sizeof(guint64));
    counts->low_count = low_count;
    for (guint32 i = 0; i < counts->high.capacity; i++)
        if (counts->high.slots[i].value)
            counts->low[counts->high.slots[i].key] = GPOINTER_TO_SIZE(counts->high.slots[i].value);
    idmap_clear(&counts->high, pool);
}

G_GNUC_NO_INLINE void site_counts_add_high(SiteCounts *counts, Pool *pool, guint32 site,
                                           guint64 samples)
{
    gsize sum = GPOINTER_TO_SIZE(idmap_get(&counts->high, site)) + samples;
    idmap_set(&counts->high, pool, site, GSIZE_TO_POINTER(sum));
    counts->highest_site = MAX(counts->highest_site, site);
    guint32 low_count = 1U << g_bit_storage(counts->highest_site);
    if (counts->high.capacity * sizeof(IdSlot) >= low_count * sizeof(guint64))
        move_to_array(counts, pool, low_count);
}

void site_counts_visit(const SiteCounts *counts,
                       void (*visit)(gpointer data, guint32 site, guint64 samples), gpointer data)
{
    for (guint32 site = 0; site < counts->low_count; site++)
        if (counts->low[site])
            visit(data, site, counts->low[site]);
    for (guint32 i = 0; i < counts->high.capacity; i++) {
        const IdSlot *slot = &counts->high.slots[i];
        if (slot->value)
            visit(data, (guint32)slot->key, GPOINTER_TO_SIZE(slot->value));
    }
}

void site_counts_clear(SiteCounts *counts, Pool *pool)
{
    pool_give(pool, counts->low, counts->low_count * sizeof(guint64));
    idmap_clear(&counts->high, pool);
    *counts = (SiteCounts){0};
}
