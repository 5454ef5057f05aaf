#include "thread_windows.h"

#define FEW_WINDOWS 4

ThreadWindow *thread_windows_search(const ThreadWindows *windows, guint32 window_id)
{
    if (windows->count > FEW_WINDOWS)
        return idmap_get(&windows->by_window, window_id);
    ThreadWindow *entry = windows->first;
    while (entry && entry->window_id != window_id)
        entry = entry->next;
    return entry;
}

void thread_windows_add(ThreadWindows *windows, Pool *pool, ThreadWindow *entry, guint32 window_id)
{
    *entry = (ThreadWindow){windows, windows->first, window_id};
    windows->first = entry;
    if (G_UNLIKELY(++windows->count > FEW_WINDOWS))
        for (; windows->by_window.count < windows->count; entry = entry->next)
            idmap_set(&windows->by_window, pool, entry->window_id, entry);
}

void thread_windows_remove_first(ThreadWindows *windows, Pool *pool, RecentThreadWindow *recent)
{
    if (recent->entry == windows->first)
        recent->entry = NULL;
    if (G_UNLIKELY(windows->by_window.capacity))
        idmap_clear(&windows->by_window, pool);
    windows->first = windows->first->next;
    windows->count = 0;
}
