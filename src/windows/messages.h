/* What a user message leaves for the next one from the same writer. */
#pragma once

#include "evstats/events.h"

#include <string.h>

/* What a helper inside the program says that a sample allocated. */
typedef struct {
    enum {
        NO_BYTES,
        EXACT_BYTES,
        COUNTER_WAS_SET, /* so the helper cannot say */
    } kind;
    guint64 bytes;
} HelperBytes;

/* All zeros is a writer that has written nothing. */
typedef struct {
    struct { /* as in an Event, so that one move copies it */
        guint64 id;
        guint32 name;
        guint16 stream;
        guint8 kind, detail;
    } last;
    HelperBytes bytes; /* for the next marker, if that is an END */
} Messages;

/* GHC logs its passes through both channels, one right after the other. */
static inline gboolean messages_is_repeat(const Messages *messages, const Event *marker)
{
    guint detail = messages->last.detail;
    return G_UNLIKELY(marker->detail != detail) && marker->kind == messages->last.kind &&
           marker->name == messages->last.name && marker->id == messages->last.id &&
           (marker->detail & ~MARKER_CHANNEL_MASK) == (detail & ~(guint)MARKER_CHANNEL_MASK) &&
           (marker->detail & MARKER_CHANNEL_MASK) != CHANNEL_BINARY &&
           (detail & MARKER_CHANNEL_MASK) != CHANNEL_BINARY;
}

/* Takes a marker that is no repeat. */
static inline HelperBytes messages_take_marker(Messages *messages, const Event *marker)
{
    HelperBytes bytes = messages->bytes;
    memcpy(&messages->last, (const char *)marker + offsetof(Event, id), sizeof messages->last);
    messages->bytes.kind = NO_BYTES;
    return bytes;
}

/* Takes any other message, or a repeat. */
static inline void messages_note(Messages *messages, const Event *message)
{
    gboolean is_known = !(message->detail & USAGE_UNKNOWN) && (gint64)message->value >= 0;
    if (message->kind == EVENT_WINDOW_ALLOC)
        messages->bytes = (HelperBytes){is_known ? EXACT_BYTES : COUNTER_WAS_SET, message->value};
    else
        messages->last.kind = EVENT_MESSAGE;
}

static inline void messages_forget(Messages *messages)
{
    *messages = (Messages){0};
}
