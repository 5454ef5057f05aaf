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

G_GNUC_NO_INLINE void windows_list_news(Windows *windows, Pool *pool, Window *window)
{
    POOL_MAKE_ROOM(pool, windows->with_news, windows->news_count, windows->news_capacity);
    windows->with_news[windows->news_count++] = window;
    window->is_quiet = FALSE;
}

void windows_restart(Windows *windows)
{
    while (windows->news_count)
        window_await_news(windows->with_news[--windows->news_count]);
}
