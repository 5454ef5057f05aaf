/*
 * The plain bytes of an input: a file, a FIFO, a Unix socket or standard input, compressed or not.
 *
 * A log that comes through a pipe or a socket is live: a thread keeps taking its bytes, so that the
 * writer is not held up, and they wait until they have been read. Anything else that cannot be
 * seeked, and anything compressed, is first copied whole to an unlinked temporary file.
 */
#pragma once

#include <glib.h>

/* Of a live log, at most so much may wait to be read. */
#define MAX_SPOOLED_BYTES (G_GUINT64_CONSTANT(64) << 30)

/* total_bytes is 0 if it is unknown. The two are equal when the work is over. */
typedef void (*ProgressFunc)(guint64 done_bytes, guint64 total_bytes);

/* Ends a live or followed log where it has got to. */
typedef struct Stopper Stopper;

Stopper *stopper_new(GError **error);
/* These three may be called from any thread, and from a signal handler. */
void stopper_stop(Stopper *stopper);
/* Reading goes on; but however the log ends from now on, it counts as stopped, not as cut. */
void stopper_announce(Stopper *stopper);
/* The writer has gone: the log ends as at the end of a file, and may be cut. */
void stopper_end(Stopper *stopper);
void stopper_free(Stopper *stopper);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stopper, stopper_free)

typedef struct {
    gboolean follow;           /* wait at the end of a file, until the log's end marker */
    Stopper *stopper;          /* or NULL; it must outlive the source */
    ProgressFunc progress;     /* of the temporary copy, or NULL */
    guint64 max_spooled_bytes; /* 0 for MAX_SPOOLED_BYTES */
} SourceOptions;

typedef struct {
    int fd;                      /* of a file that holds all the bytes, unless there is an inflow */
    guint64 size_bytes;          /* 0 if there is an inflow */
    const char *unpacking_fault; /* static: why decompression ended early, or NULL */
    struct Inflow *inflow;       /* of a live or followed log, else NULL */
} Source;

/* "-" is standard input. Waits for the first bytes. Compressed data that fails its checksum is
 * refused. */
Source *source_open_with(const char *path, const SourceOptions *options, GError **error);
Source *source_open(const char *path, ProgressFunc progress, GError **error);

gboolean source_is_eventlog(const Source *source);
gboolean source_read(const Source *source, guint64 offset, void *bytes, gsize length,
                     GError **error);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)
