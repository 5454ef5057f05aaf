#include "ranges.h"

/* Small pinned objects count only when their block fills, which may be in a later interval. */
#define PINNED_BLOCK_BYTES 4096
/* An epoch's end visits this many older open STARTs per thread; windows of the rest do without
 * their joint range. */
#define MAX_VISITED_STARTS 64
#define FEW_THREADS 1000
#define TAINT (G_GUINT64_CONSTANT(1) << 32)

/* A sample whose range may turn out tight, once the epoch in which it ended has a size. */
typedef struct AwaitedSample {
    WindowTotals *totals;
    LiveRow *row;
    guint64 low_bytes, high_bytes;
    CapabilitySet ran_on;
} AwaitedSample;

#define FOR_EACH_BIT(bit, set) \
    for (guint64 rest = (set), bit; rest && ((bit) = (guint64)__builtin_ctzll(rest), TRUE); \
         rest &= rest - 1)

static inline Pool *pool_of(const Ranges *ranges)
{
    return ranges->window_policy->pool;
}

void ranges_init(Ranges *ranges, const RowPolicy *window_policy, const RowPolicy *thread_policy,
                 const Threads *threads, RangeParts (*parts_of)(OpenStart *start))
{
    ranges->window_policy = window_policy;
    ranges->thread_policy = thread_policy;
    ranges->threads = threads;
    ranges->parts_of = parts_of;
    ranges->epoch = 1;
}

void ranges_add_thread(ThreadRange *range, LiveRow *row, const ThreadStarts *starts)
{
    range->interval = G_MAXUINT64;
    range->row = row;
    range->starts = starts;
}

void ranges_taint(Ranges *ranges, guint stream)
{
    ranges->touched |= (CapabilitySet)1 << stream % CAPABILITY_BITS;
    ranges->runner_counts[stream % CAPABILITY_BITS] |= TAINT;
}

void ranges_enter_interval(Ranges *ranges, ThreadRange *range, const Thread *thread)
{
    guint stream = thread->home;
    CapabilitySet capability = (CapabilitySet)1 << stream % CAPABILITY_BITS;
    if (!ranges->intervals[stream]) {
        ranges->unread_capabilities++;
        ranges->intervals[stream] = ++ranges->interval_count;
    }
    range->interval = ranges->intervals[stream];
    if (range->ran_on & capability)
        return;

    if (!range->ran_on) {
        POOL_MAKE_ROOM(pool_of(ranges), ranges->runners, ranges->runner_count,
                       ranges->runner_capacity);
        range->runner_index = ranges->runner_count;
        ranges->runners[ranges->runner_count++] = range;
    }
    range->ran_on |= capability;
    range->ran_on_count++;
    alloc_range_add_unsized(&range->row->row.range, 1, ranges->epoch);
    ranges->touched |= capability;
    ranges->runner_counts[stream % CAPABILITY_BITS]++;
    /* In a log joined in mid-run, the first totals include all that came before. */
    if (ranges->epoch == 1 && !thread->is_seen_whole)
        ranges_taint(ranges, stream);
}

void ranges_finish_thread(Ranges *ranges, ThreadRange *range)
{
    ranges->finished_threads++;
    if (!range->ran_on)
        return;
    /* Among very many threads, only those wait for the epoch's end whose range could be tight. */
    if (range->low_bytes > 0 || ranges->finished_threads <= FEW_THREADS) {
        ThreadRange *copy = pool_take(pool_of(ranges), sizeof(ThreadRange));
        *copy = *range;
        copy->starts = NULL;
        copy->row = live_row_move(copy->row, ranges->thread_policy);
        ranges->runners[range->runner_index] = copy;
    } else {
        ThreadRange *moved = ranges->runners[--ranges->runner_count];
        ranges->runners[moved->runner_index = range->runner_index] = moved;
    }
}

static inline guint64 bytes_on(const Ranges *ranges, CapabilitySet capabilities)
{
    guint64 bytes = 0;
    FOR_EACH_BIT (bit, capabilities)
        bytes += ranges->bytes[bit];
    return bytes;
}

static inline guint64 slack_for(const Ranges *ranges, CapabilitySet capabilities)
{
    guint64 bytes = 0;
    for (; capabilities; capabilities &= capabilities - 1)
        bytes += ranges->slack_bytes;
    return bytes;
}

/* Slack is due once for each run of consecutive intervals on a capability. */
static inline guint64 extend_stretch(const Ranges *ranges, Stretch *stretch,
                                     CapabilitySet capabilities)
{
    CapabilitySet continued = stretch->epoch + 1 == ranges->epoch ? stretch->capabilities : 0;
    *stretch = (Stretch){capabilities, ranges->epoch};
    return slack_for(ranges, capabilities & ~continued);
}

static inline void touch_window(Ranges *ranges, WindowRange *window, const OpenStart *start,
                                const ThreadRange *thread)
{
    if (window->epoch != ranges->epoch) {
        POOL_MAKE_ROOM(pool_of(ranges), ranges->windows, ranges->window_count,
                       ranges->window_capacity);
        ranges->windows[ranges->window_count++] = window;
        window->epoch = ranges->epoch;
        window->depth = 1;
        window->touched_now = 0;
    }
    window->touched_now |= thread->ran_on;
    if (G_UNLIKELY(start->own->open_count > 1))
        window->depth = MAX(window->depth, start->own->open_count);
}

G_GNUC_NO_INLINE static gint64 close_long_sample(Ranges *ranges, const ThreadRange *thread,
                                                 const OpenStart *start, RangeParts parts,
                                                 WindowTotals *totals, LiveRow *row)
{
    gint64 low_bytes = thread->low_bytes - parts.start->low_bytes;
    guint64 high_bytes = thread->high_bytes - parts.start->high_bytes;
    AllocRange *range = &row->row.range;
    touch_window(ranges, parts.window, start, thread);
    parts.window->uncounted_starts--;
    parts.window->has_wrong_high |= start->ordinal <= thread->unvisited_ordinal;
    if (low_bytes <= 0) {
        alloc_range_add(range, 0, high_bytes);
        alloc_range_add_unsized(range, thread->ran_on_count, ranges->epoch);
        return low_bytes;
    }
    alloc_range_add(range, (guint64)low_bytes, 0);
    alloc_range_await(range, 1);
    POOL_MAKE_ROOM(pool_of(ranges), ranges->awaited, ranges->awaited_count,
                   ranges->awaited_capacity);
    ranges->awaited[ranges->awaited_count++] =
        (AwaitedSample){totals, live_row_ref(row), (guint64)low_bytes, high_bytes, thread->ran_on};
    return low_bytes;
}

gint64 ranges_close(Ranges *ranges, const ThreadRange *thread, const OpenStart *start,
                    RangeParts parts, WindowTotals *totals, LiveRow *row)
{
    if (G_UNLIKELY(parts.start->epoch != ranges->epoch))
        return close_long_sample(ranges, thread, start, parts, totals, row);
    ranges_close_short(ranges, thread, start, parts.window, row);
    return 0;
}

void ranges_close_short(Ranges *ranges, const ThreadRange *thread, const OpenStart *start,
                        WindowRange *window, LiveRow *row)
{
    touch_window(ranges, window, start, thread);
    alloc_range_add_unsized(&row->row.range, thread->ran_on_count, ranges->epoch);
}

static void settle_sample(Ranges *ranges, const AwaitedSample *sample)
{
    Row *row = &sample->row->row;
    guint64 high_bytes =
        sample->high_bytes + bytes_on(ranges, sample->ran_on) + slack_for(ranges, sample->ran_on);
    alloc_range_add(&row->range, 0, high_bytes);
    alloc_range_await(&row->range, -1);
    if (range_is_tight(sample->low_bytes, high_bytes))
        totals_add_value(sample->totals, row, pool_of(ranges), TALLY_ALLOC_ESTIMATE,
                         (sample->low_bytes + high_bytes) / 2);
    live_row_unref(sample->row, ranges->window_policy);
}

static void visit_starts(Ranges *ranges, ThreadRange *thread, CapabilitySet owned,
                         guint64 earlier_high_bytes)
{
    guint visited = 0;
    for (OpenStart *start = newest_start(thread->starts); start; start = older_start(start)) {
        RangeParts parts = ranges->parts_of(start);
        WindowRange *window = parts.window;
        gboolean is_new = parts.start->epoch == ranges->epoch;
        if (!is_new && visited++ == MAX_VISITED_STARTS) {
            thread->unvisited_ordinal = MAX(thread->unvisited_ordinal, start->ordinal);
            return;
        }
        touch_window(ranges, window, start, thread);
        if (is_new) {
            parts.start->low_bytes = thread->low_bytes + (gint64)slack_for(ranges, owned);
            parts.start->high_bytes = earlier_high_bytes - slack_for(ranges, thread->ran_on);
            window->uncounted_starts++;
        } else if (window->last_covering != thread) {
            window->last_covering = thread;
            window->covered_now |= thread->ran_on;
            window->covering_runners += thread->ran_on_count;
        }
    }
}

static void settle_thread(Ranges *ranges, ThreadRange *thread, CapabilitySet unshared)
{
    CapabilitySet owned = thread->ran_on & unshared;
    guint64 earlier_high_bytes = thread->high_bytes;
    thread->high_bytes +=
        bytes_on(ranges, thread->ran_on) + extend_stretch(ranges, &thread->touched, thread->ran_on);
    if (owned)
        thread->low_bytes +=
            (gint64)(bytes_on(ranges, owned) - extend_stretch(ranges, &thread->owned, owned));
    alloc_range_set(&thread->row->row.range, (guint64)MAX(thread->low_bytes, 0),
                    thread->high_bytes);
    if (thread->starts) {
        visit_starts(ranges, thread, owned, earlier_high_bytes);
        thread->ran_on = thread->ran_on_count = 0;
    } else {
        live_row_unref(thread->row, ranges->thread_policy);
        POOL_FREE(pool_of(ranges), thread);
    }
}

static void settle_window(const Ranges *ranges, WindowRange *window, CapabilitySet unshared,
                          guint64 all_bytes)
{
    gboolean is_everywhere = window->touched_now == ranges->touched;
    guint64 touched_bytes = (is_everywhere ? all_bytes : bytes_on(ranges, window->touched_now)) +
                            extend_stretch(ranges, &window->touched, window->touched_now);
    window->high_bytes = add_totals(window->high_bytes, touched_bytes * window->depth);
    if (!window->covered_now)
        return;

    guint64 runners = 0;
    FOR_EACH_BIT (bit, window->covered_now)
        runners += ranges->runner_counts[bit];
    CapabilitySet covered = window->covered_now;
    if (runners != window->covering_runners)
        covered &= unshared;
    window->low_bytes +=
        (gint64)(bytes_on(ranges, covered) - extend_stretch(ranges, &window->covered, covered));
    window->covered_now = window->covering_runners = 0;
    window->last_covering = NULL;
}

static void end_epoch(Ranges *ranges)
{
    CapabilitySet unshared = 0;
    ranges->slack_bytes =
        PINNED_BLOCK_BYTES * ((ranges->threads->stream_limit - 1ULL) / CAPABILITY_BITS + 1);
    FOR_EACH_BIT (bit, ranges->touched) {
        unshared |= (CapabilitySet)(ranges->runner_counts[bit] == 1) << bit;
        ranges->largest_interval_bytes =
            MAX(ranges->largest_interval_bytes, ranges->bytes[bit] + ranges->slack_bytes);
    }

    for (guint32 i = 0; i < ranges->runner_count; i++)
        settle_thread(ranges, ranges->runners[i], unshared);
    guint64 all_bytes = bytes_on(ranges, ranges->touched);
    for (guint32 i = 0; i < ranges->window_count; i++)
        settle_window(ranges, ranges->windows[i], unshared, all_bytes);
    for (guint32 i = 0; i < ranges->awaited_count; i++)
        settle_sample(ranges, &ranges->awaited[i]);

    FOR_EACH_BIT (bit, ranges->touched)
        ranges->bytes[bit] = ranges->runner_counts[bit] = 0;
    ranges->touched = ranges->runner_count = ranges->window_count = ranges->awaited_count = 0;
    ranges->epoch++;
}

/* The epoch ends once each capability that ran a thread has given its total. */
gboolean ranges_read_heap(Ranges *ranges, guint stream, guint64 bytes)
{
    if (!ranges->intervals[stream])
        return FALSE;
    ranges->bytes[stream % CAPABILITY_BITS] += bytes;
    if (ranges->threads->running[stream] && ranges->unread_capabilities > 1)
        return FALSE;
    ranges->intervals[stream] = 0;
    if (--ranges->unread_capabilities > 0)
        return FALSE;
    end_epoch(ranges);
    return TRUE;
}

void ranges_restart(Ranges *ranges)
{
    while (ranges->awaited_count)
        live_row_unref(ranges->awaited[--ranges->awaited_count].row, ranges->window_policy);
}

void ranges_restart_window(WindowRange *window)
{
    window->has_wrong_high = TRUE;
    window->low_bytes = 0;
    window->covered = (Stretch){0};
}
