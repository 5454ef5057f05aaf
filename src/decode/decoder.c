#include "decoder.h"

/* A time that falls by more than this is damage, not the runtime's jitter. */
#define MAX_JITTER_NS 1000000
#define COST_CENTRE_ID_BYTES 4
#define STACK_SAMPLE_HEAD_BYTES 13 /* capability, tick number and depth */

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

static inline gboolean has_probe_prefix(const guint8 *text)
{
    return memcmp(text, PROBE_PREFIX, strlen(PROBE_PREFIX)) == 0;
}

/* A server gives its many threads the same label. */
G_ALWAYS_INLINE static inline void decode_label(Decoder *decoder, guint32 tid, const guint8 *text,
                                                gsize length)
{
    GString *last = decoder->last_label;
    if (last->len == length + 1 && memcmp(last->str + 1, text, length) == 0) {
        emit(decoder, EVENT_SAME_LABEL, tid, 0, 0);
        return;
    }
    g_string_append_len(g_string_assign(last, "="), (const char *)text, (gssize)length);
    emit_text(decoder, EVENT_LABEL, tid, text, length);
}

/* What a profiled build logs with +RTS -p. One that is too short for its fields gives no event, and
 * is no reason to doubt the rest. */
G_ALWAYS_INLINE static inline gboolean decode_stack_sample(Decoder *decoder, const guint8 *payload,
                                                           gsize size)
{
    const guint8 *stack = payload + STACK_SAMPLE_HEAD_BYTES;
    gsize stack_bytes = (gsize)stack[-1] * COST_CENTRE_ID_BYTES;
    guint32 capability = load_be32(payload);
    if (STACK_SAMPLE_HEAD_BYTES + stack_bytes > size || capability >= MAX_CAPABILITIES)
        return FALSE;
    Event *sample = emit_text(decoder, EVENT_STACK_SAMPLE, stack_bytes ? load_be32(stack) : 0,
                              stack, stack_bytes);
    sample->text.capability = (guint16)capability;
    sample->detail = 1;
    return TRUE;
}

/* The events that make up most of a log. `id` is a constant wherever this is inlined into the
 * fast loop. Returns FALSE if the payload cannot be right. */
G_ALWAYS_INLINE static inline gboolean decode_thread_event(Decoder *decoder, guint16 id,
                                                           const guint8 *payload, gsize size)
{
    guint32 tid = load_be32(payload);
    guint16 number = load_be16(payload + 4);
    if (id == ID_RUN_THREAD)
        emit(decoder, EVENT_RUN, tid, 0, 0);
    else if (id == ID_STOP_THREAD)
        emit(decoder, EVENT_STOP, tid, 0,
             decoder->header->stop_reasons[MIN(number, MAX_STOP_STATUS)]);
    else if (id == ID_THREAD_WAKEUP)
        emit(decoder, EVENT_WAKEUP, tid, 0, 0);
    else if (id == ID_MIGRATE_THREAD)
        emit(decoder, EVENT_MIGRATE, tid, MIN(number, PROCESS_STREAM), 0);
    else if (id == ID_CREATE_THREAD)
        emit(decoder, EVENT_CREATE, tid, 0, 0);
    else if (id == ID_THREAD_LABEL && size >= 4)
        decode_label(decoder, tid, payload + 4, size - 4);
    else
        return FALSE;
    return TRUE;
}

/* GHC's wrapper script starts it with -B and its library folder. */
static gboolean is_compiler(const char *arguments, gsize size)
{
    g_autofree char *program = g_strndup(arguments, size);
    gsize skipped = MIN(strlen(program) + 1, size);
    g_autofree char *first = g_strndup(arguments + skipped, size - skipped);
    return g_regex_match_simple("(^|[/\\\\])ghc(-[0-9][0-9.]*)?(\\.exe)?$", program, G_REGEX_RAW,
                                0) ||
           g_regex_match_simple("^-B.", first, G_REGEX_RAW, 0);
}

static void note_process_fact(LogInfo *info, guint16 id, guint64 time_ns, const guint8 *payload,
                              gsize size)
{
    const char *text = (const char *)payload + sizeof(guint32); /* after a capability set */
    if (id == ID_STARTUP || id == ID_CAP_CREATE) {
        info->capabilities =
            MAX(info->capabilities, load_be16(payload) + (guint)(id == ID_CAP_CREATE));
    } else if (id == ID_RTS_IDENTIFIER && size > 4 && !info->rts) {
        info->rts = g_utf8_make_valid(text, (gssize)size - 4);
        info->is_threaded = strstr(info->rts, "_thr") != NULL;
    } else if (id == ID_PROGRAM_ARGS && size > 4) {
        info->is_of_compiler |= is_compiler(text, size - 4);
    } else if (id == ID_WALL_CLOCK_TIME && size >= 16 && !info->started_unix_ns &&
               load_be64(payload + 4) < MAX_TIME_NS / NS_PER_SECOND) {
        guint64 unix_ns = load_be64(payload + 4) * NS_PER_SECOND + load_be32(payload + 12);
        info->started_unix_ns = unix_ns - MIN(time_ns, unix_ns);
    }
}

/* Returns FALSE if the payload cannot be right. */
static gboolean decode_stock(Decoder *decoder, guint16 id, guint64 time_ns, const guint8 *payload,
                             gsize size)
{
    switch (id) {
    case ID_RUN_THREAD:
    case ID_STOP_THREAD:
    case ID_THREAD_WAKEUP:
    case ID_CREATE_THREAD:
    case ID_MIGRATE_THREAD:
    case ID_THREAD_LABEL:
        return decode_thread_event(decoder, id, payload, size);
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
    case ID_COST_CENTRE:
        if (size > COST_CENTRE_ID_BYTES)
            emit_text(decoder, EVENT_COST_CENTRE, load_be32(payload),
                      payload + COST_CENTRE_ID_BYTES, size - COST_CENTRE_ID_BYTES);
        break;
    case ID_COST_CENTRE_SAMPLE:
        decode_stack_sample(decoder, payload, size);
        break;
    default:
        note_process_fact(decoder->info, id, time_ns, payload, size);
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

    gsize length = record_length(decoder->header, event, end, block_rest_bytes, decoder->latest_ns);
    gsize head_bytes = header_event_bytes(decoder->header, id) == VARIABLE_EVENT
                           ? VARIABLE_HEAD_BYTES
                           : FIXED_HEAD_BYTES;
    guint64 time_ns = load_be64(event + ID_BYTES);
    if (length == UNDECLARED_EVENT)
        result->fault = "an event has a type that the header does not declare";
    else if (length > available)
        result->wanted_bytes = length;
    else if (id == ID_BLOCK_MARKER)
        result->fault = "a block starts inside another";
    else if (!header_has_timestamp(decoder->header, id))
        result->fault = decode_patched(decoder, event, length) ? NULL : "a record is too short";
    else if (id == ID_CREATE_THREAD && !time_ns && !load_be32(event + head_bytes))
        result->fault = "there is a stretch of zeros";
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

/* `decoder` is the fast loop's copy of `shared`, and must not be handed on. */
G_ALWAYS_INLINE static inline gboolean take_probe_record(Decoder *decoder, Decoder *shared,
                                                         const guint8 *text, gsize length)
{
    shared->info->events += (guint64)(decoder->out - shared->out);
    shared->out = decoder->out;
    shared->last_ns = decoder->last_ns;
    gboolean is_record = decode_probe(shared, text, length);
    shared->info->events += (guint)is_record;
    decoder->out = shared->out;
    return is_record;
}

/* The event's length if it was taken, else 0. */
G_ALWAYS_INLINE static inline gsize take_event(Decoder *decoder, Decoder *shared, guint16 id,
                                               const guint8 *event, const guint8 *end)
{
    gboolean is_variable =
        id == ID_USER_MSG || id == ID_THREAD_LABEL || id == ID_COST_CENTRE_SAMPLE;
    gsize size = load_be16(event + FIXED_HEAD_BYTES);
    gsize length = header_event_bytes(decoder->header, id);
    if (is_variable && G_UNLIKELY(length != VARIABLE_EVENT))
        return 0;
    length = is_variable ? VARIABLE_HEAD_BYTES + size : length;
    if (G_UNLIKELY(length > (gsize)(end - event)))
        return 0;
    const guint8 *payload = event + (is_variable ? VARIABLE_HEAD_BYTES : FIXED_HEAD_BYTES);
    if (id == ID_COST_CENTRE_SAMPLE)
        return decode_stack_sample(decoder, payload, size) ? length : 0;
    if (id != ID_USER_MSG)
        return decode_thread_event(decoder, id, payload, size) ? length : 0;
    const KnownMarker *known = known_markers_find(decoder->known_markers, payload, size);
    if (G_LIKELY(known))
        emit(decoder, known->kind, known->name, 0, CHANNEL_EVENT);
    else if (!has_probe_prefix(payload) || !take_probe_record(decoder, shared, payload, size))
        emit_message(decoder, CHANNEL_EVENT, payload, size);
    return length;
}

/* Takes the frequent events for as long as they are whole and in order. Each branch looks up
 * its length under a constant id, so that finding the next event does not wait for this one's
 * id to be loaded. */
G_GNUC_NO_INLINE static const guint8 *decode_fast(Decoder *shared, const guint8 *event,
                                                  const guint8 *end)
{
    Decoder decoder = *shared; /* stays in registers */
    while (decoder.out < decoder.out_end) {
        guint16 id = load_be16(event);
        guint64 time_ns = load_be64(event + ID_BYTES);
        if (G_UNLIKELY(!is_in_order(&decoder, time_ns) || !time_ns))
            break;
        decoder.last_ns = time_ns;
        gsize length =
            id == ID_USER_MSG         ? take_event(&decoder, shared, ID_USER_MSG, event, end)
            : id == ID_RUN_THREAD     ? take_event(&decoder, shared, ID_RUN_THREAD, event, end)
            : id == ID_STOP_THREAD    ? take_event(&decoder, shared, ID_STOP_THREAD, event, end)
            : id == ID_THREAD_WAKEUP  ? take_event(&decoder, shared, ID_THREAD_WAKEUP, event, end)
            : id == ID_CREATE_THREAD  ? take_event(&decoder, shared, ID_CREATE_THREAD, event, end)
            : id == ID_THREAD_LABEL   ? take_event(&decoder, shared, ID_THREAD_LABEL, event, end)
            : id == ID_MIGRATE_THREAD ? take_event(&decoder, shared, ID_MIGRATE_THREAD, event, end)
            : id == ID_COST_CENTRE_SAMPLE
                ? take_event(&decoder, shared, ID_COST_CENTRE_SAMPLE, event, end)
                : 0;
        if (G_UNLIKELY(!length))
            break;
        event += length;
    }
    if (decoder.out > shared->out)
        shared->last_ns = decoder.out[-1].time_ns;
    shared->info->events += (guint64)(decoder.out - shared->out);
    shared->out = decoder.out;
    shared->messages = decoder.messages;
    shared->has_text |= decoder.has_text;
    return event;
}

/* Whether decode_fast() knows it. Calling that in vain costs as much as an event. */
static inline gboolean is_frequent(guint16 id)
{
    return id == ID_USER_MSG || id == ID_RUN_THREAD || id == ID_STOP_THREAD ||
           id == ID_THREAD_WAKEUP || id == ID_CREATE_THREAD || id == ID_THREAD_LABEL ||
           id == ID_MIGRATE_THREAD || id == ID_COST_CENTRE_SAMPLE;
}

DecodeResult decode_events(Decoder *decoder, const guint8 *bytes, const guint8 *end,
                           guint64 block_rest_bytes)
{
    DecodeResult result = {.next = bytes};
    do {
        if (!decoder->header->first_counter_id && is_frequent(load_be16(result.next)))
            result.next = decode_fast(decoder, result.next, end);
    } while (result.next < end && decoder->out < decoder->out_end &&
             decode_one(decoder, &result, end, block_rest_bytes));
    return result;
}
