/*
 * The blocks that each stream of a segment has waiting, and the horizon: the time before which no
 * stream has more to come.
 *
 * The horizon stays at 0 until the capabilities are known: from CAP_CREATE, or from the shape of a
 * flush round, in which the runtime writes the process-wide buffer and then each capability's.
 * It moves to the end of each such round. Otherwise it stays behind each stream's last block, as
 * only the next can show that a damaged marker has put that block in the wrong stream.
 */
#pragma once

#include "evstats/events.h"
#include "records.h"

#define NO_HORIZON G_MAXUINT64

/* A block's events, or the place where a stream may have lost some. */
typedef struct {
    guint64 offset; /* of the first event */
    guint64 end;
    guint64 opened_ns;          /* no event of it is earlier */
    guint64 closed_ns;          /* nor later; MAX_TIME_NS if its marker does not tell */
    guint64 previous_closed_ns; /* of the stream's previous block; 0 if that is of no use */
    gboolean is_cut;
    gboolean is_loss;
} Block;

typedef struct {
    guint number;
    GQueue blocks;         /* of Block, in file order; none is empty */
    Block last;            /* the latest that came, empty or not; `end` is 0 before the first */
    guint64 last_start_ns; /* as its marker has it */
    guint64 complete_ns;
    guint64 taken_offset; /* of the block being decoded, or G_MAXUINT64 */
    gboolean is_losing;   /* no events have come since a loss */
    gboolean is_stray;    /* its blocks were dropped, as there is no such capability */
} Stream;

typedef struct {
    View *view;
    const Header *header;
    LogInfo *info;
    Stream *by_number[MAX_STREAMS];
    GPtrArray *all;     /* of Stream, by rising number */
    guint64 horizon_ns; /* NO_HORIZON once the segment is closed */
    gboolean is_lossy;
    guint known_capabilities; /* 0 while they are unknown */
    guint round_length;       /* capabilities in the round so far; G_MAXUINT outside one */
} Streams;

/* The three must outlive the streams. */
void streams_init(Streams *streams, View *view, const Header *header, LogInfo *info);

/* The events from offset to end, under this marker; a made-up one if they had none. */
void streams_add(Streams *streams, guint number, const BlockMarker *marker, guint64 offset,
                 guint64 end, gboolean is_cut);
/* The stream's last block ends by `end`, and may lack events. */
void streams_shorten(Streams *streams, guint number, guint64 end);
/* Blocks of any stream may be missing at offset. */
void streams_add_loss(Streams *streams, guint64 offset);
/* No more blocks will come. */
void streams_close(Streams *streams);

/* Takes the stream's next block if the horizon has reached it. The one before is done with. */
gboolean streams_take(Streams *streams, Stream *stream, Block *block);
/* Nothing before the result will be read again; it is at most `offset`. */
guint64 streams_needed_from(const Streams *streams, guint64 offset);
/* How many capabilities from 0 on have a stream. */
guint streams_count_capabilities(const Streams *streams);

void streams_clear(Streams *streams);
