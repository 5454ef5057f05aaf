#include "messages.h"

#include "pairing.h"
#include "samples.h"
#include "threads.h"

/* For a stream on which no thread is known to run. NULL if the writer cannot be told. */
static Thread *find_writer(Analysis *analysis)
{
    return analysis->stream_limit || analysis->report->has_threads || analysis->lost_capabilities
               ? NULL
               : &analysis->nobody;
}

static inline MessageState *message_state(Capability *capability)
{
    return G_LIKELY(capability->running) ? &capability->running->messages : &capability->messages;
}

/* All that tells a marker from another, but for its id. */
static inline guint64 identity_of(const Event *marker)
{
    return (guint64)marker->name << 16 | (guint64)marker->kind << 8 | marker->detail;
}

/* GHC logs its passes through both channels, one right after the other. */
static inline gboolean is_repeat(const MessageState *state, const Event *marker)
{
    return (identity_of(marker) ^ state->last_marker) == (CHANNEL_EVENT ^ CHANNEL_MARKER) &&
           marker->value == state->last_marker_id;
}

static inline void remember_marker(MessageState *state, const Event *marker)
{
    *state = (MessageState){identity_of(marker), marker->value, 0};
}

G_GNUC_NO_INLINE __attribute__((flatten)) static void take_any_marker(Replay *replay,
                                                                      const Event *event)
{
    Analysis *analysis = replay->analysis;
    Capability *capability = &analysis->capabilities[event->stream];
    Thread *writer = G_LIKELY(capability->running) ? capability->running : find_writer(analysis);
    MessageState *state = message_state(capability);
    if (G_UNLIKELY(is_repeat(state, event))) {
        state->last_marker = 0;
        return;
    }
    if (writer)
        samples_release_held(analysis, writer, NULL);
    if (G_UNLIKELY(!writer))
        pairing_reject(analysis, event);
    else if (event->kind == EVENT_END)
        pairing_end(analysis, writer, event, state->exact_alloc);
    else
        pairing_start(analysis, writer, event);
    remember_marker(state, event);
}

/* The running thread, if the marker is of the kind that pairing.h has shortcuts for. */
static inline Thread *plain_writer(const Analysis *analysis, const Event *marker)
{
    Thread *writer = analysis->capabilities[marker->stream].running;
    return G_LIKELY(writer && marker->detail == CHANNEL_EVENT && !analysis->inspects_samples &&
                    !writer->held && !is_repeat(&writer->messages, marker))
               ? writer
               : NULL;
}

Event *messages_start(Replay *replay, Analysis *analysis, Event *event)
{
    Thread *writer = plain_writer(analysis, event);
    if (G_UNLIKELY(!writer)) {
        take_any_marker(replay, event);
        return event;
    }
    if (event + 1 < replay->end && event[1].kind == EVENT_END && event[1].name == event->name &&
        event[1].stream == event->stream && event[1].detail == event->detail &&
        pairing_try_pair(analysis, writer, event, event + 1))
        event++;
    else
        pairing_start(analysis, writer, event);
    remember_marker(&writer->messages, event);
    return event;
}

void messages_end(Replay *replay, Analysis *analysis, const Event *event)
{
    Thread *writer = plain_writer(analysis, event);
    if (G_LIKELY(writer && pairing_try_end(analysis, writer, event, writer->messages.exact_alloc)))
        remember_marker(&writer->messages, event);
    else
        take_any_marker(replay, event);
}

void messages_note_exact_alloc(Analysis *analysis, const Event *event)
{
    gboolean is_exact = !(event->detail & USAGE_UNKNOWN) && event->value < OVERFLOWED;
    message_state(&analysis->capabilities[event->stream])->exact_alloc =
        is_exact ? event->value + 1 : COUNTER_WAS_SET;
}

void messages_name_writer(Analysis *analysis, const Event *event)
{
    Thread *thread = analysis->stream_limit ? NULL : thread_get(analysis, event->tid);
    if (!thread)
        return;
    guint32 place = place_of(analysis, event->stream);
    analysis->has_unordered_threads |= thread->home && thread->home != place;
    analysis->report->has_threads = TRUE;
    if (analysis->capabilities[event->stream].running)
        thread_interrupt(analysis, analysis->capabilities[event->stream].running);
    thread_interrupt(analysis, thread);
    thread->home = place;
    thread->state = THREAD_RUNNING;
    analysis->capabilities[event->stream].running = thread;
}

void messages_note_other(Analysis *analysis, const Event *event)
{
    Thread *writer = analysis->capabilities[event->stream].running;
    message_state(&analysis->capabilities[event->stream])->last_marker = 0;
    if (!writer)
        return;
    writer->role = MAX(writer->role, ROLE_USER);
    if (event->kind == EVENT_ALLOC_COUNTER)
        pairing_note_alloc_counter(analysis, writer, event->value);
}
