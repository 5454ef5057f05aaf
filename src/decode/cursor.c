#include "cursor.h"

/* The cursors' buffers together; with few streams, each still fits the processor's cache. */
#define ALL_BUFFERS_BYTES (8 << 20)
#define MIN_BUFFER_BYTES (2 << 10)
#define MAX_BUFFER_BYTES (64 << 10)
#define BUFFER_BYTES_PER_EVENT (MAX_BUFFER_BYTES / MAX_MESSAGES)
/* A slice ends at the next collection or context switch, long before it has logged this much. */
#define MAX_SCOUTED_BYTES (16 << 20)

Cursor *cursor_new(CursorContext *context, Stream *stream)
{
    const Streams *streams = context->streams;
    gsize buffer_bytes = ALL_BUFFERS_BYTES / streams->all->len;
    buffer_bytes = CLAMP(buffer_bytes, MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);

    Cursor *cursor = g_new0(Cursor, 1);
    cursor->context = context;
    cursor->stream = stream;
    cursor->view = (View){.source = streams->view->source};
    cursor->decoder = (Decoder){.header = streams->header,
                                .info = streams->info,
                                .known_markers = &context->markers->known,
                                .stream = (guint16)stream->number,
                                .patched = &cursor->patched,
                                .last_label = g_string_new(NULL)};
    cursor->buffer_bytes = buffer_bytes;
    cursor->events = g_new(Event, buffer_bytes / BUFFER_BYTES_PER_EVENT + MAX_EVENTS_PER_RECORD);
    return cursor;
}

static void advance_to(Cursor *cursor, guint64 time_ns)
{
    time_ns = MAX(time_ns, cursor->context->given_ns);
    cursor->decoder.last_ns = MAX(cursor->decoder.last_ns, time_ns);
}

static void lose_track(Cursor *cursor, guint64 since_ns)
{
    if (cursor->is_lost)
        return;
    advance_to(cursor, since_ns);
    emit(&cursor->decoder, EVENT_LOST, 0, 0, 0);
    patched_state_clear(&cursor->patched);
    cursor->is_lost = TRUE;
    cursor->scouted_until = cursor->underway_offset = 0;
}

/* Where a stream starts or resumes amid a slice, the STOP that ends it tells whose it is. A flush
 * stops every thread, so that STOP is never in a block that is still to come. */
static void scout(Cursor *cursor)
{
    CursorContext *context = cursor->context;
    guint64 scouted_bytes = context->is_scheduled ? 0 : context->scouted_bytes;
    guint64 message_offset = 0;
    const GList *waiting = cursor->stream->blocks.head;
    for (const Block *block = &cursor->block; block && !block->is_loss;) {
        guint64 end = MIN(block->end, block->offset + MAX_SCOUTED_BYTES - scouted_bytes);
        Walk walk = {&cursor->view, cursor->decoder.header, block->offset, end, block->closed_ns};
        for (Record record = {0}; walk_on(&walk, &record);) {
            if (record.id == ID_RUN_THREAD || record.id == ID_STOP_THREAD) {
                context->is_scheduled = TRUE;
                cursor->scouted_until = G_MAXUINT64;
                cursor->underway_offset = record.id == ID_STOP_THREAD ? message_offset : 0;
                cursor->underway_tid = load_be32(record.payload);
                return;
            }
            if (!message_offset && (record.id == ID_USER_MSG || record.id == ID_USER_MARKER ||
                                    record.id == ID_USER_BINARY_MSG))
                message_offset = record.offset;
        }
        context->scouted_bytes = scouted_bytes += walk.offset - block->offset;
        cursor->scouted_until = message_offset ? G_MAXUINT64 : block->end;
        block = waiting && walk.offset == block->end ? waiting->data : NULL;
        waiting = g_list_next(waiting);
    }
}

/* Tells what happened between the previous block and this one. */
static void enter_block(Cursor *cursor)
{
    Decoder *decoder = &cursor->decoder;
    const Block *block = &cursor->block;
    cursor->offset = cursor->buffer_end = block->offset;
    if (block->is_loss) {
        lose_track(cursor, block->previous_closed_ns);
        return;
    }
    guint64 closed_ns = MAX(block->previous_closed_ns, decoder->last_ns);
    advance_to(cursor, block->opened_ns);
    decoder->latest_ns = block->closed_ns;
    if (cursor->is_lost)
        emit(decoder, EVENT_RESUMED, 0, 0, 0);
    else if (block->previous_closed_ns && closed_ns < block->opened_ns)
        emit(decoder, EVENT_LOG_WRITE, 0, closed_ns, 0);
    cursor->is_lost = FALSE;
    if (block->offset >= cursor->scouted_until && decoder->stream != PROCESS_STREAM &&
        !decoder->header->first_counter_id)
        scout(cursor);
}

static void skip_rest_of_block(Cursor *cursor, const char *fault)
{
    if (fault)
        log_info_add_damage(cursor->decoder.info, cursor->offset,
                            cursor->block.end - cursor->offset, fault);
    cursor->offset = cursor->block.end;
    cursor->wanted_bytes = 0;
    lose_track(cursor, 0);
}

static void decode_some(Cursor *cursor)
{
    Decoder *decoder = &cursor->decoder;
    guint64 offset = cursor->offset;
    if (offset + MAX(cursor->wanted_bytes, 1) > cursor->buffer_end)
        cursor->buffer_end =
            MIN(offset + MAX(cursor->wanted_bytes, cursor->buffer_bytes), cursor->block.end);
    const guint8 *bytes = view_at(&cursor->view, offset, cursor->buffer_end - offset);
    if (!bytes)
        return;

    guint64 end = cursor->buffer_end;
    if (cursor->underway_offset > offset)
        end = MIN(end, cursor->underway_offset);
    Event *run = cursor->underway_offset == offset
                     ? emit(decoder, EVENT_RUN, cursor->underway_tid, 0, RUN_WAS_UNDERWAY)
                     : NULL;
    decoder->text_base = bytes;
    DecodeResult result =
        decode_events(decoder, bytes, bytes + (end - offset), cursor->block.end - end);
    if (run && decoder->out > run + 1)
        run->time_ns = run[1].time_ns;
    else if (run)
        decoder->out = run;

    cursor->offset += (guint64)(result.next - bytes);
    cursor->context->decoded_bytes += (guint64)(result.next - bytes);
    cursor->last_event_ns = decoder->last_ns;
    cursor->wanted_bytes = result.wanted_bytes;
    if (result.wanted_bytes && end < cursor->buffer_end) /* a damaged record runs across it */
        cursor->underway_offset = 0;
    if (result.fault)
        skip_rest_of_block(cursor, result.fault);
    else if (result.wanted_bytes > cursor->block.end - cursor->offset)
        skip_rest_of_block(cursor,
                           cursor->block.is_cut ? NULL : "an event runs past the end of its block");
}

gboolean cursor_refill(Cursor *cursor, GError **error)
{
    CursorContext *context = cursor->context;
    Decoder *decoder = &cursor->decoder;
    decoder->out = cursor->events;
    decoder->out_end = cursor->events + cursor->buffer_bytes / BUFFER_BYTES_PER_EVENT;
    decoder->messages = context->messages;
    decoder->has_text = FALSE;

    while (decoder->out == cursor->events && !cursor->view.error) {
        if (cursor->offset < cursor->block.end)
            decode_some(cursor);
        else if (streams_take(context->streams, cursor->stream, &cursor->block))
            enter_block(cursor);
        else
            break;
    }
    cursor->next = cursor->events;
    cursor->end = decoder->out;
    return view_check(&cursor->view, error) &&
           marker_reader_read(context->markers, context->messages,
                              (gsize)(decoder->messages - context->messages), error);
}

void cursor_free(Cursor *cursor)
{
    patched_state_clear(&cursor->patched);
    g_string_free(cursor->decoder.last_label, TRUE);
    view_clear(&cursor->view);
    g_free(cursor->events);
    g_free(cursor);
}
