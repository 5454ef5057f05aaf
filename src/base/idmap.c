#include "idmap.h"

G_GNUC_NO_INLINE static void grow(IdMap *map, Pool *pool)
{
    IdMap old = *map;
    map->capacity = MAX(2 * old.capacity, 8);
    map->slots = pool_grow(pool, NULL, 0, map->capacity * sizeof(IdSlot));
    for (guint32 place = 0; place < old.capacity; place++)
        if (old.slots[place].value)
            *idmap_probe(map, old.slots[place].key) = old.slots[place];
    idmap_clear(&old, pool);
}

/* Later keys of the same cluster move up, so that no probe stops short of them. */
static void vacate(IdMap *map, guint32 hole)
{
    guint32 mask = map->capacity - 1;
    for (guint32 place = (hole + 1) & mask; map->slots[place].value; place = (place + 1) & mask) {
        if (((place - idmap_home(map, map->slots[place].key)) & mask) >= ((place - hole) & mask)) {
            map->slots[hole] = map->slots[place];
            hole = place;
        }
    }
    map->slots[hole] = (IdSlot){0};
    map->count--;
}

void idmap_set(IdMap *map, Pool *pool, guint64 key, gpointer value)
{
    if (2 * map->count >= map->capacity)
        grow(map, pool);
    IdSlot *slot = idmap_probe(map, key);
    if (value) {
        map->count += !slot->value;
        *slot = (IdSlot){key, value};
    } else if (slot->value) {
        vacate(map, (guint32)(slot - map->slots));
    }
}

void idmap_clear(IdMap *map, Pool *pool)
{
    pool_give(pool, map->slots, map->capacity * sizeof(IdSlot));
    *map = (IdMap){0};
}
