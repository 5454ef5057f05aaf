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

#define FEW_WINDOWS 4

/* A thread's. All zeros is empty. */
struct ThreadWindows {
    ThreadWindow *first;
    guint32 count;
    /* Where threads take turns in the same few windows, this saves 3% of the time. */
    ThreadWindow *newest[FEW_WINDOWS]; /* by the low bits of the window's id */
    IdMap by_window;                   /* filled when more than a few have to be searched */
};

/* A window's: it is mostly the same thread that comes again. */
typedef struct {
    ThreadWindow *entry; /* NULL only if no thread has ever had one, which saves the search */
} RecentThreadWindow;

ThreadWindow *thread_windows_search(ThreadWindows *windows, Pool *pool, guint32 window_id);

/* NULL if there is none. */
static inline ThreadWindow *thread_windows_find(ThreadWindows *windows, Pool *pool,
                                                RecentThreadWindow *recent, guint32 window_id)
{
    ThreadWindow *entry = windows->newest[window_id % FEW_WINDOWS];
    if (entry && entry->window_id == window_id)
        return entry;
    if (!recent->entry || recent->entry->owner == windows)
        return recent->entry;
    entry = thread_windows_search(windows, pool, window_id);
    if (entry)
        recent->entry = entry;
    return entry;
}

/* `entry` is the caller's memory. */
void thread_windows_add(ThreadWindows *windows, RecentThreadWindow *recent, ThreadWindow *entry,
                        guint32 window_id);

/* For a thread that has finished: takes its first entry out. `recent` is of that entry's window. */
void thread_windows_remove_first(ThreadWindows *windows, Pool *pool, RecentThreadWindow *recent);
