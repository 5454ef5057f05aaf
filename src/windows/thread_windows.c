#include "thread_windows.h"

ThreadWindow *thread_windows_search(ThreadWindows *windows, Pool *pool, guint32 window_id)
{
    ThreadWindow *entry = windows->first;
    if (windows->count > FEW_WINDOWS) {
        for (; G_UNLIKELY(windows->by_window.count < windows->count); entry = entry->next)
            idmap_set(&windows->by_window, pool, entry->window_id, entry);
        return idmap_get(&windows->by_window, window_id);
    }
    while (entry && entry->window_id != window_id)
        entry = entry->next;
    return entry;
}

void thread_windows_add(ThreadWindows *windows, RecentThreadWindow *recent, ThreadWindow *entry,
                        guint32 window_id)
{
    *entry = (ThreadWindow){windows, windows->first, window_id};
    windows->first = windows->newest[window_id % FEW_WINDOWS] = recent->entry = entry;
    windows->count++;
}

void thread_windows_remove_first(ThreadWindows *windows, Pool *pool, RecentThreadWindow *recent)
{
    static ThreadWindow of_no_thread;
    if (recent->entry == windows->first)
        recent->entry = &of_no_thread;
    if (G_UNLIKELY(windows->by_window.capacity))
        idmap_clear(&windows->by_window, pool);
    windows->newest[windows->first->window_id % FEW_WINDOWS] = NULL;
    windows->first = windows->first->next;
    windows->count = 0;
}
