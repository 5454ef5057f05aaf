#include "decoder.h"

/* A time that falls by more than this is damage, not the runtime's jitter. */
#define MAX_JITTER_NS 1000000

static StopReason stop_reason(guint status, gboolean is_shifted)
{
    enum {
        FIRST_SHIFTED = 8,
        READ_MVAR = 20
    };
    static const guint8 reasons[READ_MVAR + 1] = {
        STOP_OTHER,   STOP_HEAP_FULL, STOP_PREEMPTED, STOP_PREEMPTED, STOP_OTHER, STOP_FINISHED,
        STOP_FOREIGN, STOP_MVAR,      STOP_BLACKHOLE, STOP_IO,        STOP_IO,    STOP_SLEEP,
        STOP_STM,     STOP_OTHER,     STOP_OTHER,     STOP_OTHER,     STOP_OTHER, STOP_OTHER,
        STOP_OTHER,   STOP_OTHER,     STOP_MVAR,
    };
    if (G_UNLIKELY(is_shifted) && status >= FIRST_SHIFTED)
        status--;
    return status <= READ_MVAR ? reasons[status] : STOP_OTHER;
}

static inline gboolean is_in_order(const Decoder *decoder, guint64 time_ns)
{
    return time_ns >= decoder->last_ns && time_ns <= decoder->latest_ns;
}

/* A collection's start and end are stamped before they are posted, and any OS thread writes to
 * the process-wide buffer, so those may fall by any amount. */
static gboolean advance_time(Decoder *decoder, guint16 id, guint64 time_ns)
{
    if (is_in_order(decoder, time_ns)) {
        decoder->last_ns = time_ns;
        return TRUE;
    }
    return decoder->stream == PROCESS_STREAM ||
           (time_ns < decoder->last_ns &&
            (id == ID_GC_START || id == ID_GC_END || decoder->last_ns - time_ns <= MAX_JITTER_NS));
}

/* The events that make up most of a log. `id` is a constant wherever this is inlined into the
 * fast loop. */
G_ALWAYS_INLINE static inline void decode_frequent(Decoder *decoder, guint16 id,
                                                   const guint8 *payload)
{
    guint32 tid = load_be32(payload);
    if (id == ID_RUN_THREAD)
        emit(decoder, EVENT_RUN, tid, 0, 0);
    else if (id == ID_THREAD_WAKEUP)
        emit(decoder, EVENT_WAKEUP, tid, 0, 0);
    else
        emit(decoder, EVENT_STOP, tid, 0,
             stop_reason(load_be16(payload + 4), decoder->header->has_shifted_stops));
}

static inline gboolean has_probe_prefix(const guint8 *text)
{
    return memcmp(text, PROBE_PREFIX, strlen(PROBE_PREFIX)) == 0;
}

static void count_capabilities(LogInfo *info, guint at_least)
{
    info->capabilities = MAX(info->capabilities, at_least);
}

/* Returns FALSE if the payload cannot be right. */
static gboolean decode_stock(Decoder *decoder, guint16 id, guint64 time_ns, const guint8 *payload,
                             gsize size)
{
    switch (id) {
    case ID_RUN_THREAD:
    case ID_STOP_THREAD:
    case ID_THREAD_WAKEUP:
        decode_frequent(decoder, id, payload);
        break;
    case ID_CREATE_THREAD:
        if (!time_ns && !load_be32(payload)) /* what a stretch of zeros decodes to */
            return FALSE;
        emit(decoder, EVENT_CREATE, load_be32(payload), 0, 0);
        break;
    case ID_MIGRATE_THREAD:
        emit(decoder, EVENT_MIGRATE, load_be32(payload),
             MIN(load_be16(payload + 4), PROCESS_STREAM), 0);
        break;
    case ID_THREAD_LABEL:
        if (size < 4)
            return FALSE;
        emit_text(decoder, EVENT_LABEL, load_be32(payload), payload + 4, size - 4);
        break;
    case ID_USER_MSG:
        if (!has_probe_prefix(payload) || !decode_probe(decoder, payload, size))
            emit_message(decoder, CHANNEL_EVENT, payload, size);
        break;
    case ID_USER_MARKER:
        emit_message(decoder, CHANNEL_MARKER, payload, size);
        break;
    case ID_USER_BINARY_MSG:
        emit_message(decoder, CHANNEL_BINARY, payload, size);
        break;
    case ID_REQUEST_SEQ_GC:
    case ID_REQUEST_PAR_GC:
        emit(decoder, EVENT_GC_REQUEST, 0, 0, 0);
        break;
    case ID_GC_START:
        emit(decoder, EVENT_GC_START, 0, time_ns, 0);
        break;
    case ID_GC_END:
        emit(decoder, EVENT_GC_END, 0, time_ns, 0);
        break;
    case ID_GC_STATS:
        emit(decoder, EVENT_GC_LEADER, 0, 0, 0);
        break;
    case ID_CONC_SYNC_BEGIN:
        emit(decoder, EVENT_SYNC_BEGIN, 0, 0, 0);
        break;
    case ID_CONC_SYNC_END:
        emit(decoder, EVENT_SYNC_END, 0, 0, 0);
        break;
    case ID_HEAP_ALLOCATED:
        emit(decoder, EVENT_HEAP_ALLOCATED, 0, load_be64(payload + 4), 0);
        break;
    case ID_STARTUP:
        count_capabilities(decoder->info, load_be16(payload));
        break;
    case ID_CAP_CREATE:
        count_capabilities(decoder->info, load_be16(payload) + 1U);
        break;
    case ID_RTS_IDENTIFIER:
        if (size > 4 && !decoder->info->rts)
            decoder->info->rts = g_utf8_make_valid((const char *)payload + 4, (gssize)size - 4);
        break;
    default:
        break;
    }
    return TRUE;
}

/* Any one event, with every check. Moves result->next past it, or says why not. */
static gboolean decode_one(Decoder *decoder, DecodeResult *result, const guint8 *end,
                           guint64 block_rest_bytes)
{
    const guint8 *event = result->next;
    gsize available = (gsize)(end - event);
    guint16 id = load_be16(event);
    if (id == ID_END_OF_LOG && available == ID_BYTES && !block_rest_bytes) {
        result->next = end;
        return FALSE;
    }

    gsize head_bytes = FIXED_HEAD_BYTES;
    gsize length = available < ID_BYTES ? ID_BYTES : header_event_bytes(decoder->header, id);
    if (length == VARIABLE_EVENT) {
        head_bytes = VARIABLE_HEAD_BYTES;
        length = head_bytes + (available < head_bytes ? 0 : load_be16(event + FIXED_HEAD_BYTES));
        if (length <= available &&
            (id == ID_INFO_TABLE || id == ID_PROGRAM_ARGS || id == ID_PROGRAM_ENV)) {
            length = measure_defective(decoder, event, end,
                                       !block_rest_bytes || available >= MAX_BLOCK_BYTES);
            length = length ? length : available + MIN(block_rest_bytes, MAX_BLOCK_BYTES);
        } else if (id == ID_INFO_TABLE && length == available + 1 && !block_rest_bytes) {
            length--;
        }
    }

    guint64 time_ns = load_be64(event + ID_BYTES);
    if (length == UNDECLARED_EVENT)
        result->fault = "an event has a type that the header does not declare";
    else if (length > available)
        result->wanted_bytes = length;
    else if (id == ID_BLOCK_MARKER)
        result->fault = "a block starts inside another";
    else if (!header_has_timestamp(decoder->header, id))
        result->fault = decode_patched(decoder, event, length) ? NULL : "a record is too short";
    else if (!advance_time(decoder, id, time_ns))
        result->fault = "an event has an impossible time";
    else if (!decode_stock(decoder, id, time_ns, event + head_bytes, length - head_bytes))
        result->fault = "an event has impossible contents";
    if (result->fault || result->wanted_bytes)
        return FALSE;
    decoder->info->events++;
    result->next += length;
    return TRUE;
}

/* Takes the frequent events for as long as they are whole and in order. Each branch looks up
 * its length under a constant id, so that finding the next event does not wait for this one's
 * id to be loaded. */
static const guint8 *decode_fast(Decoder *shared, const guint8 *event, const guint8 *end)
{
    Decoder decoder = *shared; /* stays in registers */
    const Header *header = decoder.header;
    gboolean has_messages = header_event_bytes(header, ID_USER_MSG) == VARIABLE_EVENT;

#define TAKE_FREQUENT(ID) \
    length = header_event_bytes(header, ID); \
    if (length > available) \
        break; \
    decoder.last_ns = time_ns; \
    decode_frequent(&decoder, ID, event + FIXED_HEAD_BYTES)

    while (decoder.out < decoder.out_end) {
        gsize available = (gsize)(end - event);
        gsize length;
        guint16 id = load_be16(event);
        guint64 time_ns = load_be64(event + ID_BYTES);
        if (G_UNLIKELY(!is_in_order(&decoder, time_ns)))
            break;
        if (id == ID_USER_MSG) {
            length = VARIABLE_HEAD_BYTES + (gsize)load_be16(event + FIXED_HEAD_BYTES);
            if (length > available || !has_messages ||
                has_probe_prefix(event + VARIABLE_HEAD_BYTES))
                break;
            decoder.last_ns = time_ns;
            emit_message(&decoder, CHANNEL_EVENT, event + VARIABLE_HEAD_BYTES,
                         length - VARIABLE_HEAD_BYTES);
        } else if (id == ID_RUN_THREAD) {
            TAKE_FREQUENT(ID_RUN_THREAD);
        } else if (id == ID_STOP_THREAD) {
            TAKE_FREQUENT(ID_STOP_THREAD);
        } else if (id == ID_THREAD_WAKEUP) {
            TAKE_FREQUENT(ID_THREAD_WAKEUP);
        } else {
            break;
        }
        event += length;
    }
#undef TAKE_FREQUENT

    shared->info->events += (guint64)(decoder.out - shared->out);
    shared->last_ns = decoder.last_ns;
    shared->out = decoder.out;
    shared->messages = decoder.messages;
    return event;
}

DecodeResult decode_events(Decoder *decoder, const guint8 *bytes, const guint8 *end,
                           guint64 block_rest_bytes)
{
    DecodeResult result = {.next = bytes};
    do {
        if (!decoder->header->first_counter_id)
            result.next = decode_fast(decoder, result.next, end);
    } while (result.next < end && decoder->out < decoder->out_end &&
             decode_one(decoder, &result, end, block_rest_bytes));
    return result;
}
