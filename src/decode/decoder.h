/* One stream's bytes to events. The stock dialect is in decoder.c; patched.c and probe.c turn
 * their counter records into EVENT_USAGE. */
#pragma once

#include "input/records.h"
#include "markers.h"

/* No record gives more events than this. */
#define MAX_EVENTS_PER_RECORD (COUNTER_COUNT + 1)

typedef struct {
    gboolean is_in_slice;
    guint64 readings[2]; /* the latest, by COUNTER_CPU and COUNTER_ALLOC */
    guint32 last_stopped_tid;
    GHashTable *foreign_calls; /* tid to the CPU reading at the start of its call, or NULL */
} PatchedState;

typedef struct {
    const Header *header;
    LogInfo *info;
    KnownMarkers *known_markers;
    guint16 stream;
    guint64 last_ns;   /* times are clamped to this, so that they never fall */
    guint64 latest_ns; /* a later time is damage */
    PatchedState *patched;
    GString *last_label; /* with a byte before it, once there is one */
    gboolean has_text;   /* an event with text was emitted */

    const guint8 *text_base; /* text offsets count from here */
    Event *out;
    Event *out_end; /* with room for MAX_EVENTS_PER_RECORD beyond it */
    Message *messages;
} Decoder;

typedef struct {
    const guint8 *next; /* the first byte not decoded */
    gsize wanted_bytes; /* if set, decoding needs this many from `next` on */
    const char *fault;  /* if set, why the bytes at `next` are no event */
} DecodeResult;

/* Appends to decoder->out and ->messages. VIEW_PADDING bytes past `end` must be readable;
 * `block_rest_bytes` more of the block follow it. */
DecodeResult decode_events(Decoder *decoder, const guint8 *bytes, const guint8 *end,
                           guint64 block_rest_bytes);

static inline Event *emit(Decoder *decoder, EventKind kind, guint32 tid, guint64 value,
                          guint detail)
{
    Event *event = decoder->out++;
    *event =
        (Event){decoder->last_ns, {value}, {tid}, decoder->stream, (guint8)kind, (guint8)detail};
    return event;
}

static inline Event *emit_text(Decoder *decoder, EventKind kind, guint32 tid, const guint8 *text,
                               gsize length)
{
    Event *event = emit(decoder, kind, tid, 0, 0);
    decoder->has_text = TRUE;
    event->text.offset = (guint32)(text - decoder->text_base);
    event->text.length = (guint16)length;
    return event;
}

static inline void emit_message(Decoder *decoder, Channel channel, const guint8 *text, gsize length)
{
    *decoder->messages++ = (Message){emit(decoder, EVENT_MESSAGE, 0, 0, channel), text, length};
}

/* A record for which header_has_timestamp() is FALSE. Returns FALSE if it is too short. */
gboolean decode_patched(Decoder *decoder, const guint8 *record, gsize length);
/* Forgets all readings, as after a loss. */
void patched_state_clear(PatchedState *state);

#define PROBE_PREFIX "evs1"
/* A message that starts with PROBE_PREFIX. Returns FALSE, having emitted nothing, unless it is a
 * record of docs/record-format.md. */
gboolean decode_probe(Decoder *decoder, const guint8 *text, gsize length);
