/* Short markers without an id that were met before, with what they turned out to be. Most messages
 * are such, and finding one here costs a fraction of parsing it and looking up its name. It is
 * inline so that the decoder can do it while it waits for the next event's length. */
#pragma once

#include "base/idmap.h"
#include "names.h"

#define KNOWN_MARKER_BITS 13
#define KNOWN_MARKER_SLOTS (1 << KNOWN_MARKER_BITS)
/* The table is kept sparse, since each collision is a mispredicted branch. */
#define MAX_KNOWN_MARKERS (KNOWN_MARKER_SLOTS / 4)

#define KNOWN_WORDS 4
#define MAX_KNOWN_BYTES (KNOWN_WORDS * sizeof(guint64))

typedef struct {
    guint64 words[KNOWN_WORDS]; /* its text, padded with zeros */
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

/* The text's slot, or the free one for it. It must fit `count` words, all of which can be read. */
G_ALWAYS_INLINE static inline KnownMarker *known_markers_probe(KnownMarkers *known,
                                                               const guint8 *text, gsize length,
                                                               guint64 *words, gsize count)
{
    static const guint64 ones_then_zeros[2 * KNOWN_WORDS] = {G_MAXUINT64, G_MAXUINT64, G_MAXUINT64,
                                                             G_MAXUINT64};
    const guint8 *mask = (const guint8 *)ones_then_zeros + MAX_KNOWN_BYTES - length;
    guint64 sums[2] = {0}; /* words of zeros change nothing, so `count` does not */
    for (gsize i = 0; i < count; i++) {
        words[i] = load_word(text + i * sizeof *words) & load_word(mask + i * sizeof *words);
        sums[i % 2] += words[i];
    }
    gsize place = (sums[0] * GOLDEN_RATIO + sums[1]) * GOLDEN_RATIO >> (64 - KNOWN_MARKER_BITS);
    for (;; place = (place + 1) % KNOWN_MARKER_SLOTS) {
        KnownMarker *slot = &known->slots[place];
        guint64 difference = slot->length ^ length;
        for (gsize i = 0; i < count; i++)
            difference |= slot->words[i] ^ words[i];
        if (G_LIKELY(!difference) || !slot->kind)
            return slot;
    }
}

/* NULL if it is not known. Most markers fit half the words, which saves a twentieth of the time. */
G_ALWAYS_INLINE static inline const KnownMarker *
known_markers_find(KnownMarkers *known, const guint8 *text, gsize length)
{
    if (G_UNLIKELY(length >= known->length_limit))
        return NULL;
    guint64 words[KNOWN_WORDS];
    const KnownMarker *slot = known->length_limit <= MAX_KNOWN_BYTES / 2 + 1
                                  ? known_markers_probe(known, text, length, words, KNOWN_WORDS / 2)
                                  : known_markers_probe(known, text, length, words, KNOWN_WORDS);
    return slot->kind ? slot : NULL;
}

/* Does nothing if the text is too long, or the table full. */
static inline void known_markers_add(KnownMarkers *known, const guint8 *text, gsize length,
                                     const Event *event)
{
    if (length > MAX_KNOWN_BYTES || known->count == MAX_KNOWN_MARKERS)
        return;
    KnownMarker marker = {.length = length, .name = event->name, .kind = event->kind};
    KnownMarker *slot = known_markers_probe(known, text, length, marker.words, KNOWN_WORDS);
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
