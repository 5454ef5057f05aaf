/* A buffered view of part of a Source. It waits for bytes that have yet to come, and never tells
 * how many have, so that nothing built on it can depend on how they came. */
#pragma once

#include "evstats/source.h"

/* So many bytes past the end of what a view gives may be read. */
#define VIEW_PADDING 32

typedef struct {
    const Source *source;
    guint8 *bytes;
    gsize capacity;
    guint64 offset; /* of bytes[0] in the source */
    gsize length;
    GError *error; /* the first failed read; such bytes look as if the source ended there */
} View;

const guint8 *view_load(View *view, guint64 offset, gsize length);

/* The bytes at offset, or NULL if the source has fewer than `length` there. They last until the
 * next call. */
static inline const guint8 *view_at(View *view, guint64 offset, gsize length)
{
    if (view->length && offset >= view->offset && offset + length <= view->offset + view->length)
        return view->bytes + (offset - view->offset);
    return view_load(view, offset, length);
}

/* `end`, or the source's end if that comes first. */
guint64 view_reach(View *view, guint64 end);

/* Whether the source holds these bytes at offset. */
gboolean view_matches(View *view, guint64 offset, const char *bytes, gsize length);

/* FALSE if a read has failed. */
gboolean view_check(View *view, GError **error);

void view_clear(View *view);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(View, view_clear)
