/* Books a closed pair in its row and its window, if the filters keep it. exact_alloc is as in
 * MessageState. */
#pragma once

#include "state.h"

/* For an END on the START's own thread, whose clock is up to date. Returns whether it was kept. */
gboolean samples_add(Analysis *analysis, Thread *thread, Open *open, guint64 end_ns,
                     guint64 exact_alloc);

/* Most samples have only to be added up: no option looks at them, and they are not among the
 * slowest. For those, of the thread's newest START, samples_add_ordinary() does the same. */
static inline gboolean samples_is_ordinary(const Thread *thread, const Window *window,
                                           guint64 wall_ns)
{
    return wall_ns < window->slowest_floor && !thread->claim_count;
}

void samples_add_ordinary(Analysis *analysis, Thread *thread, const Open *open, guint64 end_ns,
                          guint64 exact_alloc);

/* Books the sample that waits for GHC's reading of the allocation counter, if there is one.
 * alloc_counter is NULL if no reading came. */
void samples_release_held(Analysis *analysis, Thread *thread, const guint64 *alloc_counter);

/* For any other END. */
void samples_add_wall_only(Analysis *analysis, const Open *open, guint64 end_ns,
                           guint64 exact_alloc);

/* Calls the observer's begin(), unless that has been done. */
void samples_begin_observing(Analysis *analysis);
