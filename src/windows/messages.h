/* What a user message leaves for the next one from the same writer. */
#pragma once

#include "evstats/events.h"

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
    Event last;
    HelperBytes bytes; /* for the next marker, if that is an END */
} Messages;

/* GHC logs its passes through both channels, one right after the other. Returns FALSE for the
 * second of such a pair. */
static inline gboolean messages_take_marker(Messages *messages, const Event *marker,
                                            HelperBytes *bytes)
{
    Event *last = &messages->last;
    if (G_UNLIKELY(marker->detail != last->detail) && marker->kind == last->kind &&
        marker->name == last->name && marker->id == last->id &&
        (marker->detail & ~MARKER_CHANNEL_MASK) == (last->detail & ~MARKER_CHANNEL_MASK) &&
        (marker->detail & MARKER_CHANNEL_MASK) != CHANNEL_BINARY &&
        (last->detail & MARKER_CHANNEL_MASK) != CHANNEL_BINARY) {
        last->kind = EVENT_MESSAGE;
        return FALSE;
    }
    *last = *marker;
    *bytes = messages->bytes;
    messages->bytes.kind = NO_BYTES;
    return TRUE;
}

/* Takes any other message. */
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
