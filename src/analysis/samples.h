/* Books a closed pair in its row and its window, if the filters keep it. exact_alloc is as in
 * MessageState. */
#pragma once

#include "state.h"

/* For an END on the START's own thread, whose clock is up to date. Returns whether it was kept. */
gboolean samples_add(Analysis *analysis, Thread *thread, Open *open, guint64 end_ns,
                     guint64 exact_alloc);

/* For any other END. */
void samples_add_wall_only(Analysis *analysis, const Open *open, guint64 end_ns,
                           guint64 exact_alloc);

/* Calls the observer's begin(), unless that has been done. */
void samples_begin_observing(Analysis *analysis);
