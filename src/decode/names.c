#include "names.h"

#include "base/idmap.h"

#define HEAD_BYTES sizeof(((NameKey *)NULL)->head)
#define FIRST_SLOT_BITS 10

void names_init(Names *names)
{
    names->slot_bits = FIRST_SLOT_BITS;
    names->slots = pool_grow(&names->pool, NULL, 0, sizeof(NameKey) << FIRST_SLOT_BITS);
}

static inline void describe(NameQuery *query, const guint8 *bytes, gsize length)
{
    static const guint64 ones_then_zeros[] = {G_MAXUINT64, G_MAXUINT64, 0, 0};
    const guint8 *mask = (const guint8 *)ones_then_zeros + HEAD_BYTES - MIN(length, HEAD_BYTES);
    guint64 first = load_word(bytes) & load_word(mask);
    guint64 second = load_word(bytes + 8) & load_word(mask + 8);

    guint64 hash = first * GOLDEN_RATIO;
    hash = (hash ^ hash >> 32 ^ second) * GOLDEN_RATIO;
    for (gsize done = HEAD_BYTES; done < length; done += 8)
        hash = (hash ^ hash >> 32 ^ load_word(bytes + MIN(done, length - 8))) * GOLDEN_RATIO;
    *query = (NameQuery){{{first, second}, (guint32)length, 0}, hash, bytes};
}

static inline gsize home_of(const Names *names, guint64 hash)
{
    return hash >> (64 - names->slot_bits);
}

void names_prepare(const Names *names, NameQuery *query, const guint8 *bytes, gsize length)
{
    describe(query, bytes, length);
    const char *home = (const char *)&names->slots[home_of(names, query->hash)];
    __builtin_prefetch(home);
    __builtin_prefetch(home + 2 * sizeof(NameKey) - 1); /* the name is often in the next slot */
}

Name *names_get(const Names *names, guint32 number)
{
    return names->by_number[number];
}

static inline NameKey *probe(const Names *names, const NameQuery *query)
{
    const NameKey *key = &query->key;
    gsize mask = ((gsize)1 << names->slot_bits) - 1;
    for (gsize place = home_of(names, query->hash);; place = (place + 1) & mask) {
        NameKey *slot = &names->slots[place];
        if (!slot->number ||
            (slot->head[0] == key->head[0] && slot->head[1] == key->head[1] &&
             slot->length == key->length &&
             (key->length <= HEAD_BYTES ||
              memcmp(names_get(names, slot->number - 1)->bytes, query->bytes, key->length) == 0)))
            return slot;
    }
}

static void place_name(Names *names, guint32 number)
{
    const Name *name = names_get(names, number);
    NameQuery query;
    describe(&query, (const guint8 *)name->bytes, name->length);
    query.key.number = number + 1;
    *probe(names, &query) = query.key;
}

/* A small table is kept sparse, since each collision is a mispredicted branch. */
static gboolean is_crowded(const Names *names)
{
    return names->count << (names->slot_bits < 14 ? 4 : 1) > 1U << names->slot_bits;
}

G_GNUC_NO_INLINE static guint32 add_name(Names *names, const NameQuery *query)
{
    if (names->count == MAX_WINDOW_NAMES)
        return NO_NAME;
    POOL_MAKE_ROOM(&names->pool, names->by_number, names->count, names->capacity);
    guint32 number = names->count++;
    Name *name = pool_keep(&names->pool, sizeof(Name) + MAX(query->key.length + 1, HEAD_BYTES));
    name->length = query->key.length;
    memcpy(name->bytes, query->bytes, name->length);
    names->by_number[number] = name;

    if (is_crowded(names)) {
        pool_give(&names->pool, names->slots, sizeof(NameKey) << names->slot_bits);
        names->slots = pool_grow(&names->pool, NULL, 0, sizeof(NameKey) << ++names->slot_bits);
        for (guint32 earlier = 0; earlier < number; earlier++)
            place_name(names, earlier);
    }
    place_name(names, number);
    return number;
}

guint32 names_intern(Names *names, const NameQuery *query)
{
    const NameKey *slot = probe(names, query);
    return G_LIKELY(slot->number) ? slot->number - 1 : add_name(names, query);
}

void names_clear(Names *names)
{
    pool_clear(&names->pool);
}
