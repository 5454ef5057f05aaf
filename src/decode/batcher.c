#include "batcher.h"

#include "evstats/error.h"
#include "input/framer.h"

/* A batch ends with each flush round, so that its LogInfo is the same for a file as for a pipe;
 * but rounds that come faster than this may share one. */
#define ROUND_GRAIN_NS 1000000
/* While the horizon stands still, an empty batch tells of the progress this often. */
#define PROGRESS_BYTES (16 << 20)

struct Batcher {
    Framer framer;
    LogInfo info;
    CursorContext context;
    Merge *merge;       /* of the present segment; NULL at the end of the log */
    guint64 horizon_ns; /* that the merge works towards */
    gboolean has_told_segment;
    gboolean has_told_lossy;
    guint64 segment_start_ns; /* where the segment before left off */
    guint64 earlier_duration_ns;

    /* As of the last batch. */
    guint64 complete_ns;
    guint64 framed_bytes;
    guint32 name_count;
};

static gboolean open_segment(Batcher *batcher, GError **error)
{
    g_clear_pointer(&batcher->merge, merge_free);
    if (!framer_open_segment(&batcher->framer, error))
        return FALSE;
    CursorContext *context = &batcher->context;
    context->given_ns = context->scouted_bytes = batcher->horizon_ns = 0;
    context->is_scheduled = batcher->has_told_segment = batcher->has_told_lossy = FALSE;
    batcher->merge = merge_new(context);
    return TRUE;
}

static void close_segment(Batcher *batcher)
{
    const Framer *framer = &batcher->framer;
    LogInfo *info = &batcher->info;
    guint64 last_ns = MAX(merge_last_ns(batcher->merge, TRUE), batcher->context.given_ns);
    guint64 duration_ns = framer_duration_ns(framer, merge_last_ns(batcher->merge, FALSE),
                                             framer->has_end_marker ? MAX_TIME_NS : last_ns);
    batcher->earlier_duration_ns = MIN(batcher->earlier_duration_ns + duration_ns, MAX_TIME_NS);
    batcher->segment_start_ns = batcher->complete_ns = last_ns;
    if (!framer->streams.is_lossy)
        info->capabilities = MAX(info->capabilities, streams_count_capabilities(&framer->streams));
    g_clear_pointer(&batcher->merge, merge_free);
}

/* Leaves batcher->merge NULL if there is none. */
static gboolean open_next_segment(Batcher *batcher, GError **error)
{
    Framer *framer = &batcher->framer;
    guint64 start = framer->offset;
    if (!framer_is_at_end(framer) && !open_segment(batcher, NULL)) {
        batcher->info.size_bytes = view_reach(&framer->view, G_MAXINT64);
        if (framer_is_stopped(framer))
            batcher->info.stopped = TRUE;
        else
            log_info_add_damage(&batcher->info, start, batcher->info.size_bytes - start,
                                "a repeated header is cut or damaged");
    }
    return view_check(&framer->view, error);
}

static void tell(Batcher *batcher, Merged *merged, Event event)
{
    event.time_ns = batcher->complete_ns;
    event.stream = PROCESS_STREAM;
    merged->events[merged->count++] = event;
}

/* A restarted log keeps buffers that were opened earlier, so its first event has to tell whether
 * the clock went back. */
static void tell_segment(Batcher *batcher, Merged *merged)
{
    guint64 first_ns = merge_next_ns(batcher->merge);
    if (batcher->info.runs && first_ns >= batcher->horizon_ns && batcher->horizon_ns != NO_HORIZON)
        return;
    gboolean is_new_run = !batcher->info.runs || first_ns < batcher->segment_start_ns;
    batcher->info.runs += (guint)is_new_run;
    if (is_new_run)
        batcher->complete_ns = 0;
    batcher->has_told_segment = TRUE;
    guint flags = (batcher->framer.header.first_counter_id ? SEGMENT_UNTIMED : 0) |
                  (batcher->context.is_scheduled ? SEGMENT_SCHEDULED : 0) |
                  (is_new_run ? SEGMENT_NEW_RUN : 0);
    tell(batcher, merged, (Event){.kind = EVENT_SEGMENT, .detail = (guint8)flags});
}

static gboolean frame_one(Batcher *batcher, Merged *merged, GError **error)
{
    const Streams *streams = &batcher->framer.streams;
    if (!framer_step(&batcher->framer, error))
        return FALSE;
    if (streams->horizon_ns == batcher->horizon_ns)
        return TRUE;
    batcher->context.given_ns = batcher->horizon_ns;
    batcher->horizon_ns = streams->horizon_ns;
    if (!merge_resume(batcher->merge, error))
        return FALSE;
    if (!batcher->has_told_segment)
        tell_segment(batcher, merged);
    if (batcher->has_told_segment && streams->is_lossy && !batcher->has_told_lossy) {
        batcher->has_told_lossy = TRUE;
        tell(batcher, merged,
             (Event){.kind = EVENT_LOSSY, .value = streams_count_capabilities(streams)});
    }
    return TRUE;
}

static gboolean is_due(Batcher *batcher, const Merged *merged, guint64 since_ns)
{
    Framer *framer = &batcher->framer;
    return merged->count >= BATCH_EVENTS ||
           batcher->complete_ns / ROUND_GRAIN_NS != since_ns / ROUND_GRAIN_NS ||
           (framer->view.source->inflow &&
            framer->offset > batcher->framed_bytes + PROGRESS_BYTES) ||
           ((merged->count || batcher->complete_ns != since_ns) && !framer_is_ready(framer));
}

static gboolean merge_some(Batcher *batcher, Merged *merged, GError **error)
{
    guint64 since_ns = batcher->complete_ns;
    for (guint64 merged_ns = 0;;) {
        if (batcher->has_told_segment && merged_ns != batcher->horizon_ns) {
            merged_ns = batcher->horizon_ns;
            if (!merge_fill(batcher->merge, merged_ns, merged, error))
                return FALSE;
            guint64 next_ns = merge_next_ns(batcher->merge);
            if (next_ns == G_MAXUINT64 && merged_ns == NO_HORIZON) {
                close_segment(batcher);
                return TRUE;
            }
            batcher->complete_ns = MAX(batcher->complete_ns, MIN(next_ns, merged_ns));
            if (next_ns < merged_ns)
                return TRUE;
            framer_release(&batcher->framer);
        }
        if (is_due(batcher, merged, since_ns))
            return TRUE;
        if (!frame_one(batcher, merged, error))
            return FALSE;
    }
}

static void describe(Batcher *batcher, OwnedBatch *owned)
{
    const Framer *framer = &batcher->framer;
    const Source *source = framer->view.source;
    LogInfo *info = &batcher->info;
    info->duration_ns = batcher->earlier_duration_ns;
    if (batcher->merge && batcher->has_told_segment)
        info->duration_ns += framer_duration_ns(framer, batcher->complete_ns, batcher->complete_ns);
    if (info->damaged_places) /* any time may be a wrong one */
        info->duration_ns = 0;
    log_info_copy(&owned->info, info);

    const Names *names = &batcher->context.markers->names;
    guint32 first_new_name = batcher->name_count;
    g_ptr_array_set_size(owned->new_names, 0);
    for (; batcher->name_count < names->count; batcher->name_count++)
        g_ptr_array_add(owned->new_names, names_get(names, batcher->name_count));
    batcher->framed_bytes = framer->offset;
    owned->batch =
        (EventBatch){.events = owned->merged.events,
                     .count = owned->merged.count,
                     .text = owned->merged.text->str,
                     .complete_ns = batcher->complete_ns,
                     .new_names = (const Name *const *)owned->new_names->pdata,
                     .first_new_name = first_new_name,
                     .name_count = batcher->name_count,
                     .info = &owned->info,
                     .done_bytes = source->inflow ? framer->offset : batcher->context.decoded_bytes,
                     .total_bytes = source->size_bytes};
}

gboolean batcher_fill(Batcher *batcher, OwnedBatch *owned, GError **error)
{
    Merged *merged = &owned->merged;
    if (!merged->text) {
        merged->text = g_string_new(NULL);
        owned->new_names = g_ptr_array_new();
    }
    merged->count = 0;
    g_string_truncate(merged->text, 0);
    if (!batcher->merge && !open_next_segment(batcher, error))
        return FALSE;
    owned->is_last = !batcher->merge;
    if (batcher->merge && !merge_some(batcher, merged, error))
        return FALSE;
    describe(batcher, owned);
    return TRUE;
}

Batcher *batcher_new(const Source *source, const ReaderOptions *options, GError **error)
{
    g_autoptr(Batcher) batcher = g_new0(Batcher, 1);
    Framer *framer = &batcher->framer;
    framer->view.source = source;
    framer->info = &batcher->info;
    batcher->info.unpacking_fault = source->unpacking_fault;
    batcher->context.streams = &framer->streams;
    batcher->context.markers = marker_reader_new(options, &batcher->info, error);
    if (!batcher->context.markers)
        return NULL;

    if (header_starts_at(&framer->view, 0))
        return open_segment(batcher, error) ? g_steal_pointer(&batcher) : NULL;
    if (!view_check(&framer->view, error))
        return NULL;
    if (source->unpacking_fault)
        (void)FAIL(error, INPUT, "cannot decompress it: %s", source->unpacking_fault);
    else if (framer_is_at_end(framer))
        (void)FAIL(error, INPUT, "it is empty");
    else
        (void)FAIL(error, INPUT, "not a GHC eventlog (a program run with +RTS -l writes one)");
    return NULL;
}

void batcher_free(Batcher *batcher)
{
    g_clear_pointer(&batcher->merge, merge_free);
    framer_clear(&batcher->framer);
    g_clear_pointer(&batcher->context.markers, marker_reader_free);
    log_info_clear(&batcher->info);
    g_free(batcher);
}

void owned_batch_free(OwnedBatch *owned)
{
    g_string_free(owned->merged.text, TRUE);
    g_ptr_array_unref(owned->new_names);
    log_info_clear(&owned->info);
    g_free(owned);
}
