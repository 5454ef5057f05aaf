/* Window names, numbered from 0 as they first appear. One thread adds names; another may read
 * those whose numbers it has been told. */
#pragma once

#include "base/pool.h"
#include "evstats/analysis.h"

#define NO_NAME G_MAXUINT32
#define NAMES_PER_PAGE 1024

typedef struct {
    guint32 length;
    char bytes[]; /* and a NUL */
} Name;

/* Settles most comparisons without a look at the name itself. */
typedef struct {
    guint64 head[2];
    guint32 length;
    guint32 number; /* in a slot, the name's plus one, and 0 if the slot is free */
} NameKey;

typedef struct {
    Name **pages[MAX_WINDOW_NAMES / NAMES_PER_PAGE + 1];
    Pool pool;
    NameKey *slots;
    guint slot_bits;
    guint32 count;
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
/* MESSAGE_PADDING bytes after the name must be readable. */
void names_prepare(const Names *names, NameQuery *query, const guint8 *bytes, gsize length);
/* The name's number; NO_NAME if it is new and there are MAX_WINDOW_NAMES. */
guint32 names_intern(Names *names, const NameQuery *query);
const Name *names_get(const Names *names, guint32 number);
void names_clear(Names *names);
