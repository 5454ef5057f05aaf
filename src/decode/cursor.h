/* Walks one stream's blocks in file order, and holds its next few events. */
#pragma once

#include "decoder.h"
#include "input/streams.h"

/* What the cursors of a segment share. */
typedef struct {
    Streams *streams;
    MarkerReader *markers;
    guint64 given_ns; /* all events before this time have been given out */
    guint64 decoded_bytes;
    gboolean is_scheduled; /* a RUN or STOP was seen */
    guint64 scouted_bytes; /* in which none was */
    Message messages[MAX_MESSAGES];
} CursorContext;

typedef struct {
    Event *next; /* up to `end`; their text counts from decoder.text_base */
    Event *end;

    CursorContext *context;
    Stream *stream;
    Decoder decoder;
    PatchedState patched;
    View view;
    Event *events;
    gsize buffer_bytes;
    Block block;
    guint64 offset;
    guint64 buffer_end;
    gsize wanted_bytes;
    guint64 last_event_ns;
    gboolean is_lost;

    guint64 scouted_until;   /* G_MAXUINT64 once there is no more to find */
    guint64 underway_offset; /* of the first message in a slice whose RUN is missing, or 0 */
    guint32 underway_tid;
} Cursor;

Cursor *cursor_new(CursorContext *context, Stream *stream);

/* Replaces the events with the stream's next ones: none if it has none before the horizon. */
gboolean cursor_refill(Cursor *cursor, GError **error);

void cursor_free(Cursor *cursor);
