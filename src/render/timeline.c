#include "timeline.h"

static void merge_slot(Slot *into, const Slot *from)
{
    if (!from->count)
        return;
    into->min_ns = into->count ? MIN(into->min_ns, from->min_ns) : from->min_ns;
    into->max_ns = MAX(into->max_ns, from->max_ns);
    into->total_ns += from->total_ns;
    into->count += from->count;
}

static void halve(gpointer data, G_GNUC_UNUSED gpointer unused)
{
    Slot *slots = data;
    for (guint i = 1; slots && i < TIMELINE_SLOTS; i++) {
        merge_slot(&slots[i / 2], &slots[i]);
        slots[i] = (Slot){0};
    }
}

static inline void add(Timeline *timeline, Slot *slots, guint64 start_ns, guint64 length_ns)
{
    while (G_UNLIKELY((start_ns - timeline->first_ns) >> timeline->slot_bits >= TIMELINE_SLOTS)) {
        g_ptr_array_foreach(timeline->windows, halve, NULL);
        halve(timeline->pauses, NULL);
        timeline->slot_bits++;
    }
    merge_slot(&slots[(start_ns - timeline->first_ns) >> timeline->slot_bits],
               &(Slot){1, length_ns, length_ns, (double)(gint64)length_ns});
}

void timeline_follow(Timeline *timeline, guint32 window_id)
{
    if (window_id >= timeline->windows->len)
        g_ptr_array_set_size(timeline->windows, (int)window_id + 1);
    timeline->windows->pdata[window_id] = g_new0(Slot, TIMELINE_SLOTS);
}

const Slot *timeline_slots(const Timeline *timeline, guint32 window_id)
{
    return window_id < timeline->windows->len ? timeline->windows->pdata[window_id] : NULL;
}

static void add_sample(gpointer data, const Sample *sample)
{
    Timeline *timeline = data;
    if (!timeline_slots(timeline, sample->window_id)) {
        if (sample->window_id >= timeline->followed_ids)
            return;
        timeline_follow(timeline, sample->window_id);
    }
    if (is_measured(&sample->measurement, METRIC_WALL))
        add(timeline, timeline->windows->pdata[sample->window_id], sample->measurement.start_ns,
            sample->measurement.values[METRIC_WALL]);
}

static void add_pause(gpointer data, guint64 start_ns, guint64 end_ns)
{
    Timeline *timeline = data;
    if (start_ns >= timeline->filters->from_ns && start_ns < timeline->filters->to_ns)
        add(timeline, timeline->pauses, start_ns, end_ns - start_ns);
}

Timeline *timeline_new(const Filters *filters, guint32 followed_ids, Observer *observer)
{
    Timeline *timeline = g_new0(Timeline, 1);
    timeline->first_ns = filters->from_ns;
    timeline->windows = g_ptr_array_new_with_free_func(g_free);
    timeline->followed_ids = followed_ids;
    timeline->filters = filters;
    *observer = (Observer){.data = timeline, .sample = add_sample, .gc_pause = add_pause};
    return timeline;
}

void timeline_free(Timeline *timeline)
{
    g_ptr_array_unref(timeline->windows);
    g_free(timeline);
}
