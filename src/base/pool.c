#include "pool.h"

#include <sys/mman.h>

#define SLAB_BYTES (256 << 10)
/* Beyond this, slabs are huge pages: a log with very many names or open windows would otherwise
 * spend most of its time in page faults. */
#define ORDINARY_BYTES (8 << 20)
#define HUGE_PAGE_BYTES (2 << 20)

static void add_slab(Pool *pool, gsize at_least_bytes)
{
    gboolean is_huge = pool->slab_bytes >= ORDINARY_BYTES;
    pool->fresh_bytes = MAX(is_huge ? HUGE_PAGE_BYTES : SLAB_BYTES, at_least_bytes);
    pool->slab_bytes += pool->fresh_bytes;
    pool->fresh = g_aligned_alloc(1, pool->fresh_bytes, is_huge ? HUGE_PAGE_BYTES : 64);
    pool->slabs = g_slist_prepend(pool->slabs, pool->fresh);
#ifdef MADV_HUGEPAGE
    if (is_huge)
        madvise(pool->fresh, pool->fresh_bytes, MADV_HUGEPAGE);
#endif
}

G_GNUC_NO_INLINE gpointer pool_keep(Pool *pool, gsize bytes)
{
    bytes = pool_grains(bytes) * POOL_GRAIN_BYTES;
    if (bytes > pool->fresh_bytes)
        add_slab(pool, bytes);
    gpointer memory = pool->fresh;
    pool->fresh += bytes;
    pool->fresh_bytes -= bytes;
    return memset(memory, 0, bytes);
}

gpointer pool_take_large(Pool *pool, gsize bytes)
{
    if (!pool->large)
        pool->large = g_hash_table_new_full(NULL, NULL, g_free, NULL);
    gpointer memory = g_malloc(bytes);
    g_hash_table_add(pool->large, memory);
    return memory;
}

void pool_give_large(Pool *pool, gpointer memory)
{
    g_hash_table_remove(pool->large, memory);
}

G_GNUC_NO_INLINE gpointer pool_grow(Pool *pool, gpointer memory, gsize old_bytes, gsize new_bytes)
{
    guint8 *grown = pool_take(pool, new_bytes);
    if (memory)
        memcpy(grown, memory, old_bytes);
    memset(grown + old_bytes, 0, new_bytes - old_bytes);
    pool_give(pool, memory, old_bytes);
    return grown;
}

void pool_clear(Pool *pool)
{
    g_slist_free_full(pool->slabs, g_aligned_free);
    g_clear_pointer(&pool->large, g_hash_table_unref);
    *pool = (Pool){0};
}
