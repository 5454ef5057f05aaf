#include "streams.h"

#define NO_ROUND G_MAXUINT
/* A buffer that is written because the next event does not fit holds more than this. */
#define FULL_BLOCK_BYTES (MAX_BLOCK_BYTES - (128 << 10))

void streams_init(Streams *streams, View *view, const Header *header, LogInfo *info)
{
    *streams = (Streams){view, header, info, .all = g_ptr_array_new(), .round_length = NO_ROUND};
}

static Stream *stream_at(const Streams *streams, guint index)
{
    return g_ptr_array_index(streams->all, index);
}

static guint64 closed_ns_of(const Block *block)
{
    return block->is_cut || block->closed_ns == MAX_TIME_NS ? 0 : block->closed_ns;
}

static Walk walk_over(const Streams *streams, const Block *block)
{
    return (Walk){streams->view, streams->header, block->offset, block->end, block->closed_ns};
}

static void add_loss(Stream *stream, guint64 offset)
{
    Block loss = {offset, offset, .is_loss = TRUE};
    GList *before = stream->blocks.tail;
    while (before && ((Block *)before->data)->offset >= offset)
        before = before->prev;
    if (stream->last.end <= offset) {
        if (stream->is_losing)
            return;
        loss.previous_closed_ns = closed_ns_of(&stream->last);
        stream->is_losing = TRUE;
    }
    g_queue_insert_after(&stream->blocks, before, g_memdup2(&loss, sizeof loss));
}

void streams_add_loss(Streams *streams, guint64 offset)
{
    streams->is_lossy = TRUE;
    streams->round_length = NO_ROUND;
    for (guint i = 0; i < streams->all->len; i++)
        add_loss(stream_at(streams, i), offset);
}

static Stream *find_stream(Streams *streams, guint number)
{
    if (streams->by_number[number])
        return streams->by_number[number];
    Stream *stream = streams->by_number[number] = g_new(Stream, 1);
    *stream = (Stream){.number = number, .taken_offset = G_MAXUINT64};
    guint index = streams->all->len;
    while (index > 0 && stream_at(streams, index - 1)->number > number)
        index--;
    g_ptr_array_insert(streams->all, (gint)index, stream);
    if (streams->is_lossy)
        add_loss(stream, 0);
    return stream;
}

/* The stream's last block, if it has not been taken. */
static Block *find_waiting_last(Stream *stream)
{
    GList *link = stream->blocks.tail;
    while (link && ((Block *)link->data)->is_loss)
        link = link->prev;
    return link && ((Block *)link->data)->offset == stream->last.offset ? link->data : NULL;
}

static void drop(Streams *streams, Block *block, const char *reason)
{
    log_info_add_damage(streams->info, block->offset, block->end - block->offset, reason);
    *block = (Block){block->offset, block->offset, .is_loss = TRUE};
}

void streams_shorten(Streams *streams, guint number, guint64 end)
{
    Stream *stream = streams->by_number[number];
    Block *waiting = find_waiting_last(stream);
    stream->last.is_cut = TRUE;
    if (end >= stream->last.end)
        return;
    stream->last.end = end;
    if (waiting)
        *waiting = stream->last;
}

/* A capability opens a buffer only when it has closed the one before. Logs that no runtime wrote
 * may give all blocks the same times. */
static gboolean overlaps_last(const Stream *stream, const BlockMarker *marker, const Block *block)
{
    const Block *last = &stream->last;
    gboolean has_own_start = marker->start_ns && marker->start_ns != stream->last_start_ns;
    if (stream->number >= PROCESS_STREAM || stream->is_stray ||
        (!has_own_start && block->closed_ns == last->closed_ns))
        return FALSE;
    guint64 last_ns = MAX(closed_ns_of(last), last->offset < last->end ? last->opened_ns : 0);
    return (has_own_start ? marker->start_ns : block->opened_ns) < last_ns;
}

/* Either block may be another capability's, or only have a wrong time. If their events overlap
 * too, neither can be trusted. */
static void resolve_overlap(Streams *streams, Stream *stream, Block *block)
{
    static const char reason[] = "two blocks of one capability overlap in time";
    Record first = {.time_ns = MAX_TIME_NS};
    Walk walk = walk_over(streams, block);
    walk_on(&walk, &first);
    Record last = {0};
    for (walk = walk_over(streams, &stream->last); walk_on(&walk, &last);)
        continue;

    guint64 last_offset = stream->last.offset;
    Block *waiting = find_waiting_last(stream);
    if (first.time_ns < last.time_ns) {
        if (waiting && waiting->opened_ns <= block->closed_ns)
            drop(streams, waiting, reason);
        drop(streams, block, reason);
    } else {
        log_info_add_damage(streams->info, block->offset, 0, reason);
        block->opened_ns = MAX(block->opened_ns, last.time_ns);
    }
    stream->last.is_cut = TRUE;
    streams_add_loss(streams, last_offset);
    streams_add_loss(streams, block->offset);
}

/* A block whose capability the process never created is that of some other. */
static void drop_strays(Streams *streams, guint64 before_ns)
{
    for (guint i = 0; i < streams->all->len; i++) {
        Stream *stream = stream_at(streams, i);
        if (stream->number < streams->known_capabilities || stream->number >= PROCESS_STREAM ||
            closed_ns_of(&stream->last) > before_ns)
            continue;
        Block last = stream->last;
        guint64 first_offset = last.offset;
        for (Block *block; (block = g_queue_pop_head(&stream->blocks)); g_free(block))
            first_offset = MIN(first_offset, block->offset);
        drop(streams, &last, "a block is of a capability that does not exist");
        stream->is_stray = stream->is_losing = TRUE;
        streams_add_loss(streams, first_offset);
    }
}

/* This has to be known before any of the block's events is given out, so it is looked for here. */
static void find_created_capabilities(Streams *streams, const Block *block)
{
    Walk walk = walk_over(streams, block);
    for (Record record = {0}; walk_to(&walk, ID_CAP_CREATE, &record);)
        if (load_be16(record.payload) == streams->known_capabilities &&
            streams->known_capabilities < MAX_CAPABILITIES)
            find_stream(streams, streams->known_capabilities++);
    if (streams->known_capabilities && !streams->is_lossy && walk.offset + ID_BYTES >= walk.end)
        drop_strays(streams, closed_ns_of(block));
}

/* A log that begins in mid-run has no CAP_CREATE. But a round ends where the next process-wide
 * block comes, if that was opened between the round's first two writes. */
static void learn_from_round(Streams *streams, const BlockMarker *next)
{
    const Block *last = &streams->by_number[PROCESS_STREAM]->last;
    if (streams->known_capabilities || !streams->round_length ||
        streams->round_length == NO_ROUND || last->end - last->offset > FULL_BLOCK_BYTES ||
        next->start_ns <= last->closed_ns ||
        next->start_ns > closed_ns_of(&streams->by_number[0]->last))
        return;
    streams->known_capabilities = streams->round_length;
    streams->info->capabilities = MAX(streams->info->capabilities, streams->round_length);
}

static void move_horizon(Streams *streams)
{
    /* The patched dialect's times cannot tell when a stream is complete. */
    if (!streams->known_capabilities || streams->header->first_counter_id)
        return;
    gboolean ends_round =
        streams->round_length >= streams->known_capabilities && streams->round_length != NO_ROUND;
    guint64 horizon_ns = MAX_TIME_NS;
    for (guint i = 0; i < streams->all->len; i++) {
        Stream *stream = stream_at(streams, i);
        if (ends_round &&
            (stream->number < streams->round_length || stream->number == PROCESS_STREAM))
            stream->complete_ns = MAX(stream->complete_ns, closed_ns_of(&stream->last));
        if (stream->number <= PROCESS_STREAM && !stream->is_stray)
            horizon_ns = MIN(horizon_ns, stream->complete_ns);
    }
    streams->horizon_ns = MAX(streams->horizon_ns, horizon_ns);
}

static Block describe(Streams *streams, const Stream *stream, const BlockMarker *marker,
                      guint64 offset, guint64 end)
{
    gboolean has_end_time = marker->end_ns > marker->start_ns && marker->end_ns <= MAX_TIME_NS;
    Block block = {offset, end, .closed_ns = has_end_time ? marker->end_ns : MAX_TIME_NS,
                   .previous_closed_ns = closed_ns_of(&stream->last)};
    block.opened_ns = MIN(marker->start_ns, block.closed_ns);

    /* Only a collection's start and end are stamped before they are posted. */
    Walk walk = walk_over(streams, &block);
    Record first = {.time_ns = block.opened_ns};
    if (walk_on(&walk, &first) && first.time_ns < block.opened_ns) {
        block.opened_ns = first.time_ns;
        if (first.id != ID_GC_START && first.id != ID_GC_END)
            block.previous_closed_ns = 0;
    }
    return block;
}

void streams_add(Streams *streams, guint number, const BlockMarker *marker, guint64 offset,
                 guint64 end, gboolean is_cut)
{
    Stream *stream = find_stream(streams, number);
    Block block = describe(streams, stream, marker, offset, end);
    block.is_cut = is_cut;
    if (number == PROCESS_STREAM) {
        learn_from_round(streams, marker);
        move_horizon(streams);
        find_created_capabilities(streams, &block);
        streams->round_length = 0;
    } else {
        streams->round_length = number == streams->round_length ? number + 1 : NO_ROUND;
    }
    if (overlaps_last(stream, marker, &block))
        resolve_overlap(streams, stream, &block);

    if (block.offset < block.end) {
        g_queue_push_tail(&stream->blocks, g_memdup2(&block, sizeof block));
        stream->is_losing = FALSE;
    }
    if (block.offset < block.end || closed_ns_of(&block))
        stream->complete_ns = block.opened_ns;
    stream->last = block;
    stream->last_start_ns = marker->start_ns;
    stream->is_stray = FALSE;
    move_horizon(streams);
}

void streams_close(Streams *streams)
{
    streams->horizon_ns = NO_HORIZON;
}

gboolean streams_take(Streams *streams, Stream *stream, Block *block)
{
    const Block *next = g_queue_peek_head(&stream->blocks);
    stream->taken_offset = G_MAXUINT64;
    if (!next || next->opened_ns >= streams->horizon_ns)
        return FALSE;
    *block = *next;
    if (!block->is_loss)
        stream->taken_offset = block->offset;
    g_free(g_queue_pop_head(&stream->blocks));
    return TRUE;
}

guint64 streams_needed_from(const Streams *streams, guint64 offset)
{
    for (guint i = 0; i < streams->all->len; i++) {
        const Stream *stream = stream_at(streams, i);
        offset = MIN(offset, stream->taken_offset);
        if (stream->blocks.head)
            offset = MIN(offset, ((Block *)stream->blocks.head->data)->offset);
        if (stream->last.end && stream->number < PROCESS_STREAM && !stream->is_stray)
            offset = MIN(offset, stream->last.offset);
    }
    return offset;
}

guint streams_count_capabilities(const Streams *streams)
{
    guint count = 0;
    while (count < MAX_CAPABILITIES && streams->by_number[count])
        count++;
    return count;
}

void streams_clear(Streams *streams)
{
    for (guint i = 0; streams->all && i < streams->all->len; i++) {
        g_queue_clear_full(&stream_at(streams, i)->blocks, g_free);
        g_free(stream_at(streams, i));
    }
    g_clear_pointer(&streams->all, g_ptr_array_unref);
}
