/*
 * The dialect of Composewell's patched GHC. It logs no RUN or STOP, but a counter reading at each
 * end of a slice, and repeats each message once per counter. Only differences within a slice
 * mean anything, since the counters belong to the OS thread and the capability.
 */
#include "decoder.h"

/* Counter ids, less Header.first_counter_id. A slice is ALLOC, CPU ... CPU + 1, ALLOC + 1. */
enum {
    THREAD_CPU = 0,
    THREAD_ALLOC = 6,
    PROCESS_CPU = 24, /* the last of a message's records */
    GC_CPU = 26,
    PROCESS_USER = 27,
    PROCESS_SYSTEM = 28,
};

#define MESSAGE_HEAD_BYTES (VARIABLE_HEAD_BYTES + 6) /* and a tid and a counter id */

static void emit_usage(Decoder *decoder, Counter counter, guint64 reading, guint flags)
{
    PatchedState *state = decoder->patched;
    if (!state->is_in_slice)
        return;
    if (reading < state->readings[counter])
        flags |= USAGE_UNKNOWN;
    emit(decoder, EVENT_USAGE, 0, reading - state->readings[counter], counter | flags);
    state->readings[counter] = reading;
}

static void decode_slice_end(Decoder *decoder, guint counter_id, guint32 tid, guint64 reading)
{
    PatchedState *state = decoder->patched;
    switch (counter_id) {
    case THREAD_ALLOC:
        state->readings[COUNTER_ALLOC] = reading;
        state->is_in_slice = TRUE;
        emit(decoder, EVENT_RUN, tid, 0, 0);
        break;
    case THREAD_CPU:
        state->readings[COUNTER_CPU] = reading;
        break;
    case THREAD_CPU + 1:
        emit_usage(decoder, COUNTER_CPU, reading, USAGE_ENDS_SLICE);
        break;
    case THREAD_ALLOC + 1:
        emit_usage(decoder, COUNTER_ALLOC, reading, USAGE_ENDS_SLICE);
        emit(decoder, EVENT_STOP, tid, 0, STOP_OTHER);
        state->is_in_slice = FALSE;
        state->last_stopped_tid = tid;
        break;
    default:
        break;
    }
}

static gboolean text_is(const guint8 *text, gsize length, const char *expected)
{
    return length == strlen(expected) && memcmp(text, expected, length) == 0;
}

/* The runtime's own pair around a safe call, which lies between the caller's slices. */
static void decode_foreign(Decoder *decoder, guint32 tid, guint64 reading, const guint8 *text,
                           gsize length)
{
    PatchedState *state = decoder->patched;
    gpointer key = GUINT_TO_POINTER(tid);
    gpointer started = NULL;
    if (!state->foreign_calls)
        state->foreign_calls = g_hash_table_new(NULL, NULL);

    if (text_is(text, length, "START:foreign")) {
        g_hash_table_insert(state->foreign_calls, key, GSIZE_TO_POINTER(reading));
    } else if (text_is(text, length, "END:foreign") &&
               g_hash_table_steal_extended(state->foreign_calls, key, NULL, &started)) {
        /* A callback restarts the OS thread's clock, and leaves it where its own thread stopped. */
        gboolean was_restarted =
            reading < GPOINTER_TO_SIZE(started) ||
            (state->last_stopped_tid != tid && reading == state->readings[COUNTER_CPU]);
        emit(decoder, EVENT_USAGE, tid, reading - GPOINTER_TO_SIZE(started),
             COUNTER_CPU | USAGE_ENDS_SLICE | USAGE_OF_TID | (was_restarted ? USAGE_UNKNOWN : 0));
    }
}

static void emit_total(Decoder *decoder, Counter counter, guint64 reading)
{
    emit(decoder, EVENT_USAGE, 0, reading, counter | USAGE_TOTAL);
}

static void decode_message(Decoder *decoder, const guint8 *record, gsize length)
{
    guint64 reading = load_be64(record + ID_BYTES);
    guint32 tid = load_be32(record + VARIABLE_HEAD_BYTES);
    const guint8 *text = record + MESSAGE_HEAD_BYTES;
    gboolean is_in_slice = decoder->patched->is_in_slice;
    length -= MESSAGE_HEAD_BYTES;

    switch (load_be16(text - 2) - decoder->header->first_counter_id) {
    case THREAD_CPU:
        if (is_in_slice)
            emit_usage(decoder, COUNTER_CPU, reading, 0);
        else
            decode_foreign(decoder, tid, reading, text, length);
        break;
    case THREAD_ALLOC:
        if (!is_in_slice)
            emit(decoder, EVENT_ON_THREAD, tid, 0, 0);
        else if (decoder->patched->readings[COUNTER_CPU] == 0) /* a reading of 0 is left out */
            emit_usage(decoder, COUNTER_CPU, 0, 0);
        emit_usage(decoder, COUNTER_ALLOC, reading, 0);
        break;
    case GC_CPU:
        emit_total(decoder, COUNTER_GC_CPU, reading);
        break;
    case PROCESS_USER:
        emit_total(decoder, COUNTER_PROCESS_USER, reading);
        break;
    case PROCESS_SYSTEM:
        emit_total(decoder, COUNTER_PROCESS_SYSTEM, reading);
        break;
    case PROCESS_CPU:
        emit_total(decoder, COUNTER_PROCESS_CPU, reading);
        /* Evstats.hs works on this compiler too. */
        if (memcmp(text, PROBE_PREFIX "a", strlen(PROBE_PREFIX "a")) != 0 ||
            !decode_probe(decoder, text, length))
            emit_message(decoder, load_be16(record) == ID_USER_MSG ? CHANNEL_EVENT : CHANNEL_MARKER,
                         text, length);
        break;
    default:
        break;
    }
}

gboolean decode_patched(Decoder *decoder, const guint8 *record, gsize length)
{
    guint16 id = load_be16(record);
    gboolean is_message = id == ID_USER_MSG || id == ID_USER_MARKER;
    if (length < (is_message ? MESSAGE_HEAD_BYTES : FIXED_HEAD_BYTES + sizeof(guint32)))
        return FALSE;
    if (is_message)
        decode_message(decoder, record, length);
    else
        decode_slice_end(decoder, (guint)(id - decoder->header->first_counter_id),
                         load_be32(record + FIXED_HEAD_BYTES), load_be64(record + ID_BYTES));
    return TRUE;
}

void patched_state_clear(PatchedState *state)
{
    g_clear_pointer(&state->foreign_calls, g_hash_table_unref);
    *state = (PatchedState){0};
}
