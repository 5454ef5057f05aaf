/* Reads, merges and recognises markers on a second thread, a few batches ahead of the analysis.
 * What comes out does not depend on timing. */
#pragma once

#include "markers.h"

typedef struct {
    EventBatch events;
    guint32 name_count; /* its markers' names are numbered below this */
} FedBatch;

typedef struct Feed Feed;

/* The marker reader is the feed's until it is freed, but for names_get(). */
Feed *feed_new(const Source *source, MarkerReader *markers, GError **error);

/* The next batch, which lasts until the next call; NULL at the end and after an error. */
FedBatch *feed_next(Feed *feed, GError **error);

/* After the last batch. */
void feed_take_info(Feed *feed, LogInfo *info);

void feed_free(Feed *feed);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feed, feed_free)
