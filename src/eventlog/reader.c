/* Reads a log's segments one after the other. */
#include "evstats/error.h"
#include "merge.h"

struct Reader {
    View view;
    LogInfo info;
    Segment segment;
    CursorContext context;
    Merge *merge;  /* of the segment; NULL at the end of the log */
    Event opening; /* the segment's EVENT_SEGMENT */
    gboolean is_opened;
};

/* The header has been read, and the events start at offset. */
static gboolean open_segment(Reader *reader, guint64 offset, guint64 previous_ns, GError **error)
{
    Segment *segment = &reader->segment;
    if (!segment_map(segment, &reader->view, offset, &reader->info, error))
        return FALSE;

    guint capabilities = 0;
    while (capabilities < MAX_CAPABILITIES && segment->extents[capabilities])
        capabilities++;
    /* A restarted log keeps buffers that were opened earlier, so look at its first event. */
    reader->merge = merge_new(&reader->context, error);
    if (!reader->merge)
        return FALSE;
    gboolean is_new_run = !reader->info.runs || merge_first_ns(reader->merge) < previous_ns;
    gboolean is_whole = segment->has_end_marker && !segment->holes;
    reader->info.runs += (guint)is_new_run;
    if (is_whole)
        reader->info.capabilities = MAX(reader->info.capabilities, capabilities);

    reader->is_opened = FALSE;
    reader->opening = (Event){
        .time_ns = is_new_run ? 0 : previous_ns,
        .value = capabilities,
        .stream = PROCESS_STREAM,
        .kind = EVENT_SEGMENT,
        .detail = (guint8)((segment->header.first_counter_id ? SEGMENT_UNTIMED : 0) |
                           (reader->context.is_scheduled ? SEGMENT_SCHEDULED : 0) |
                           (is_whole ? 0 : SEGMENT_LOSSY) | (is_new_run ? SEGMENT_NEW_RUN : 0))};
    return TRUE;
}

static gboolean open_next_segment(Reader *reader, GError **error)
{
    Segment *segment = &reader->segment;
    guint64 last_ns = merge_last_ns(reader->merge);
    guint64 end_ns = segment->has_end_marker ? MAX(segment->end_ns, last_ns) : last_ns;
    reader->info.duration_ns += end_ns - MIN(segment->start_ns, end_ns);
    reader->info.duration_ns = MIN(reader->info.duration_ns, MAX_TIME_NS);

    guint64 start = segment->end_offset;
    guint64 offset = start;
    g_clear_pointer(&reader->merge, merge_free);
    segment_clear(segment);
    if (start == reader->info.size_bytes)
        return TRUE;
    if (header_read(&segment->header, &reader->view, &offset, NULL))
        return open_segment(reader, offset, last_ns, error);
    log_info_add_damage(&reader->info, start, reader->info.size_bytes - start,
                        "a repeated header is cut or damaged");
    return view_check(&reader->view, error);
}

Reader *reader_new(const Source *source, MessageReader read_messages, gpointer data, GError **error)
{
    if (!source_is_eventlog(source)) {
        if (source->unpacking_fault)
            (void)FAIL(error, INPUT, "cannot decompress it: %s", source->unpacking_fault);
        else
            (void)FAIL(error, INPUT, "not a GHC eventlog (a program run with +RTS -l writes one)");
        return NULL;
    }

    g_autoptr(Reader) reader = g_new0(Reader, 1);
    reader->view = (View){.source = source, .read_bytes = PEEK_BYTES};
    reader->info.size_bytes = source->size_bytes;
    reader->info.unpacking_fault = g_strdup(source->unpacking_fault);
    reader->context = (CursorContext){.source = source,
                                      .segment = &reader->segment,
                                      .info = &reader->info,
                                      .read_messages = read_messages,
                                      .reader_data = data};
    guint64 offset = 0;
    if (!header_read(&reader->segment.header, &reader->view, &offset, error) ||
        !open_segment(reader, offset, 0, error))
        return NULL;
    return g_steal_pointer(&reader);
}

gboolean reader_fill(Reader *reader, EventBatch *batch, GError **error)
{
    batch->count = 0;
    g_string_truncate(batch->text, 0);
    if (reader->merge && reader->is_opened && merge_is_done(reader->merge) &&
        !open_next_segment(reader, error))
        return FALSE;
    if (!reader->merge)
        return TRUE;

    if (!reader->is_opened)
        batch->events[batch->count++] = reader->opening;
    reader->is_opened = TRUE;
    gboolean is_read = merge_fill(reader->merge, batch, error);
    batch->bytes_read = reader->context.bytes_read;
    return is_read;
}

void reader_take_info(Reader *reader, LogInfo *info)
{
    *info = reader->info;
    if (info->damaged_places) /* any time may be a wrong one */
        info->duration_ns = 0;
    reader->info = (LogInfo){0};
}

void log_info_clear(LogInfo *info)
{
    g_clear_pointer(&info->rts, g_free);
    g_clear_pointer(&info->unpacking_fault, g_free);
}

void reader_free(Reader *reader)
{
    g_clear_pointer(&reader->merge, merge_free);
    segment_clear(&reader->segment);
    view_clear(&reader->view);
    log_info_clear(&reader->info);
    g_free(reader);
}
