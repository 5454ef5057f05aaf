#include "cursor.h"

/* The cursors' buffers together; with few streams, each still fits the processor's cache. */
#define ALL_BUFFERS_BYTES (8 << 20)
#define MIN_BUFFER_BYTES (2 << 10)
#define MAX_BUFFER_BYTES (64 << 10)
#define BUFFER_BYTES_PER_EVENT (MAX_BUFFER_BYTES / MAX_MESSAGES)
#define MAX_SCOUTED_BYTES (16 << 20)

Cursor *cursor_new(CursorContext *context, guint stream)
{
    gsize buffer_bytes = ALL_BUFFERS_BYTES / context->segment->stream_count;
    buffer_bytes = CLAMP(buffer_bytes, MIN_BUFFER_BYTES, MAX_BUFFER_BYTES);

    Cursor *cursor = g_new0(Cursor, 1);
    cursor->context = context;
    cursor->view = (View){.source = context->source, .read_bytes = buffer_bytes};
    cursor->decoder = (Decoder){.header = &context->segment->header,
                                .info = context->info,
                                .stream = (guint16)stream,
                                .patched = &cursor->patched,
                                .last_label = g_string_new(NULL)};
    cursor->event_capacity = buffer_bytes / BUFFER_BYTES_PER_EVENT;
    cursor->events = g_new(Event, cursor->event_capacity + MAX_EVENTS_PER_RECORD);
    return cursor;
}

static void lose_track(Cursor *cursor)
{
    Decoder *decoder = &cursor->decoder;
    if (cursor->is_lost)
        return;
    decoder->last_ns = MAX(decoder->last_ns, cursor->closed_ns);
    emit(decoder, EVENT_LOST, 0, 0, 0);
    patched_state_clear(&cursor->patched);
    cursor->is_lost = TRUE;
    cursor->closed_ns = cursor->underway_offset = 0;
    cursor->has_scouted = FALSE;
}

/* Where a stream starts or resumes amid a slice, the STOP that ends it tells whose it is. */
static void scout(Cursor *cursor)
{
    CursorContext *context = cursor->context;
    const GArray *extents = context->segment->extents[cursor->decoder.stream];
    const Extent *extent = &g_array_index(extents, Extent, cursor->next_extent - 1);
    const Extent *last = &g_array_index(extents, Extent, extents->len - 1);
    guint64 message_offset = 0;
    guint64 offset = cursor->offset;
    guint64 budget = MAX_SCOUTED_BYTES - (context->is_scheduled ? 0 : context->scouted_bytes);
    cursor->has_scouted = TRUE;
    for (guint64 length = 0;; offset += length, budget -= length) {
        if (offset >= extent->end && extent < last &&
            extent[1].holes_before == extent->holes_before)
            offset = (++extent)->start;
        const guint8 *bytes = view_at(&cursor->view, offset, FIXED_HEAD_BYTES + sizeof(guint32));
        if (!bytes || offset >= extent->end)
            break;
        guint16 id = load_be16(bytes);
        length = header_event_bytes(cursor->decoder.header, id);
        if (length == VARIABLE_EVENT)
            length = VARIABLE_HEAD_BYTES + load_be16(bytes + FIXED_HEAD_BYTES);
        if (id == ID_BLOCK_MARKER && (bytes = view_at(&cursor->view, offset, BLOCK_MARKER_BYTES)) &&
            load_block_marker(bytes).capability != cursor->decoder.stream)
            length = MAX(length, load_block_marker(bytes).size_bytes);
        if (length > budget || length > extent->end - offset)
            break;
        if (id == ID_RUN_THREAD || id == ID_STOP_THREAD) {
            context->is_scheduled = TRUE;
            cursor->underway_offset = id == ID_STOP_THREAD ? message_offset : 0;
            cursor->underway_tid = load_be32(bytes + FIXED_HEAD_BYTES);
            return;
        }
        if (!message_offset &&
            (id == ID_USER_MSG || id == ID_USER_MARKER || id == ID_USER_BINARY_MSG))
            message_offset = offset;
    }
    context->scouted_bytes = MAX_SCOUTED_BYTES - budget;
}

/* Tells what happened between the previous block and the one that `marker` opens. */
static void announce_block(Cursor *cursor, const BlockMarker *marker)
{
    Decoder *decoder = &cursor->decoder;
    const guint8 *first = view_at(&cursor->view, cursor->offset, FIXED_HEAD_BYTES);
    guint64 opened_ns = MIN(marker->start_ns, decoder->latest_ns);
    if (first && header_has_timestamp(decoder->header, load_be16(first)))
        opened_ns = MIN(opened_ns, load_be64(first + ID_BYTES));
    guint64 closed_ns = MAX(cursor->closed_ns, decoder->last_ns);
    decoder->last_ns = MAX(decoder->last_ns, opened_ns);

    if (cursor->is_lost)
        emit(decoder, EVENT_RESUMED, 0, 0, 0);
    else if (cursor->closed_ns && closed_ns < opened_ns)
        emit(decoder, EVENT_LOG_WRITE, 0, closed_ns, 0);
    cursor->is_lost = FALSE;
    if (!cursor->has_scouted && decoder->stream != PROCESS_STREAM &&
        !decoder->header->first_counter_id)
        scout(cursor);
}

/* Enters the block at cursor->offset, or steps over it if it is another stream's. */
static void pass_marker(Cursor *cursor)
{
    Decoder *decoder = &cursor->decoder;
    const guint8 *bytes = view_at(&cursor->view, cursor->offset, BLOCK_MARKER_BYTES);
    BlockMarker marker = bytes ? load_block_marker(bytes) : (BlockMarker){0};
    guint32 marker_bytes = header_event_bytes(decoder->header, ID_BLOCK_MARKER);
    if (marker.size_bytes < marker_bytes) { /* the file has changed since it was mapped */
        cursor->offset = cursor->block_end = cursor->extent_end;
        return;
    }
    guint64 stated_end = cursor->offset + marker.size_bytes;
    cursor->block_end = MIN(stated_end, cursor->extent_end);
    if (MIN(marker.capability, PROCESS_STREAM) != decoder->stream) {
        cursor->offset = cursor->block_end;
        return;
    }

    gboolean has_end_time = marker.end_ns > marker.start_ns && marker.end_ns <= MAX_TIME_NS;
    decoder->latest_ns = has_end_time ? marker.end_ns : MAX_TIME_NS;
    cursor->is_block_cut = stated_end > cursor->block_end;
    cursor->offset = MIN(cursor->offset + marker_bytes, cursor->block_end);
    if (cursor->offset < cursor->block_end)
        announce_block(cursor, &marker);
    cursor->closed_ns = has_end_time && !cursor->is_block_cut ? marker.end_ns : 0;
}

/* Returns FALSE at the end of the stream. */
static gboolean enter_extent(Cursor *cursor)
{
    const Segment *segment = cursor->context->segment;
    const GArray *extents = segment->extents[cursor->decoder.stream];
    if (cursor->next_extent == extents->len) {
        if (!segment->has_end_marker || cursor->holes_passed < segment->holes)
            lose_track(cursor);
        return FALSE;
    }
    const Extent *extent = &g_array_index(extents, Extent, cursor->next_extent++);
    if (cursor->holes_passed < extent->holes_before)
        lose_track(cursor);
    cursor->holes_passed = extent->holes_before;
    cursor->offset = cursor->block_end = extent->start;
    cursor->extent_end = extent->end;
    if (cursor->decoder.stream > PROCESS_STREAM) {
        BlockMarker none = {.start_ns = MAX_TIME_NS};
        cursor->block_end = extent->end;
        cursor->decoder.latest_ns = MAX_TIME_NS;
        announce_block(cursor, &none);
    }
    return TRUE;
}

static void skip_rest_of_block(Cursor *cursor, const char *fault)
{
    if (fault)
        log_info_add_damage(cursor->context->info, cursor->offset,
                            cursor->block_end - cursor->offset, fault);
    cursor->offset = cursor->block_end;
    cursor->wanted_bytes = 0;
    cursor->closed_ns = 0;
    lose_track(cursor);
}

static void decode_some(Cursor *cursor)
{
    View *view = &cursor->view;
    const guint8 *bytes = view_at(view, cursor->offset, MAX(cursor->wanted_bytes, 1));
    if (!bytes)
        return;
    guint64 end = MIN(cursor->block_end, view->offset + view->length);
    if (cursor->underway_offset > cursor->offset)
        end = MIN(end, cursor->underway_offset);
    cursor->decoder.text_base = bytes;
    Event *run = cursor->underway_offset == cursor->offset
                     ? emit(&cursor->decoder, EVENT_RUN, cursor->underway_tid, 0, RUN_WAS_UNDERWAY)
                     : NULL;
    DecodeResult result = decode_events(&cursor->decoder, bytes, bytes + (end - cursor->offset),
                                        cursor->block_end - end);
    if (run && cursor->decoder.out > run + 1)
        run->time_ns = run[1].time_ns;
    else if (run)
        cursor->decoder.out = run;

    cursor->offset += (guint64)(result.next - bytes);
    cursor->context->bytes_read += (guint64)(result.next - bytes);
    cursor->wanted_bytes = result.wanted_bytes;
    if (result.fault)
        skip_rest_of_block(cursor, result.fault);
    else if (result.wanted_bytes > cursor->block_end - cursor->offset)
        skip_rest_of_block(cursor,
                           cursor->is_block_cut ? NULL : "an event runs past the end of its block");
}

gboolean cursor_refill(Cursor *cursor, GError **error)
{
    CursorContext *context = cursor->context;
    Decoder *decoder = &cursor->decoder;
    decoder->out = cursor->events;
    decoder->out_end = cursor->events + cursor->event_capacity;
    decoder->messages = context->messages;
    decoder->has_text = FALSE;

    while (decoder->out == cursor->events && !cursor->view.error) {
        if (cursor->offset < cursor->block_end)
            decode_some(cursor);
        else if (cursor->offset < cursor->extent_end)
            pass_marker(cursor);
        else if (!enter_extent(cursor))
            break;
    }
    cursor->next = cursor->events;
    cursor->end = decoder->out;
    return view_check(&cursor->view, error) &&
           context->read_messages(context->reader_data, context->messages,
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
