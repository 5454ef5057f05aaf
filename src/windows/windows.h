/* The windows of a log, by their names' numbers. */
#pragma once

#include "base/pool.h"
#include "evstats/report.h"

#include <stdbool.h>

typedef struct {
    const char *name; /* valid UTF-8 */
    guint32 id;
    bool is_selected; /* by --window */
    bool is_quiet;    /* it has had no news in this interval */
} Window;

/* All zeros is empty. */
typedef struct {
    Window **all;
    guint32 count, capacity;
    Window **with_news;
    guint32 news_count, news_capacity;
} Windows;

/* `window` is the caller's memory, and gets the next number. */
void windows_add(Windows *windows, Pool *pool, Window *window, const Name *name, char **globs);

/* For an analysis by interval: the window waits for its first news. */
static inline void window_await_news(Window *window)
{
    window->is_quiet = TRUE;
}

void windows_list_news(Windows *windows, Pool *pool, Window *window);

/* The window gets a sample, or a marker that gives none. */
static inline void windows_note_news(Windows *windows, Pool *pool, Window *window)
{
    if (G_UNLIKELY(window->is_quiet))
        windows_list_news(windows, pool, window);
}

/* All are quiet again. */
void windows_restart(Windows *windows);
