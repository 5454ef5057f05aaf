#include "windows.h"

#include "base/text.h"

void windows_add(Windows *windows, Pool *pool, Window *window, const Name *name, char **globs)
{
    g_autofree char *repaired = repair_text(name->bytes, name->length);
    gsize bytes = (repaired ? strlen(repaired) : name->length) + 1;
    window->name = memcpy(pool_keep(pool, bytes), repaired ? repaired : name->bytes, bytes);
    window->id = windows->count;
    window->is_selected = globs_match(globs, window->name);
    POOL_MAKE_ROOM(pool, windows->all, windows->count, windows->capacity);
    windows->all[windows->count++] = window;
}
