/* Walks one stream's blocks in file order, and holds its next few events. */
#pragma once

#include "decoder.h"
#include "segment.h"

/* What the cursors of a reader share. */
typedef struct {
    const Source *source;
    const Segment *segment;
    LogInfo *info;
    MessageReader read_messages;
    gpointer reader_data;
    guint64 bytes_read;
    gboolean is_scheduled; /* a RUN or STOP was seen */
    guint64 scouted_bytes; /* in which none was */
    Message messages[MAX_MESSAGES];
} CursorContext;

typedef struct {
    Event *next; /* up to `end`; their text counts from decoder.text_base */
    Event *end;

    CursorContext *context;
    Decoder decoder;
    PatchedState patched;
    View view;
    Event *events;
    gsize event_capacity;
    guint next_extent;
    guint holes_passed;
    guint64 offset;
    guint64 block_end;
    guint64 extent_end;
    gsize wanted_bytes;
    guint64 closed_ns; /* when the current block was closed, or 0 if that is of no use */
    gboolean is_block_cut;
    gboolean is_lost;
    gboolean has_scouted;    /* since the stream began or resumed */
    guint64 underway_offset; /* of the first message in a slice whose RUN is missing, or 0 */
    guint32 underway_tid;
} Cursor;

Cursor *cursor_new(CursorContext *context, guint stream);

/* Replaces the events with the stream's next ones: none at its end. */
gboolean cursor_refill(Cursor *cursor, GError **error);

void cursor_free(Cursor *cursor);
