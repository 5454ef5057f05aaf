/* Fills batches from a log's segments, one after the other. It frames a block only when the merge
 * has given out all that it can. */
#pragma once

#include "evstats/reader.h"
#include "merge.h"

/* A batch, and what it points to. All zeros is one that has not been used. */
typedef struct {
    EventBatch batch;
    Merged merged;
    GPtrArray *new_names;
    LogInfo info;
    gboolean is_last;
} OwnedBatch;

typedef struct Batcher Batcher;

Batcher *batcher_new(const Source *source, const ReaderOptions *options, GError **error);
/* Replaces the batch's contents. It waits for a live source only while it has nothing to tell. */
gboolean batcher_fill(Batcher *batcher, OwnedBatch *owned, GError **error);
void batcher_free(Batcher *batcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Batcher, batcher_free)

void owned_batch_free(OwnedBatch *owned);
