/* Merges a segment's streams by time, up to their horizon; equal times go by stream number. */
#pragma once

#include "cursor.h"

typedef struct Merge Merge;

/* Events on their way into a batch. */
typedef struct {
    Event events[BATCH_EVENTS + MAX_TIE];
    gsize count;
    GString *text;
} Merged;

Merge *merge_new(CursorContext *context);

/* Takes up the blocks that the horizon has reached since the last call. */
gboolean merge_resume(Merge *merge, GError **error);

/* Appends the events before until_ns, or as many as fit. */
gboolean merge_fill(Merge *merge, guint64 until_ns, Merged *merged, GError **error);

/* The time of the next event that is at hand; G_MAXUINT64 if there is none. */
guint64 merge_next_ns(const Merge *merge);

/* The latest time that a stream has got to; or, without losses, that an event in the log has. */
guint64 merge_last_ns(const Merge *merge, gboolean with_losses);

void merge_free(Merge *merge);
