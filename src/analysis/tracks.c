#include "tracks.h"

#define FEW_TRACKS 4

static Track *add_track(Analysis *analysis, Thread *thread, Window *window)
{
    Track *track = POOL_NEW0(&analysis->pool, Track);
    track->thread = thread;
    track->window = window;
    track->next = thread->tracks;
    track->row.tid = thread->tid;
    track->row.thread_count = thread->row.thread_count;
    thread->tracks = track;
    if (G_UNLIKELY(++thread->track_count > FEW_TRACKS))
        for (Track *each = track; thread->tracks_by_window.count < thread->track_count;
             each = each->next)
            idmap_set(&thread->tracks_by_window, &analysis->pool, each->window->id, each);
    return track;
}

Track *track_find(Analysis *analysis, Thread *thread, Window *window)
{
    Track *track = thread->tracks;
    if (thread->track_count > FEW_TRACKS)
        track = idmap_get(&thread->tracks_by_window, window->id);
    else
        while (track && track->window != window)
            track = track->next;
    return window->last_track = track ? track : add_track(analysis, thread, window);
}

static void hand_over_row(Analysis *analysis, Track *track)
{
    moments_merge(&track->row.times[METRIC_WALL], &track->unbroken);
    moments_merge(&track->row.times[METRIC_CPU], &track->unbroken);
    if (track->row.count || track->row.range.high_bytes)
        row_set_offer(&track->window->rows, &track->row, &analysis->row_policy);
    else
        row_release(&track->row, &analysis->pool);
}

void track_switch_label(Analysis *analysis, Track *track, Label *label)
{
    Row fresh = {
        .label = label_ref(label), .tid = track->row.tid, .thread_count = track->row.thread_count};
    hand_over_row(analysis, track);
    track->row = fresh;
    track->unbroken = (Moments){0};
}

void track_retire_if_done(Analysis *analysis, Track *track)
{
    if (track->thread || track->open_count || track->awaited_samples)
        return;
    if (track->window->last_track == track)
        track->window->last_track = NULL;
    hand_over_row(analysis, track);
    POOL_FREE(&analysis->pool, track);
}

void tracks_detach(Analysis *analysis, Thread *thread)
{
    for (Track *track = thread->tracks, *next; track; track = next) {
        next = track->next;
        if (!analysis->row_policy.by_label)
            track->row.label = label_ref(thread->row.label);
        else if (track->open_count)
            track_row(analysis, track, thread->row.label);
        track->thread = NULL;
        track_retire_if_done(analysis, track);
    }
    if (G_UNLIKELY(thread->track_count > FEW_TRACKS))
        idmap_clear(&thread->tracks_by_window, &analysis->pool);
    thread->tracks = NULL;
    thread->track_count = 0;
}
