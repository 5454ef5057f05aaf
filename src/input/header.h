/* A log's header: the size of each event type, and what that reveals of the runtime. */
#pragma once

#include "format.h"
#include "view.h"

/* Entries of Header.event_bytes that are no length. Both exceed any span of bytes at hand, so
 * one bounds check catches them too. */
#define UNDECLARED_EVENT G_MAXUINT32
#define VARIABLE_EVENT (G_MAXUINT32 - 1)

#define MAX_STOP_STATUS 22
#define PATCHED_COUNTER_IDS 29

typedef struct {
    guint32 *event_bytes; /* by id, inverted so that untouched pages mean "undeclared" */
    guint8 stop_reasons[MAX_STOP_STATUS + 1]; /* StopReason by status; the last is for all beyond */
    guint16 first_counter_id;                 /* 300 or 200 in the patched dialect, else 0 */
} Header;

/* The whole length of an event of this type, or one of the two values above. */
static inline guint32 header_event_bytes(const Header *header, guint16 id)
{
    return ~header->event_bytes[id];
}

/* The patched dialect's counter records and messages hold a reading in place of a time. */
static inline gboolean header_has_timestamp(const Header *header, guint16 id)
{
    return !header->first_counter_id ||
           (id != ID_USER_MSG && id != ID_USER_MARKER &&
            (guint)(id - header->first_counter_id) >= PATCHED_COUNTER_IDS);
}

/* Whether a header starts at offset, or a block that old runtimes put around it. */
gboolean header_starts_at(View *view, guint64 offset);

/* Reads the header at *offset, and moves that to the first event. */
gboolean header_read(Header *header, View *view, guint64 *offset, GError **error);

void header_clear(Header *header);
