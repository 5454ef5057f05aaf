/* Tracks: finding a thread's for a window, and handing its row to the window in the end. */
#pragma once

#include "state.h"

Track *track_find(Analysis *analysis, Thread *thread, Window *window);

/* Makes the track if there is none. */
static inline Track *track_of(Analysis *analysis, Thread *thread, Window *window)
{
    Track *last = window->last_track;
    return last && last->thread == thread ? last : track_find(analysis, thread, window);
}

/* The thread's label now, or its last. */
static inline Label *track_label(const Track *track)
{
    return track->thread ? track->thread->row.label : track->row.label;
}

void track_switch_label(Analysis *analysis, Track *track, Label *label);

/* The row for a sample that ended under this label. */
static inline Row *track_row(Analysis *analysis, Track *track, Label *label)
{
    if (G_UNLIKELY(analysis->row_policy.by_label) && track->row.label != label)
        track_switch_label(analysis, track, label);
    return &track->row;
}

/* Parts a finishing thread from its tracks. */
void tracks_detach(Analysis *analysis, Thread *thread);

/* Frees a detached track, unless it can still get a sample. */
void track_retire_if_done(Analysis *analysis, Track *track);
