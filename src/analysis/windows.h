/* The table of windows, by their names' numbers. */
#pragma once

#include "state.h"

static inline Window *window_at(const Analysis *analysis, guint32 id)
{
    return analysis->windows[id];
}

/* Whether its ENDs may well belong to other STARTs than they were paired with. A window that calls
 * itself and loses an END looks just like one that skipped an END and was entered again. */
static inline gboolean window_is_in_doubt(const Window *window)
{
    return window->is_reversed ||
           (window->has_lost_end && (window->recurses || !window->has_lone_sample));
}

/* Makes the windows of all names below `count`. */
void windows_extend(Analysis *analysis, const EventBatch *batch);

const char *window_name(Analysis *analysis, Window *window);

/* Where the samples of a metric go. */
Distribution *window_distribution(Window *window, Pool *pool, guint metric);
