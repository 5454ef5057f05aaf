#include "losses.h"

#include <string.h>

static void set_lost(Losses *losses, guint stream, gboolean is_lost)
{
    losses->all_changes++;
    losses->lost_count += (guint)(is_lost - losses->is_lost[stream]);
    losses->is_lost[stream] = (guint8)is_lost;
    losses->is_lossy |= is_lost;
    losses->has_missed_events |= is_lost;
}

void losses_note(Losses *losses, const Event *event)
{
    if (event->kind == EVENT_SEGMENT) {
        memset(losses->is_lost, 0, sizeof losses->is_lost);
        losses->lost_count = 0;
        losses->known_capabilities = MAX_STREAMS;
        losses->is_lossy = losses->has_missed_events = FALSE;
    } else if (event->kind == EVENT_LOSSY) {
        losses->is_lossy = TRUE;
        losses->lossy_since_ns = event->time_ns;
        losses->known_capabilities = (guint)event->value;
        losses->has_missed_events |= event->value == 0;
    } else if (event->stream != PROCESS_STREAM) {
        losses->changes[event->stream]++;
        set_lost(losses, event->stream, event->kind == EVENT_LOST);
    }
}

void losses_note_move(Losses *losses, guint stream)
{
    if (stream >= losses->known_capabilities)
        set_lost(losses, stream, TRUE);
}
