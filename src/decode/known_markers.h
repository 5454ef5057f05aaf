/* Short markers without an id that were met before, with what they turned out to be. Most messages
 * are such, and finding one here costs a fraction of parsing it and looking up its name. It is
 * inline so that the decoder can do it while it waits for the next event's length. */
#pragma once

#include "base/idmap.h"
#include "evstats/events.h"

#define KNOWN_MARKER_BITS 13
#define KNOWN_MARKER_SLOTS (1 << KNOWN_MARKER_BITS)
/* The table is kept sparse, since each collision is a mispredicted branch. */
#define MAX_KNOWN_MARKERS (KNOWN_MARKER_SLOTS / 4)

typedef guint64 __attribute__((vector_size(16))) Words;

#define MAX_KNOWN_BYTES (2 * sizeof(Words))

typedef struct {
    Words words[2]; /* its text, padded with zeros */
    guint64 length;
    guint32 name;
    guint8 kind; /* 0 in a free slot */
} KnownMarker;

/* All zeros is an empty table. */
typedef struct {
    KnownMarker slots[KNOWN_MARKER_SLOTS];
    guint count;
    gsize length_limit; /* only shorter texts are looked for */
} KnownMarkers;

static inline Words load_words(const guint8 *bytes)
{
    Words words;
    memcpy(&words, bytes, sizeof words);
    return words;
}

/* The text's slot, or the free one for it. MAX_KNOWN_BYTES must be readable at `text`. */
G_ALWAYS_INLINE static inline KnownMarker *
known_markers_probe(KnownMarkers *known, const guint8 *text, gsize length, Words *words)
{
    static const guint64 ones_then_zeros[8] = {G_MAXUINT64, G_MAXUINT64, G_MAXUINT64, G_MAXUINT64};
    const guint8 *mask = (const guint8 *)ones_then_zeros + MAX_KNOWN_BYTES - length;
    words[0] = load_words(text) & load_words(mask);
    words[1] = load_words(text + sizeof(Words)) & load_words(mask + sizeof(Words));
    Words sum = words[0] + words[1];
    gsize place = (sum[0] * GOLDEN_RATIO + sum[1]) * GOLDEN_RATIO >> (64 - KNOWN_MARKER_BITS);
    for (;; place = (place + 1) % KNOWN_MARKER_SLOTS) {
        KnownMarker *slot = &known->slots[place];
        Words difference = (slot->words[0] ^ words[0]) | (slot->words[1] ^ words[1]);
        if (G_LIKELY(!(difference[0] | difference[1] | (slot->length ^ length))) || !slot->kind)
            return slot;
    }
}

/* NULL if it is not known. */
G_ALWAYS_INLINE static inline const KnownMarker *
known_markers_find(KnownMarkers *known, const guint8 *text, gsize length)
{
    Words words[2];
    const KnownMarker *slot = G_LIKELY(length < known->length_limit)
                                  ? known_markers_probe(known, text, length, words)
                                  : NULL;
    return slot && slot->kind ? slot : NULL;
}

/* Does nothing if the text is too long, or the table full. */
static inline void known_markers_add(KnownMarkers *known, const guint8 *text, gsize length,
                                     const Event *event)
{
    if (length > MAX_KNOWN_BYTES || known->count == MAX_KNOWN_MARKERS)
        return;
    KnownMarker marker = {.length = length, .name = event->name, .kind = event->kind};
    KnownMarker *slot = known_markers_probe(known, text, length, marker.words);
    known->count += !slot->kind;
    known->length_limit = MAX(known->length_limit, length + 1);
    *slot = marker;
}

/* Among far more names than it holds, the table only costs time. */
static inline void known_markers_give_up(KnownMarkers *known)
{
    known->count = MAX_KNOWN_MARKERS;
    known->length_limit = 0;
}
