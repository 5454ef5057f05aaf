/* Which capabilities' events are missing at this moment of the log. All zeros is none. */
#pragma once

#include "evstats/events.h"

typedef struct {
    gboolean is_lossy;          /* events may be missing without an EVENT_LOST */
    gboolean has_missed_events; /* so the oldest open START may not be the oldest */
    guint known_capabilities;   /* in a lossy log, others may exist and never be heard from */
    guint lost_count;
    guint64 lossy_since_ns;
    guint64 all_changes;
    guint32 changes[MAX_STREAMS]; /* times that its events went missing or came back */
    guint8 is_lost[MAX_STREAMS];
} Losses;

/* Takes EVENT_LOST, EVENT_RESUMED, EVENT_LOSSY and EVENT_SEGMENT. */
void losses_note(Losses *losses, const Event *event);

/* A thread has moved to a capability on which none has run. */
void losses_note_move(Losses *losses, guint stream);
