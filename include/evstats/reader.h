/*
 * A log's bytes to events in time order, as the bytes arrive.
 *
 * The events depend on the bytes alone: not on the pieces in which those came, on file against
 * pipe, or on the timing of the second thread that is hidden here. Damage is no error: reading
 * resumes at the next block, EVENT_LOST tells of the loss, and LogInfo sums it up.
 */
#pragma once

#include "evstats/events.h"
#include "evstats/source.h"

/* The values of --start, --end and --rename. Each list is NULL, or ends in NULL. */
typedef struct {
    char **starts; /* NULL for the usual spellings */
    char **ends;
    char **renames;
} ReaderOptions;

/* Whether reader_new() would take `starts` and `ends`. */
gboolean reader_check_spellings(const ReaderOptions *options, GError **error);

typedef struct Reader Reader;

/* Fails unless the source begins with a whole header. The source and the options' strings must
 * last until reader_next() has given NULL, or the reader is freed. A live source has one reader. */
Reader *reader_new(const Source *source, const ReaderOptions *options, GError **error);

/* The next batch, which lasts until the next call; NULL at the end, and after an error. On a live
 * source it waits. The last batch has the final LogInfo. */
const EventBatch *reader_next(Reader *reader, GError **error);

/* Whether reader_next() would return at once; waits up to so long for that. */
gboolean reader_wait(Reader *reader, gint64 timeout_us);

/* The LogInfo of the batch that was given last; it stays after the end. */
const LogInfo *reader_info(const Reader *reader);

void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)
