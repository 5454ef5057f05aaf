/* A buffered view of part of a Source. */
#pragma once

#include "evstats/eventlog.h"

/* Enough to read ahead where only headers and block markers are looked at. */
#define PEEK_BYTES 4096

typedef struct {
    const Source *source;
    gsize read_bytes; /* how much to read ahead */
    guint8 *bytes;    /* followed by MESSAGE_PADDING readable bytes */
    gsize capacity;
    guint64 offset; /* of bytes[0] in the source */
    gsize length;
    GError *error; /* the first failed read; such bytes look as if the source ended there */
} View;

/* The bytes at offset, or NULL if the source has fewer than `length` there. They last until the
 * next call. */
const guint8 *view_at(View *view, guint64 offset, gsize length);

/* Whether the source holds these bytes at offset. */
gboolean view_matches(View *view, guint64 offset, const char *bytes, gsize length);

/* FALSE if a read has failed. */
gboolean view_check(View *view, GError **error);

void view_clear(View *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(View, view_clear)
