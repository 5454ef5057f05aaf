#include "bounds.h"

#include "threads.h"
#include "tracks.h"
#include "windows.h"

/* Small pinned objects count only when their block fills, which may be in a later interval. */
#define PINNED_BLOCK_BYTES 4096
/* An epoch's end visits this many older open STARTs per thread; windows of the rest do without
 * their joint range. */
#define MAX_VISITED_OPENS 64
#define HIDDEN_BYTES_PER_START 4096
#define FEW_THREADS 1000
#define TAINT (G_GUINT64_CONSTANT(1) << 32)
/* More than this between two collections is damage, and would overflow the sums. */
#define MAX_INTERVAL_BYTES (G_GUINT64_CONSTANT(1) << 44)

/* A sample whose range may turn out tight, once the epoch in which it ended has a size. */
typedef struct {
    Track *track;
    Label *label;
    guint64 low_bytes, high_bytes;
    guint64 lanes;
} AwaitedSample;

#define FOR_EACH_LANE(lane, lanes) \
    for (guint64 rest = (lanes), lane; rest && ((lane) = (guint64)__builtin_ctzll(rest), TRUE); \
         rest &= rest - 1)

void bounds_init(Analysis *analysis)
{
    analysis->epoch.number = 1;
    analysis->epoch.awaited_samples = g_array_new(FALSE, FALSE, sizeof(AwaitedSample));
}

void bounds_clear(Analysis *analysis)
{
    g_array_unref(analysis->epoch.awaited_samples);
}

gboolean bounds_are_tight(guint64 low_bytes, guint64 high_bytes)
{
    return low_bytes > 0 && high_bytes <= low_bytes + low_bytes / 4;
}

void bounds_taint(Analysis *analysis, guint stream)
{
    analysis->epoch.lanes |= G_GUINT64_CONSTANT(1) << stream % LANE_COUNT;
    analysis->epoch.runner_counts[stream % LANE_COUNT] |= TAINT;
}

void bounds_touch_anew(Analysis *analysis, Thread *thread, guint stream)
{
    Epoch *epoch = &analysis->epoch;
    Capability *capability = &analysis->capabilities[stream];
    guint64 lane_bit = G_GUINT64_CONSTANT(1) << stream % LANE_COUNT;
    if (!capability->interval) {
        analysis->stream_limit = MAX(analysis->stream_limit, stream + 1);
        epoch->unread_capabilities++;
        capability->interval = ++epoch->interval_count;
    }
    thread->interval = capability->interval;
    if (thread->lanes & lane_bit)
        return;

    if (!thread->lanes) {
        POOL_MAKE_ROOM(&analysis->pool, epoch->runners, epoch->runner_count,
                       epoch->runner_capacity);
        thread->runner_index = epoch->runner_count;
        epoch->runners[epoch->runner_count++] = thread;
    }
    thread->lanes |= lane_bit;
    thread->lane_count++;
    epoch->lanes |= lane_bit;
    epoch->runner_counts[stream % LANE_COUNT]++;
    /* In a log joined in mid-run, the first totals include all that came before. */
    if (epoch->number == 1 && !thread->may_take_over)
        bounds_taint(analysis, stream);
}

static inline guint64 bytes_on(const Epoch *epoch, guint64 lanes)
{
    guint64 bytes = 0;
    FOR_EACH_LANE (lane, lanes)
        bytes += epoch->bytes[lane];
    return bytes;
}

static inline guint64 slack_for(const Epoch *epoch, guint64 lanes)
{
    guint64 bytes = 0;
    for (; lanes; lanes &= lanes - 1)
        bytes += epoch->slack_bytes;
    return bytes;
}

/* Slack is due once for each run of consecutive intervals on a lane. */
static inline guint64 extend_stretch(const Epoch *epoch, Stretch *stretch, guint64 lanes)
{
    guint64 continued = stretch->epoch + 1 == epoch->number ? stretch->lanes : 0;
    *stretch = (Stretch){lanes, epoch->number};
    return slack_for(epoch, lanes & ~continued);
}

static inline JointBounds *touch_window(Analysis *analysis, const Track *track, guint64 lanes)
{
    Epoch *epoch = &analysis->epoch;
    JointBounds *joint = &track->window->bounds;
    if (joint->epoch != epoch->number) {
        POOL_MAKE_ROOM(&analysis->pool, epoch->windows, epoch->window_count,
                       epoch->window_capacity);
        epoch->windows[epoch->window_count++] = track->window;
        joint->epoch = epoch->number;
        joint->depth = 0;
        joint->touched_lanes = 0;
    }
    joint->depth = MAX(joint->depth, track->open_count);
    joint->touched_lanes |= lanes;
    return joint;
}

static inline void leave_unsized(const Epoch *epoch, AllocRange *range, guint64 intervals)
{
    range->unsized_intervals += intervals;
    range->last_unsized_epoch = epoch->number;
}

G_GNUC_NO_INLINE static void close_long_sample(Analysis *analysis, const Thread *thread,
                                               Track *track, guint64 ordinal, gint64 low_bytes,
                                               guint64 high_bytes, Row *row)
{
    if (ordinal <= thread->unvisited_ordinal)
        track->window->bounds.has_wrong_high = TRUE;
    if (low_bytes <= 0) {
        row->range.high_bytes = add_totals(row->range.high_bytes, high_bytes);
        leave_unsized(&analysis->epoch, &row->range, thread->lane_count);
        return;
    }
    AwaitedSample sample = {track, label_ref(thread->row.label), (guint64)low_bytes, high_bytes,
                            thread->lanes};
    g_array_append_val(analysis->epoch.awaited_samples, sample);
    track->awaited_samples++;
}

/* withWindow hides the bytes of its own markers, which the runtime counts. */
static gboolean is_far_below(guint64 exact_bytes, gint64 low_bytes, guint64 inner_starts)
{
    return low_bytes - low_bytes / 8 - (gint64)((inner_starts + 16) * HIDDEN_BYTES_PER_START) >
           (gint64)exact_bytes;
}

void bounds_close(Analysis *analysis, const Thread *thread, const Open *open, guint64 exact_alloc,
                  Row *row)
{
    if (G_UNLIKELY(open->epoch != analysis->epoch.number) && exact_alloc - 1 < OVERFLOWED &&
        is_far_below(exact_alloc - 1, thread->low_bytes - open->low_bytes,
                     analysis->start_count - open->ordinal))
        open->track->window->has_false_exact = TRUE;
    if (G_LIKELY(open->epoch == analysis->epoch.number))
        leave_unsized(&analysis->epoch, &row->range, thread->lane_count);
    else
        close_long_sample(analysis, thread, open->track, open->ordinal,
                          thread->low_bytes - open->low_bytes,
                          thread->high_bytes - open->high_bytes, row);
    touch_window(analysis, open->track, thread->lanes);
}

void bounds_disown(const Analysis *analysis, const Open *open)
{
    if (open->epoch != analysis->epoch.number)
        open->track->window->bounds.has_wrong_low = TRUE;
}

static void settle_sample(Analysis *analysis, const AwaitedSample *sample, gboolean is_sized)
{
    Epoch *epoch = &analysis->epoch;
    Track *track = sample->track;
    Row *row = track_row(analysis, track, sample->label);
    guint64 high_bytes =
        sample->high_bytes + bytes_on(epoch, sample->lanes) + slack_for(epoch, sample->lanes);
    row->range.low_bytes = add_totals(row->range.low_bytes, sample->low_bytes);
    row->range.high_bytes = add_totals(row->range.high_bytes, high_bytes);
    if (!is_sized) {
        leave_unsized(epoch, &row->range, 1);
    } else if (bounds_are_tight(sample->low_bytes, high_bytes)) {
        guint64 estimate = (sample->low_bytes + high_bytes) / 2;
        moments_add(row_moments(row, &analysis->pool, METRIC_ALLOC_ESTIMATE), estimate);
        distribution_add(window_distribution(track->window, &analysis->pool, METRIC_ALLOC_ESTIMATE),
                         &analysis->pool, estimate);
    }
    label_unref(sample->label, &analysis->pool);
    track->awaited_samples--;
    track_retire_if_done(analysis, track);
}

static void settle_samples(Analysis *analysis, gboolean is_sized)
{
    GArray *samples = analysis->epoch.awaited_samples;
    for (guint i = 0; i < samples->len; i++)
        settle_sample(analysis, &g_array_index(samples, AwaitedSample, i), is_sized);
    g_array_set_size(samples, 0);
}

static void visit_opens(Analysis *analysis, Thread *thread, guint64 owned_lanes)
{
    Epoch *epoch = &analysis->epoch;
    guint visited = 0;
    for (Link *link = thread->newest_open; link; link = link->older) {
        Open *open = LINKED(link, Open, in_thread);
        gboolean is_new = open->epoch == epoch->number;
        if (!is_new && visited++ == MAX_VISITED_OPENS) {
            thread->unvisited_ordinal = MAX(thread->unvisited_ordinal, open->ordinal);
            return;
        }
        JointBounds *joint = touch_window(analysis, open->track, thread->lanes);
        if (is_new) {
            open->low_bytes = thread->low_bytes + (gint64)slack_for(epoch, owned_lanes);
            open->high_bytes -= slack_for(epoch, thread->lanes);
        } else if (joint->last_covering != thread) {
            joint->last_covering = thread;
            joint->covered_lanes |= thread->lanes;
            joint->covering_runners += thread->lane_count;
        }
    }
}

static void set_thread_range(Thread *thread)
{
    thread->row.range.low_bytes = (guint64)MAX(thread->low_bytes, 0);
    thread->row.range.high_bytes = thread->high_bytes;
}

static void settle_thread(Analysis *analysis, Thread *thread, guint64 unshared_lanes)
{
    Epoch *epoch = &analysis->epoch;
    guint64 owned_lanes = thread->lanes & unshared_lanes;
    thread->high_bytes +=
        bytes_on(epoch, thread->lanes) + extend_stretch(epoch, &thread->touched, thread->lanes);
    if (owned_lanes)
        thread->low_bytes += (gint64)(bytes_on(epoch, owned_lanes) -
                                      extend_stretch(epoch, &thread->owned, owned_lanes));
    visit_opens(analysis, thread, owned_lanes);
    thread->lanes = thread->lane_count = 0;
}

static void settle_window(const Epoch *epoch, JointBounds *joint, guint64 unshared_lanes)
{
    guint64 touched_bytes = bytes_on(epoch, joint->touched_lanes) +
                            extend_stretch(epoch, &joint->touched, joint->touched_lanes);
    joint->high_bytes = add_totals(joint->high_bytes, touched_bytes * joint->depth);
    if (!joint->covered_lanes)
        return;

    guint64 runners = 0;
    FOR_EACH_LANE (lane, joint->covered_lanes)
        runners += epoch->runner_counts[lane];
    guint64 lanes = joint->covered_lanes;
    if (runners != joint->covering_runners)
        lanes &= unshared_lanes;
    joint->low_bytes +=
        (gint64)(bytes_on(epoch, lanes) - extend_stretch(epoch, &joint->covered, lanes));
    joint->covered_lanes = joint->covering_runners = 0;
    joint->last_covering = NULL;
}

static void end_epoch(Analysis *analysis)
{
    Epoch *epoch = &analysis->epoch;
    guint64 unshared_lanes = 0;
    epoch->slack_bytes = PINNED_BLOCK_BYTES * ((analysis->stream_limit - 1ULL) / LANE_COUNT + 1);
    FOR_EACH_LANE (lane, epoch->lanes) {
        unshared_lanes |= (guint64)(epoch->runner_counts[lane] == 1) << lane;
        epoch->largest_interval_bytes =
            MAX(epoch->largest_interval_bytes, epoch->bytes[lane] + epoch->slack_bytes);
    }

    for (guint32 i = 0; i < epoch->runner_count; i++) {
        Thread *thread = epoch->runners[i];
        settle_thread(analysis, thread, unshared_lanes);
        if (thread->state == THREAD_FINISHED) {
            set_thread_range(thread);
            thread_retire(analysis, thread);
        }
    }
    for (guint32 i = 0; i < epoch->window_count; i++)
        settle_window(epoch, &epoch->windows[i]->bounds, unshared_lanes);
    settle_samples(analysis, TRUE);

    FOR_EACH_LANE (lane, epoch->lanes)
        epoch->bytes[lane] = epoch->runner_counts[lane] = 0;
    epoch->lanes = epoch->runner_count = epoch->window_count = 0;
    epoch->number++;
}

/* The epoch ends once each capability that ran a thread has given its total. */
void bounds_read(Analysis *analysis, const Event *heap_allocated)
{
    Epoch *epoch = &analysis->epoch;
    Capability *capability = &analysis->capabilities[heap_allocated->stream];
    Report *report = analysis->report;
    guint64 bytes = heap_allocated->value - capability->allocated_bytes;
    if (bytes > MAX_INTERVAL_BYTES)
        return;
    capability->allocated_bytes = heap_allocated->value;
    report->allocated_bytes = add_totals(report->allocated_bytes, bytes);
    report->has_allocated = TRUE;
    if (!capability->interval)
        return;

    epoch->bytes[heap_allocated->stream % LANE_COUNT] += bytes;
    if (capability->running && epoch->unread_capabilities > 1)
        return;
    capability->interval = 0;
    if (--epoch->unread_capabilities > 0)
        return;
    end_epoch(analysis);
    if (capability->running)
        bounds_touch(analysis, capability->running, heap_allocated->stream);
}

gboolean bounds_release_thread(Analysis *analysis, Thread *thread)
{
    Epoch *epoch = &analysis->epoch;
    /* Among very many threads, only those wait whose range could be tight. */
    if (thread->lanes && (thread->low_bytes > 0 || analysis->finish_count <= FEW_THREADS))
        return FALSE;
    set_thread_range(thread);
    if (thread->lanes) {
        leave_unsized(epoch, &thread->row.range, thread->lane_count);
        Thread *moved = epoch->runners[--epoch->runner_count];
        epoch->runners[moved->runner_index = thread->runner_index] = moved;
    }
    return TRUE;
}

void bounds_finish(Analysis *analysis)
{
    Epoch *epoch = &analysis->epoch;
    for (guint32 i = 0; i < epoch->runner_count; i++) {
        set_thread_range(epoch->runners[i]);
        leave_unsized(epoch, &epoch->runners[i]->row.range, 1);
        thread_retire(analysis, epoch->runners[i]);
    }
    epoch->runner_count = 0;
    settle_samples(analysis, FALSE);
}

void bounds_describe(const Analysis *analysis, const AllocRange *range, const JointBounds *joint,
                     Figure *figure)
{
    const Epoch *epoch = &analysis->epoch;
    Wide high_bytes =
        range->high_bytes + (Wide)range->unsized_intervals * epoch->largest_interval_bytes;
    figure->low = range->low_bytes & OVERFLOWED ? 0 : range->low_bytes;
    if (joint && !joint->has_wrong_high)
        high_bytes = MIN(high_bytes, joint->high_bytes);
    if (joint && !joint->has_wrong_low && joint->low_bytes > (gint64)figure->low)
        figure->low = (guint64)joint->low_bytes;
    gboolean is_bounded = range->last_unsized_epoch < epoch->number && high_bytes < OVERFLOWED;
    figure->high = is_bounded ? (guint64)high_bytes : UNBOUNDED;
}
