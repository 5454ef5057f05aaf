/* The windows of a log, by their names' numbers. */
#pragma once

#include "base/pool.h"
#include "evstats/report.h"

typedef struct {
    const char *name; /* valid UTF-8 */
    guint32 id;
    gboolean is_selected; /* by --window */
} Window;

/* All zeros is empty. */
typedef struct {
    Window **all;
    guint32 count, capacity;
} Windows;

/* `window` is the caller's memory, and gets the next number. */
void windows_add(Windows *windows, Pool *pool, Window *window, const Name *name, char **globs);
