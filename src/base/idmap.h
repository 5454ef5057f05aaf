/* A hash table from 64-bit keys to pointers. It is looked up on most events, where GHashTable's
 * calls through function pointers would cost more than all the other work. */
#pragma once

#include "pool.h"

typedef struct {
    guint64 key;
    gpointer value; /* NULL in a free slot */
} IdSlot;

/* All zeros is an empty map. */
typedef struct {
    IdSlot *slots;
    guint32 capacity; /* 0 or a power of two */
    guint32 count;
} IdMap;

#define GOLDEN_RATIO G_GUINT64_CONSTANT(0x9e3779b97f4a7c15)

static inline guint32 idmap_home(const IdMap *map, guint64 key)
{
    return (guint32)(((key * GOLDEN_RATIO) >> 32) * map->capacity >> 32);
}

/* The key's slot, or the free one where it would go. The map must have a capacity. */
static inline IdSlot *idmap_probe(const IdMap *map, guint64 key)
{
    guint32 place = idmap_home(map, key);
    while (map->slots[place].key != key && map->slots[place].value)
        place = (place + 1) & (map->capacity - 1);
    return &map->slots[place];
}

static inline gpointer idmap_get(const IdMap *map, guint64 key)
{
    return map->capacity ? idmap_probe(map, key)->value : NULL;
}

/* Adds or replaces; a NULL value removes the key. */
void idmap_set(IdMap *map, Pool *pool, guint64 key, gpointer value);

void idmap_clear(IdMap *map, Pool *pool);
