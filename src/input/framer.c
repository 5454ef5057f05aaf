#include "framer.h"

#include "evstats/error.h"
#include "inflow.h"

#define EVENTS_TO_TRUST_A_MARKER 8
/* A collection's start and end are stamped before they are posted. */
#define STAMPED_EARLY_NS 1000000
/* An exiting runtime waits for a timer tick of 10 ms before it closes its last buffers. */
#define EXIT_NS 20000000
#define ANY_END G_MAXINT64

static guint32 marker_bytes(const Framer *framer)
{
    return header_event_bytes(&framer->header, ID_BLOCK_MARKER);
}

static gboolean is_input_end(Framer *framer, guint64 offset)
{
    return !view_at(&framer->view, offset, 1);
}

/* An end marker is told by its first byte, since a followed file gets no more bytes after it. */
static gboolean is_segment_end(Framer *framer, guint64 offset)
{
    return is_input_end(framer, offset) || (!view_matches(&framer->view, offset, "\xff", 1) &&
                                            header_starts_at(&framer->view, offset));
}

/* Whether the two bytes before offset are an end marker, and the segment does end there. */
static gboolean has_ended_at(Framer *framer, guint64 offset)
{
    if (!view_matches(&framer->view, offset - ID_BYTES, "\xff\xff", ID_BYTES))
        return FALSE;
    if (framer->view.source->inflow)
        inflow_note_end_marker(framer->view.source->inflow, offset);
    return is_segment_end(framer, offset);
}

/* Does not look at the marker's id. */
static gboolean read_fields(Framer *framer, guint64 offset, BlockMarker *marker)
{
    const guint8 *bytes = view_at(&framer->view, offset, BLOCK_MARKER_BYTES);
    if (!bytes)
        return FALSE;
    *marker = load_block_marker(bytes);
    return marker->size_bytes >= marker_bytes(framer);
}

static gboolean read_marker(Framer *framer, guint64 offset, BlockMarker *marker)
{
    const guint8 *id = view_at(&framer->view, offset, ID_BYTES);
    return id && load_be16(id) == ID_BLOCK_MARKER && read_fields(framer, offset, marker);
}

static gboolean has_stream(const BlockMarker *marker)
{
    return marker->capability < MAX_CAPABILITIES || marker->capability == PROCESS_CAPABILITY;
}

/* Two bytes that spell a marker's id are common, so one found by search has to prove itself. */
static gboolean is_credible(Framer *framer, guint64 offset, const BlockMarker *marker)
{
    if (marker->size_bytes > MAX_BLOCK_BYTES || marker->start_ns > marker->end_ns ||
        marker->end_ns >> 60 || !has_stream(marker))
        return FALSE;
    Walk walk = {&framer->view, &framer->header, offset + marker_bytes(framer),
                 view_reach(&framer->view, offset + marker->size_bytes), marker->end_ns};
    BlockMarker next;
    if (walk.offset >= walk.end)
        return read_marker(framer, walk.end, &next) || has_ended_at(framer, walk.end + ID_BYTES);
    Record record = {.time_ns = marker->start_ns};
    for (int i = 0; i < EVENTS_TO_TRUST_A_MARKER && walk.offset + ID_BYTES < walk.end; i++)
        if (!walk_on(&walk, &record) || record.time_ns + STAMPED_EARLY_NS < marker->start_ns ||
            record.time_ns > marker->end_ns)
            return FALSE;
    return TRUE;
}

static gboolean is_credible_block(Framer *framer, guint64 offset)
{
    BlockMarker marker;
    return read_marker(framer, offset, &marker) && is_credible(framer, offset, &marker);
}

/* The next block or header from offset on, or the input's end. */
static guint64 search(Framer *framer, guint64 offset)
{
    const guint8 *next;
    while ((next = view_at(&framer->view, offset, 1)) &&
           !(*next == HEADER_START[0]
                 ? view_matches(&framer->view, offset, HEADER_START, strlen(HEADER_START))
                 : is_credible_block(framer, offset)))
        offset++;
    return offset;
}

static void add_hole(Framer *framer, guint64 start, guint64 next, const char *reason)
{
    if (framer->last_block)
        streams_shorten(&framer->streams, framer->last_stream, next);
    log_info_add_damage(framer->info, start, next - start, reason);
    streams_add_loss(&framer->streams, next);
    framer->offset = next;
    framer->last_block = 0;
}

/* A size with one bit too many may end just where some later block does, and so hide those between
 * without a trace. So the few places where such a block would really end are looked at. */
static guint64 find_block_end(Framer *framer, guint32 size_bytes)
{
    for (guint32 rest = size_bytes, bit = 0; rest > BLOCK_MARKER_BYTES; rest -= bit) {
        bit = 1U << (g_bit_storage(rest) - 1);
        if (bit >= BLOCK_MARKER_BYTES && size_bytes - bit >= marker_bytes(framer) &&
            is_credible_block(framer, framer->offset + size_bytes - bit))
            return framer->offset + size_bytes - bit;
    }
    guint64 end = framer->offset + size_bytes;
    guint64 reached = view_reach(&framer->view, end);
    return reached == end ? end
                          : search(framer, MIN(framer->offset + marker_bytes(framer), reached));
}

static void note_times(Framer *framer, const BlockMarker *marker, guint64 end)
{
    Extremes *starts = &framer->starts;
    Extremes *ends = &framer->ends;
    guint64 end_ns = MIN(marker->end_ns, MAX_TIME_NS);
    *starts = (Extremes){MIN(starts->first_ns, marker->start_ns),
                         CLAMP(marker->start_ns, starts->first_ns, starts->second_ns)};
    *ends = (Extremes){MAX(ends->first_ns, end_ns), CLAMP(end_ns, ends->second_ns, ends->first_ns)};
    Walk walk = {&framer->view, &framer->header, MIN(framer->offset + marker_bytes(framer), end),
                 end, end_ns};
    Record first = {.time_ns = MAX_TIME_NS};
    if (marker->start_ns < framer->first_event_ns && walk_on(&walk, &first))
        framer->first_event_ns = MIN(framer->first_event_ns, first.time_ns);
}

static void add_block(Framer *framer, const BlockMarker *marker)
{
    guint64 end = find_block_end(framer, marker->size_bytes);
    guint64 lacking_bytes = framer->offset + marker->size_bytes - end;
    note_times(framer, marker, end);
    framer->last_block = framer->offset;
    framer->last_stream = MIN(marker->capability, PROCESS_STREAM);
    streams_add(&framer->streams, framer->last_stream, marker,
                MIN(framer->offset + marker_bytes(framer), end), end, lacking_bytes > 0);
    framer->offset = end;
    if (lacking_bytes && !is_input_end(framer, end))
        add_hole(framer, end, end, "a block is shorter than its marker says");
    else
        framer->info->cut_bytes = lacking_bytes;
}

/* Whether what lies here is a block with a damaged id, or the rest of one whose size lacks a bit.
 */
static gboolean is_part_of_block(Framer *framer)
{
    BlockMarker marker;
    if (read_fields(framer, framer->offset, &marker) &&
        is_credible(framer, framer->offset, &marker))
        return TRUE;
    guint64 size_bytes = framer->offset - framer->last_block;
    for (guint bit = 1; framer->last_block && bit < MAX_BLOCK_BYTES; bit *= 2)
        if (!(size_bytes & bit) &&
            (is_credible_block(framer, framer->offset + bit) ||
             has_ended_at(framer, framer->offset + bit + ID_BYTES)) &&
            view_at(&framer->view, framer->offset + bit, 1))
            return TRUE;
    return FALSE;
}

/* Old runtimes wrote some buffers without a marker. Garbage can look like a few events too, so
 * they count only if they lead up to something else that is in order. */
static gboolean add_loose_events(Framer *framer, guint64 *garbage_until)
{
    Walk walk = {&framer->view, &framer->header, framer->offset, ANY_END, MAX_TIME_NS};
    Record record = {.time_ns = 1};
    guint64 end = walk.offset;
    guint64 last_ns = record.time_ns;
    while (walk_on(&walk, &record) && record.time_ns && record.time_ns <= MAX_TIME_NS &&
           record.time_ns + STAMPED_EARLY_NS >= last_ns) {
        end = walk.offset;
        last_ns = record.time_ns;
    }
    BlockMarker marker;
    gboolean starts_another_buffer =
        walk.offset > end && record.time_ns && record.time_ns < last_ns;
    if (end == framer->offset || PROCESS_STREAM + 1 + framer->loose_streams == MAX_STREAMS ||
        !(starts_another_buffer || read_marker(framer, end, &marker) ||
          view_matches(&framer->view, end, "\xff\xff", ID_BYTES) ||
          is_input_end(framer, end + G_MAXUINT8 - 1))) {
        *garbage_until = end;
        return FALSE;
    }
    streams_add(&framer->streams, PROCESS_STREAM + ++framer->loose_streams,
                &(BlockMarker){.start_ns = MAX_TIME_NS}, framer->offset, end, FALSE);
    framer->offset = end;
    framer->last_block = 0;
    return TRUE;
}

static void close_segment(Framer *framer, gboolean has_end_marker)
{
    framer->has_end_marker = has_end_marker;
    gboolean is_stopped = is_input_end(framer, framer->offset) && framer_is_stopped(framer);
    framer->info->stopped |= is_stopped;
    if (!has_end_marker) {
        streams_add_loss(&framer->streams, framer->offset);
        framer->info->cut |= !is_stopped;
    }
    streams_close(&framer->streams);
}

/* If bytes went missing from the last block, the next one starts before that one's stated end. */
static void skip_hole(Framer *framer, guint64 garbage_until)
{
    guint64 next = search(framer, framer->last_block ? framer->last_block + BLOCK_MARKER_BYTES
                                                     : MAX(garbage_until, framer->offset + 1));
    add_hole(framer, MIN(next, framer->offset), next, "no block starts where one should");
    if (is_input_end(framer, next) && has_ended_at(framer, next))
        close_segment(framer, TRUE);
}

static void step_outside_block(Framer *framer)
{
    guint64 garbage_until = 0;
    if (has_ended_at(framer, framer->offset + ID_BYTES)) {
        framer->offset += ID_BYTES;
        close_segment(framer, TRUE);
    } else if (!is_part_of_block(framer) && add_loose_events(framer, &garbage_until)) {
        return;
    } else if (is_input_end(framer, framer->offset + BLOCK_MARKER_BYTES - 1) &&
               !view_matches(&framer->view, framer->offset, "\xff\xff", ID_BYTES)) {
        framer->offset = view_reach(&framer->view, framer->offset + BLOCK_MARKER_BYTES);
        close_segment(framer, FALSE);
    } else {
        skip_hole(framer, garbage_until);
    }
}

/* From GHC 9.2 on, the end marker is the tail of a process-wide block. */
static gboolean has_ended_in_block(Framer *framer)
{
    return framer->last_block && framer->last_stream == PROCESS_STREAM &&
           !framer->info->cut_bytes &&
           framer->offset >= framer->last_block + marker_bytes(framer) + ID_BYTES &&
           has_ended_at(framer, framer->offset);
}

gboolean framer_step(Framer *framer, GError **error)
{
    BlockMarker marker;
    Streams *streams = &framer->streams;
    if (has_ended_in_block(framer)) {
        close_segment(framer, TRUE);
    } else if (is_segment_end(framer, framer->offset)) {
        close_segment(framer, FALSE);
    } else if (!read_marker(framer, framer->offset, &marker)) {
        step_outside_block(framer);
    } else if (has_stream(&marker)) {
        add_block(framer, &marker);
    } else {
        framer->excess_capability = marker.capability;
        skip_hole(framer, 0);
    }
    framer->info->size_bytes = framer->offset;

    /* A number past the limit is damage, unless the log's other blocks bear it out. */
    if (framer->excess_capability && (streams->by_number[MAX_CAPABILITIES - 1] ||
                                      (streams->horizon_ns == NO_HORIZON && !streams->all->len)))
        return FAIL(error, LIMIT, "a block is of capability %u, past the limit of %d capabilities",
                    framer->excess_capability, MAX_CAPABILITIES);
    return view_check(&framer->view, error);
}

gboolean framer_open_segment(Framer *framer, GError **error)
{
    header_clear(&framer->header);
    streams_clear(&framer->streams);
    *framer = (Framer){framer->view, framer->info, framer->offset,
                       .starts = {MAX_TIME_NS, MAX_TIME_NS}, .first_event_ns = MAX_TIME_NS};
    streams_init(&framer->streams, &framer->view, &framer->header, framer->info);
    return header_read(&framer->header, &framer->view, &framer->offset, error);
}

gboolean framer_is_ready(Framer *framer)
{
    Inflow *inflow = framer->view.source->inflow;
    if (!inflow)
        return TRUE;
    BlockMarker marker;
    return inflow_is_ready(inflow, framer->offset + BLOCK_MARKER_BYTES) &&
           read_marker(framer, framer->offset, &marker) &&
           inflow_is_ready(inflow, framer->offset + marker.size_bytes);
}

void framer_release(Framer *framer)
{
    guint64 offset = framer->last_block ? framer->last_block : framer->offset;
    if (framer->view.source->inflow)
        inflow_release(framer->view.source->inflow, streams_needed_from(&framer->streams, offset));
}

guint64 framer_duration_ns(const Framer *framer, guint64 last_event_ns, guint64 end_ns)
{
    /* A marker's time counts if another marker or an event comes near it. */
    guint64 sure_start_ns = MIN(framer->starts.second_ns, framer->first_event_ns);
    guint64 sure_end_ns = MAX(framer->ends.second_ns, last_event_ns);
    guint64 near_ns = EXIT_NS + (sure_end_ns - MIN(sure_start_ns, sure_end_ns)) / 100;
    guint64 start_ns = framer->starts.first_ns;
    if (start_ns && start_ns + near_ns < sure_start_ns)
        start_ns = sure_start_ns;
    if (framer->ends.first_ns <= sure_end_ns + near_ns)
        sure_end_ns = MAX(sure_end_ns, framer->ends.first_ns);
    end_ns = MIN(end_ns, sure_end_ns);
    return end_ns - MIN(start_ns, end_ns);
}

gboolean framer_is_at_end(Framer *framer)
{
    return is_input_end(framer, framer->offset);
}

gboolean framer_is_stopped(const Framer *framer)
{
    return framer->view.source->inflow && inflow_is_stopped(framer->view.source->inflow);
}

void framer_clear(Framer *framer)
{
    header_clear(&framer->header);
    streams_clear(&framer->streams);
    view_clear(&framer->view);
}
