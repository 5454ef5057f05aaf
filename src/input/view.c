#include "view.h"

#include "inflow.h"

#include <string.h>

#define MIN_READ_BYTES 4096

static guint64 wait_for_size(View *view, guint64 end)
{
    Inflow *inflow = view->source->inflow;
    return inflow && !view->error ? inflow_wait(inflow, end, &view->error)
                                  : view->source->size_bytes;
}

const guint8 *view_load(View *view, guint64 offset, gsize length)
{
    guint64 size_bytes = wait_for_size(view, offset + length);
    if (view->error || offset + length > size_bytes)
        return NULL;

    gsize wanted = MIN(MAX(length, MIN_READ_BYTES), size_bytes - offset);
    if (wanted > view->capacity || !view->bytes) {
        g_free(view->bytes);
        view->bytes = g_malloc0(wanted + VIEW_PADDING);
        view->capacity = wanted;
    }
    view->offset = offset;
    view->length = 0;
    if (!source_read(view->source, offset, view->bytes, wanted, &view->error))
        return NULL;
    view->length = wanted;
    return view->bytes;
}

guint64 view_reach(View *view, guint64 end)
{
    guint64 size_bytes = end <= view->offset + view->length ? end : wait_for_size(view, end);
    return MIN(end, size_bytes);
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
