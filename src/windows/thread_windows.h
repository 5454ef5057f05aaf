/* Finds what belongs to one thread and one window together. */
#pragma once

#include "base/idmap.h"

typedef struct ThreadWindows ThreadWindows;
typedef struct ThreadWindow ThreadWindow;

struct ThreadWindow {
    const ThreadWindows *owner;
    ThreadWindow *next; /* of the same thread */
    guint32 window_id;
};

/* A thread's. All zeros is empty. */
struct ThreadWindows {
    ThreadWindow *first;
    guint32 count;
    IdMap by_window; /* once there are more than a few */
};

/* A window's: it is mostly the same thread that comes again. */
typedef struct {
    ThreadWindow *entry;
} RecentThreadWindow;

ThreadWindow *thread_windows_search(const ThreadWindows *windows, guint32 window_id);

/* NULL if there is none. */
static inline ThreadWindow *thread_windows_find(const ThreadWindows *windows,
                                                RecentThreadWindow *recent, guint32 window_id)
{
    if (!recent->entry || recent->entry->owner != windows)
        recent->entry = thread_windows_search(windows, window_id);
    return recent->entry;
}

/* `entry` is the caller's memory. */
void thread_windows_add(ThreadWindows *windows, Pool *pool, ThreadWindow *entry, guint32 window_id);

/* For a thread that has finished: takes its first entry out. `recent` is of that entry's window. */
void thread_windows_remove_first(ThreadWindows *windows, Pool *pool, RecentThreadWindow *recent);
