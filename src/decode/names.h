/* Window names, numbered from 0 as they first appear. A Name never moves. */
#pragma once

#include "base/pool.h"
#include "evstats/events.h"

/* Settles most comparisons without a look at the name itself. */
typedef struct {
    guint64 head[2];
    guint32 length;
    guint32 number; /* in a slot, the name's plus one, and 0 if the slot is free */
} NameKey;

typedef struct {
    Name **by_number;
    Pool pool;
    NameKey *slots;
    guint slot_bits;
    guint32 count, capacity;
} Names;

/* A lookup is done in two steps, so that the waits for memory of several can overlap. */
typedef struct {
    NameKey key;
    guint64 hash;
    const guint8 *bytes;
} NameQuery;

static inline guint64 load_word(const void *bytes)
{
    guint64 word;
    memcpy(&word, bytes, sizeof word);
    return word;
}

void names_init(Names *names);
/* VIEW_PADDING bytes after the name must be readable. */
void names_prepare(const Names *names, NameQuery *query, const guint8 *bytes, gsize length);
/* The name's number; NO_NAME if it is new and there are MAX_WINDOW_NAMES. */
guint32 names_intern(Names *names, const NameQuery *query);
Name *names_get(const Names *names, guint32 number);
void names_clear(Names *names);
