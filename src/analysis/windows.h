/* The table of windows, by their names' numbers. */
#pragma once

#include "state.h"

static inline Window *window_at(const Analysis *analysis, guint32 id)
{
    return analysis->windows[id];
}

/* Makes the windows of all names below `count`. */
void windows_extend(Analysis *analysis, guint32 count);

const char *window_name(Analysis *analysis, Window *window);

/* Where the samples of a metric go. */
Distribution *window_distribution(Window *window, Pool *pool, guint metric);
