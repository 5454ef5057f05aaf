#include "segment.h"

#include "evstats/error.h"

/* A stream's blocks share an extent when this near, so that logs flushed after every few events
 * need no index entry per block. */
#define NEARBY_BYTES 4096
#define EVENTS_TO_TRUST_A_MARKER 8
/* A collection's start and end are stamped before they are posted. */
#define STAMPED_EARLY_NS 1000000

typedef struct {
    Segment *segment;
    View *view;
    LogInfo *info;
    guint64 offset;
    guint64 regular_since; /* only whole blocks lie between here and offset */
    guint64 last_block;    /* where the block that ends at offset starts, or 0 */
    guint last_stream;
    guint loose_streams;
} Mapper;

void log_info_add_damage(LogInfo *info, guint64 offset, guint64 bytes, const char *reason)
{
    if (info->damaged_places < MAX_LISTED_DAMAGE)
        info->damage[info->damaged_places] = (Damage){offset, bytes, reason};
    info->damaged_places++;
    info->damaged_bytes += bytes;
}

static Extent *last_extent(const Segment *segment, guint stream)
{
    GArray *extents = segment->extents[stream];
    return extents ? &g_array_index(extents, Extent, extents->len - 1) : NULL;
}

static void add_extent(Mapper *mapper, guint stream, guint64 end)
{
    Segment *segment = mapper->segment;
    Extent *last = last_extent(segment, stream);
    if (last && last->start >= mapper->regular_since && mapper->offset - last->end < NEARBY_BYTES) {
        last->end = end;
    } else {
        if (!last) {
            segment->extents[stream] = g_array_new(FALSE, FALSE, sizeof(Extent));
            segment->stream_count++;
        }
        Extent extent = {mapper->offset, end, segment->holes};
        g_array_append_val(segment->extents[stream], extent);
    }
    mapper->offset = end;
}

static gboolean read_marker(const Mapper *mapper, guint64 offset, BlockMarker *marker)
{
    const guint8 *bytes = view_at(mapper->view, offset, BLOCK_MARKER_BYTES);
    if (!bytes || load_be16(bytes) != ID_BLOCK_MARKER)
        return FALSE;
    *marker = load_block_marker(bytes);
    return marker->size_bytes >= header_event_bytes(&mapper->segment->header, ID_BLOCK_MARKER);
}

static gboolean add_block(Mapper *mapper, const BlockMarker *marker, GError **error)
{
    guint stream = marker->capability;
    if (stream == PROCESS_CAPABILITY)
        stream = PROCESS_STREAM;
    else if (stream >= MAX_CAPABILITIES)
        return FAIL(error, LIMIT,
                    "the block at byte %" G_GUINT64_FORMAT
                    " is of capability %u, past the limit of %d capabilities",
                    mapper->offset, stream, MAX_CAPABILITIES);

    Segment *segment = mapper->segment;
    segment->start_ns = MIN(segment->start_ns, marker->start_ns);
    segment->end_ns = MAX(segment->end_ns, MIN(marker->end_ns, MAX_TIME_NS));
    mapper->last_block = mapper->offset;
    mapper->last_stream = stream;
    guint64 end = mapper->offset + marker->size_bytes;
    add_extent(mapper, stream, MIN(end, mapper->view->source->size_bytes));
    mapper->info->cut_bytes = end - mapper->offset;
    return TRUE;
}

/* The length of the event at offset, or 0 if there is no whole and declared one. *time_ns is
 * left alone if it has no timestamp. */
static guint64 peek_event(const Mapper *mapper, guint64 offset, guint64 *time_ns)
{
    const Header *header = &mapper->segment->header;
    const guint8 *bytes = view_at(mapper->view, offset, FIXED_HEAD_BYTES);
    if (!bytes || load_be16(bytes) == ID_BLOCK_MARKER)
        return 0;
    if (header_has_timestamp(header, load_be16(bytes)))
        *time_ns = load_be64(bytes + ID_BYTES);

    guint64 length = header_event_bytes(header, load_be16(bytes));
    if (length == VARIABLE_EVENT && (bytes = view_at(mapper->view, offset, VARIABLE_HEAD_BYTES)))
        length = VARIABLE_HEAD_BYTES + load_be16(bytes + FIXED_HEAD_BYTES);
    return length < VARIABLE_EVENT && offset + length <= mapper->view->source->size_bytes ? length
                                                                                          : 0;
}

/* Two bytes that spell a marker's id are common, so one found by search has to prove itself. */
static gboolean is_credible_block(const Mapper *mapper, guint64 offset)
{
    BlockMarker marker;
    if (!read_marker(mapper, offset, &marker) || marker.size_bytes > MAX_BLOCK_BYTES ||
        marker.start_ns > marker.end_ns || marker.end_ns >> 60 ||
        (marker.capability >= MAX_CAPABILITIES && marker.capability != PROCESS_CAPABILITY))
        return FALSE;

    guint64 end = MIN(offset + marker.size_bytes, mapper->view->source->size_bytes);
    offset += header_event_bytes(&mapper->segment->header, ID_BLOCK_MARKER);
    if (offset == end)
        return read_marker(mapper, end, &marker);
    for (int i = 0; i < EVENTS_TO_TRUST_A_MARKER && offset + ID_BYTES < end; i++) {
        guint64 time_ns = marker.start_ns;
        guint64 length = peek_event(mapper, offset, &time_ns);
        if (!length || time_ns + STAMPED_EARLY_NS < marker.start_ns || time_ns > marker.end_ns)
            return FALSE;
        offset += length;
    }
    return offset <= end;
}

static gboolean is_segment_boundary(const Mapper *mapper, guint64 offset)
{
    return offset == mapper->view->source->size_bytes || header_starts_at(mapper->view, offset);
}

static gboolean is_end_marker(const Mapper *mapper, guint64 offset)
{
    return view_matches(mapper->view, offset, "\xff\xff", ID_BYTES);
}

/* Old runtimes wrote some buffers without a marker. Garbage can look like a few events too, so
 * they count only if they lead up to something else that is in order. */
static gboolean add_loose_events(Mapper *mapper, guint64 *garbage_until)
{
    guint64 end = mapper->offset;
    guint64 last_ns = 1;
    guint64 time_ns = last_ns;
    guint64 length;
    while ((length = peek_event(mapper, end, &time_ns)) && time_ns && time_ns <= MAX_TIME_NS &&
           time_ns + STAMPED_EARLY_NS >= last_ns) {
        end += length;
        last_ns = time_ns;
    }
    BlockMarker marker;
    gboolean starts_another_buffer = length && time_ns && time_ns < last_ns;
    gboolean is_cut = end + G_MAXUINT8 > mapper->view->source->size_bytes;
    gboolean is_in_order = starts_another_buffer || is_cut || read_marker(mapper, end, &marker) ||
                           is_end_marker(mapper, end);
    if (end == mapper->offset || !is_in_order ||
        PROCESS_STREAM + 1 + mapper->loose_streams == MAX_STREAMS) {
        *garbage_until = end;
        return FALSE;
    }
    add_extent(mapper, PROCESS_STREAM + ++mapper->loose_streams, end);
    mapper->regular_since = end;
    mapper->last_block = 0;
    return TRUE;
}

/* If bytes went missing from the last block, the next one starts before that one's stated end. */
static void skip_hole(Mapper *mapper, guint64 garbage_until)
{
    guint64 size_bytes = mapper->view->source->size_bytes;
    guint64 next = mapper->last_block ? mapper->last_block + BLOCK_MARKER_BYTES
                                      : MAX(garbage_until, mapper->offset + 1);
    while (next < size_bytes && !mapper->view->error && !is_credible_block(mapper, next) &&
           !view_matches(mapper->view, next, HEADER_START, strlen(HEADER_START)))
        next++;

    if (next < mapper->offset)
        last_extent(mapper->segment, mapper->last_stream)->end = next;
    guint64 start = MIN(next, mapper->offset);
    log_info_add_damage(mapper->info, start, next - start, "no block starts where one should");
    mapper->segment->holes++;
    mapper->offset = mapper->regular_since = next;
    mapper->last_block = 0;
    if (next == size_bytes && is_end_marker(mapper, next - ID_BYTES))
        mapper->segment->has_end_marker = TRUE;
}

gboolean segment_map(Segment *segment, View *view, guint64 offset, LogInfo *info, GError **error)
{
    Mapper mapper = {segment, view, info, .offset = offset};
    guint64 size_bytes = view->source->size_bytes;
    segment->start_ns = MAX_TIME_NS;

    while (!segment->has_end_marker && !view->error) {
        BlockMarker marker;
        guint64 garbage_until = 0;
        if (is_segment_boundary(&mapper, mapper.offset)) {
            /* From GHC 9.2 on, the end marker is the tail of a process-wide block. */
            segment->has_end_marker = mapper.last_block && mapper.last_stream == PROCESS_STREAM &&
                                      !info->cut_bytes &&
                                      is_end_marker(&mapper, mapper.offset - ID_BYTES);
            break;
        }
        if (read_marker(&mapper, mapper.offset, &marker)) {
            if (!add_block(&mapper, &marker, error))
                return FALSE;
        } else if (is_end_marker(&mapper, mapper.offset) &&
                   is_segment_boundary(&mapper, mapper.offset + ID_BYTES)) {
            segment->has_end_marker = TRUE;
            mapper.offset += ID_BYTES;
        } else if (add_loose_events(&mapper, &garbage_until)) {
            continue;
        } else if (size_bytes - mapper.offset < BLOCK_MARKER_BYTES &&
                   !is_end_marker(&mapper, mapper.offset)) {
            mapper.offset = size_bytes;
            break;
        } else {
            skip_hole(&mapper, garbage_until);
        }
    }
    info->cut |= !segment->has_end_marker;
    segment->end_offset = mapper.offset;
    return view_check(view, error);
}

void segment_clear(Segment *segment)
{
    header_clear(&segment->header);
    for (guint stream = 0; stream < MAX_STREAMS; stream++)
        if (segment->extents[stream])
            g_array_unref(segment->extents[stream]);
    memset(segment, 0, sizeof *segment);
}
