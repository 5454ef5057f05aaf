/* Merges a segment's streams by time; equal times go by stream number. */
#pragma once

#include "cursor.h"

typedef struct Merge Merge;

Merge *merge_new(CursorContext *context, GError **error);

/* Appends events until the batch is full or the segment is at its end. */
gboolean merge_fill(Merge *merge, EventBatch *batch, GError **error);

gboolean merge_is_done(const Merge *merge);

/* The time of the next event; G_MAXUINT64 if there is none. */
guint64 merge_first_ns(const Merge *merge);

/* The time of the latest event that was read. */
guint64 merge_last_ns(const Merge *merge);

void merge_free(Merge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Merge, merge_free)
