/* Memory for many small objects that come and go: reused by size, and freed all at once. */
#pragma once

#include <glib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || g_macro__has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, bytes) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, bytes) ((void)0)
#endif

#define POOL_GRAIN_BYTES 16
#define POOL_MAX_SMALL_BYTES 1024

typedef struct {
    gpointer spares[POOL_MAX_SMALL_BYTES / POOL_GRAIN_BYTES + 1]; /* lists, by size */
    guint8 *fresh;
    gsize fresh_bytes;
    gsize slab_bytes; /* of all of them */
    GSList *slabs;
    GHashTable *large;
} Pool;

/* Zeroed memory that is never given back. */
gpointer pool_keep(Pool *pool, gsize bytes);

gpointer pool_take_large(Pool *pool, gsize bytes);
void pool_give_large(Pool *pool, gpointer memory);

static inline gsize pool_grains(gsize bytes)
{
    return (bytes + POOL_GRAIN_BYTES - 1) / POOL_GRAIN_BYTES;
}

/* The memory is not zeroed. */
static inline gpointer pool_take(Pool *pool, gsize bytes)
{
    if (bytes > POOL_MAX_SMALL_BYTES)
        return pool_take_large(pool, bytes);
    gpointer *spare = pool->spares[pool_grains(bytes)];
    if (G_UNLIKELY(!spare))
        return pool_keep(pool, bytes);
    ASAN_UNPOISON_MEMORY_REGION(spare, pool_grains(bytes) * POOL_GRAIN_BYTES);
    pool->spares[pool_grains(bytes)] = *spare;
    return spare;
}

/* For a small size. */
static inline gboolean pool_has_spare(const Pool *pool, gsize bytes)
{
    return pool->spares[pool_grains(bytes)] != NULL;
}

/* `bytes` is what was asked for, or less if that was small; memory may be NULL. */
static inline void pool_give(Pool *pool, gpointer memory, gsize bytes)
{
    if (!memory)
        return;
    if (bytes > POOL_MAX_SMALL_BYTES) {
        pool_give_large(pool, memory);
        return;
    }
    *(gpointer *)memory = pool->spares[pool_grains(bytes)];
    pool->spares[pool_grains(bytes)] = memory;
    ASAN_POISON_MEMORY_REGION(memory, pool_grains(bytes) * POOL_GRAIN_BYTES);
}

/* Moves an array to more room, of which the new part is zeroed. */
gpointer pool_grow(Pool *pool, gpointer memory, gsize old_bytes, gsize new_bytes);

/* Zeroes the first grains of an object from the pool. For a constant size this unrolls into plain
 * stores. GCC makes memset() a string instruction, which takes several times as long for a few
 * hundred bytes. */
G_ALWAYS_INLINE static inline gpointer pool_zero(gpointer memory, gsize bytes)
{
    typedef guint64 __attribute__((vector_size(POOL_GRAIN_BYTES), may_alias)) Grain;
    volatile Grain *grains = memory;
#pragma GCC unroll 64
    for (gsize i = 0; i < pool_grains(bytes); i++)
        grains[i] = (Grain){0};
    return memory;
}

G_ALWAYS_INLINE static inline gpointer pool_take_zeroed(Pool *pool, gsize bytes)
{
    return pool_zero(pool_take(pool, bytes), bytes);
}

#define POOL_NEW0(pool, Type) ((Type *)pool_take_zeroed(pool, sizeof(Type)))
#define POOL_FREE(pool, object) pool_give(pool, object, sizeof *(object))

/* Makes room for one more item in an array that has `count` and `capacity` beside it. */
#define POOL_MAKE_ROOM(pool, items, count, capacity) \
    do { \
        if ((count) == (capacity)) { \
            (capacity) = MAX(2 * (count), 2); \
            (items) = pool_grow(pool, items, (count) * sizeof(__typeof__(*(items))), \
                                (capacity) * sizeof(__typeof__(*(items)))); \
        } \
    } while (0)

void pool_clear(Pool *pool);
