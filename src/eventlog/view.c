#include "view.h"

#include <string.h>

const guint8 *view_at(View *view, guint64 offset, gsize length)
{
    if (view->bytes && offset >= view->offset && offset + length <= view->offset + view->length)
        return view->bytes + (offset - view->offset);
    if (view->error || offset + length > view->source->size_bytes)
        return NULL;

    gsize wanted = MIN(MAX(length, view->read_bytes), view->source->size_bytes - offset);
    if (wanted > view->capacity || !view->bytes) {
        g_free(view->bytes);
        view->bytes = g_malloc0(wanted + MESSAGE_PADDING);
        view->capacity = wanted;
    }
    view->offset = offset;
    view->length = 0;
    if (!source_read(view->source, offset, view->bytes, wanted, &view->error))
        return NULL;
    view->length = wanted;
    return view->bytes;
}

gboolean view_matches(View *view, guint64 offset, const char *bytes, gsize length)
{
    const guint8 *found = view_at(view, offset, length);
    return found && memcmp(found, bytes, length) == 0;
}

gboolean view_check(View *view, GError **error)
{
    if (!view->error)
        return TRUE;
    g_propagate_error(error, g_error_copy(view->error));
    return FALSE;
}

void view_clear(View *view)
{
    g_clear_pointer(&view->bytes, g_free);
    g_clear_error(&view->error);
}
