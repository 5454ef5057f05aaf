#include "concurrent.h"

#include "counters.h"
#include "evstats/error.h"
#include "windows.h"

/* A visit that has seen this many threads sets the finished ones aside. */
#define CROWDED_VISIT 4096

/* A thread as other threads' windows see it. It outlives the thread while a visit refers to it. */
struct Peer {
    guint64 run_ns; /* in finished slices, as is `used` */
    guint64 running_since_ns;
    guint8 is_running;
    guint8 is_finished;
    guint32 references;
    Row *last_row; /* and its window: most visits in a row are of one */
    guint32 last_window_id;
    guint32 tid;
    guint64 used[COUNTER_NAMED];
    guint64 seen_ordinal; /* visits up to this one have a sighting of it */
    IdMap rows;           /* by window id */
    Label *label;
    Link in_running;
};

typedef struct {
    Peer *peer;
    guint64 run_ns;
    guint64 used[COUNTER_NAMED];
    gboolean is_amid_slice;
} Sighting;

struct Visit {
    Link link;
    guint64 ordinal;
    const Peer *owner;
    Window *window;
    Sighting *sightings;
    guint32 count, capacity;
    guint64 others_cpu_ns; /* at its START, plus the slices that reach across that */
    RowSet *set_aside;
};

static Peer *peer_of(Analysis *analysis, Thread *thread)
{
    if (G_UNLIKELY(!thread->peer)) {
        thread->peer = POOL_NEW0(&analysis->pool, Peer);
        thread->peer->tid = thread->tid;
        thread->peer->references = 1;
    }
    return thread->peer;
}

static RowSet *concurrent_rows(Analysis *analysis, Window *window)
{
    if (!window->concurrent_rows)
        window->concurrent_rows = pool_keep(&analysis->pool, sizeof(RowSet));
    return window->concurrent_rows;
}

static void offer_row(Analysis *analysis, const Peer *peer, Row *row, RowSet *set)
{
    row->tid = peer->tid;
    row->label = label_ref(peer->label);
    row->thread_count = 1;
    row_set_offer(set, row, &analysis->row_policy);
}

G_GNUC_NO_INLINE static void retire_peer(Analysis *analysis, Peer *peer)
{
    for (guint32 place = 0; place < peer->rows.capacity; place++) {
        Row *row = peer->rows.slots[place].value;
        if (!row)
            continue;
        Window *window = window_at(analysis, (guint32)peer->rows.slots[place].key);
        offer_row(analysis, peer, row, concurrent_rows(analysis, window));
        POOL_FREE(&analysis->pool, row);
    }
    idmap_clear(&peer->rows, &analysis->pool);
    label_unref(peer->label, &analysis->pool);
    POOL_FREE(&analysis->pool, peer);
}

static inline void peer_unref(Analysis *analysis, Peer *peer)
{
    if (--peer->references == 0)
        retire_peer(analysis, peer);
}

static inline guint64 run_clock_ns(const Peer *peer, guint64 now_ns)
{
    return peer->run_ns + (peer->is_running ? now_ns - peer->running_since_ns : 0);
}

/* Timestamps can cut a slice at the window's ends; counters cannot. Patched logs, which have
 * nothing else, leave such a slice out, as hperf does. */
static inline void add_sample(Analysis *analysis, const Sighting *sighting, guint64 now_ns,
                              Row *row)
{
    const Peer *peer = sighting->peer;
    row->count++;
    moments_add(&row->times[METRIC_CPU], analysis->is_untimed
                                             ? peer->used[COUNTER_CPU] - sighting->used[COUNTER_CPU]
                                             : run_clock_ns(peer, now_ns) - sighting->run_ns);
    if (G_LIKELY(!analysis->has_counted_cpu))
        return;
    if (!analysis->is_untimed && (sighting->is_amid_slice || peer->is_running))
        row->unknown_metrics |= 1U << METRIC_ALLOC;
    moments_add(row_moments(row, &analysis->pool, METRIC_ALLOC),
                (peer->used[COUNTER_ALLOC] - sighting->used[COUNTER_ALLOC]) & ~OVERFLOWED);
}

/* A finished thread's row is complete once no other visit of this window can add to it. */
static void set_finished_aside(Analysis *analysis, Visit *visit)
{
    if (!visit->set_aside)
        visit->set_aside = POOL_NEW0(&analysis->pool, RowSet);
    guint32 kept = 0;
    for (guint32 i = 0; i < visit->count; i++) {
        Peer *peer = visit->sightings[i].peer;
        if (!peer->is_finished || idmap_get(&peer->rows, visit->window->id)) {
            visit->sightings[kept++] = visit->sightings[i];
            continue;
        }
        Row row = {0};
        add_sample(analysis, &visit->sightings[i], 0, &row);
        offer_row(analysis, peer, &row, visit->set_aside);
        peer_unref(analysis, peer);
    }
    analysis->sighting_count -= visit->count - kept;
    visit->count = kept;
}

G_GNUC_NO_INLINE static gboolean make_room(Analysis *analysis, Visit *visit)
{
    if (visit->count >= CROWDED_VISIT && visit->window->open_visits == 1)
        set_finished_aside(analysis, visit);
    if (analysis->sighting_count >= MAX_CONCURRENT_PAIRS) {
        if (!analysis->error)
            (void)FAIL(&analysis->error, LIMIT,
                       "it is past --concurrent's limit of %d pairs of an open window and a "
                       "thread; --window can narrow it",
                       MAX_CONCURRENT_PAIRS);
        return FALSE;
    }
    if (2 * visit->count >= visit->capacity) {
        guint32 capacity = MAX(2 * visit->capacity, 24);
        Sighting *grown = pool_take(&analysis->pool, capacity * sizeof(Sighting));
        if (visit->sightings)
            memcpy(grown, visit->sightings, visit->count * sizeof(Sighting));
        pool_give(&analysis->pool, visit->sightings, visit->capacity * sizeof(Sighting));
        visit->sightings = grown;
        visit->capacity = capacity;
    }
    return TRUE;
}

static inline void sight(Analysis *analysis, Peer *peer, guint64 now_ns)
{
    Sighting sighting = {peer,
                         run_clock_ns(peer, now_ns),
                         {peer->used[COUNTER_CPU], peer->used[COUNTER_ALLOC]},
                         peer->is_running};
    Link *link = analysis->options->wants_concurrent ? analysis->visits : NULL;
    for (; link && ((Visit *)link)->ordinal > peer->seen_ordinal; link = link->older) {
        Visit *visit = (Visit *)link;
        if (visit->owner == peer ||
            (visit->count == visit->capacity && !make_room(analysis, visit)))
            continue;
        visit->sightings[visit->count++] = sighting;
        analysis->sighting_count++;
        peer->references++;
    }
    peer->seen_ordinal = analysis->start_count;
}

void concurrent_run(Analysis *analysis, Thread *thread, guint64 now_ns)
{
    Peer *peer = peer_of(analysis, thread);
    sight(analysis, peer, now_ns);
    peer->is_running = TRUE;
    peer->running_since_ns = now_ns;
    chain_push(&analysis->running_peers, &peer->in_running);
}

void concurrent_note_log_write(Thread *thread, guint64 written_ns)
{
    if (thread->peer)
        thread->peer->running_since_ns += written_ns;
}

void concurrent_interrupt(Analysis *analysis, Thread *thread)
{
    Peer *peer = thread->peer;
    if (peer && peer->is_running) {
        peer->is_running = FALSE;
        chain_remove(&analysis->running_peers, &peer->in_running);
    }
}

void concurrent_stop(Analysis *analysis, Thread *thread, const Event *stop)
{
    Peer *peer = peer_of(analysis, thread);
    peer->run_ns = run_clock_ns(peer, stop->time_ns);
    concurrent_interrupt(analysis, thread);
    if (analysis->is_untimed)
        sight(analysis, peer, 0);
}

void concurrent_end_slice(Analysis *analysis, Thread *thread, Counter counter, guint64 amount)
{
    Peer *peer = peer_of(analysis, thread);
    peer->used[counter] += amount;
    if (!analysis->is_untimed || counter != COUNTER_CPU)
        return;
    analysis->all_slices_cpu_ns += amount;
    for (Link *link = analysis->visits; link && ((Visit *)link)->ordinal > peer->seen_ordinal;
         link = link->older)
        if (((Visit *)link)->owner != peer)
            ((Visit *)link)->others_cpu_ns += amount;
    if (!peer->is_running) /* the slice was a foreign call */
        sight(analysis, peer, 0);
}

static guint64 others_cpu_ns(const Analysis *analysis, const Peer *owner)
{
    return analysis->all_slices_cpu_ns - owner->used[COUNTER_CPU];
}

void concurrent_open(Analysis *analysis, Thread *owner, Open *open)
{
    Visit *visit = open->extra->visit = pool_take(&analysis->pool, sizeof(Visit));
    *visit = (Visit){
        .ordinal = open->ordinal, .owner = peer_of(analysis, owner), .window = open->track->window};
    visit->others_cpu_ns = others_cpu_ns(analysis, visit->owner);
    visit->window->open_visits++;
    chain_push(&analysis->visits, &visit->link);
    for (Link *link = analysis->is_untimed ? NULL : analysis->running_peers; link;
         link = link->older)
        sight(analysis, LINKED(link, Peer, in_running), open->start_ns);
}

static inline Row *row_of(Analysis *analysis, Peer *peer, guint32 window_id)
{
    if (peer->last_row && peer->last_window_id == window_id)
        return peer->last_row;
    Row *row = idmap_get(&peer->rows, window_id);
    if (G_UNLIKELY(!row)) {
        row = POOL_NEW0(&analysis->pool, Row);
        idmap_set(&peer->rows, &analysis->pool, window_id, row);
    }
    peer->last_window_id = window_id;
    return peer->last_row = row;
}

void concurrent_close(Analysis *analysis, const Open *open, guint64 now_ns,
                      Measurement *measurement)
{
    Visit *visit = open->extra->visit;
    for (guint32 i = 0; i < visit->count; i++)
        add_sample(analysis, &visit->sightings[i], now_ns,
                   row_of(analysis, visit->sightings[i].peer, visit->window->id));
    if (visit->set_aside)
        row_set_drain(visit->set_aside, concurrent_rows(analysis, visit->window),
                      &analysis->row_policy);

    if (analysis->is_untimed && is_measured(measurement, METRIC_CPU)) {
        guint64 all_ns = measurement->values[METRIC_CPU] + others_cpu_ns(analysis, visit->owner) -
                         visit->others_cpu_ns;
        measurement->values[METRIC_ALL_THREADS_CPU] = all_ns & ~OVERFLOWED;
        measurement->known |= 1U << METRIC_ALL_THREADS_CPU;
    }
}

void concurrent_release(Analysis *analysis, Open *open)
{
    Visit *visit = g_steal_pointer(&open->extra->visit);
    for (guint32 i = 0; i < visit->count; i++)
        peer_unref(analysis, visit->sightings[i].peer);
    if (visit->set_aside)
        row_set_drain(visit->set_aside, NULL, &analysis->row_policy);
    analysis->sighting_count -= visit->count;
    visit->window->open_visits--;
    chain_remove(&analysis->visits, &visit->link);
    pool_give(&analysis->pool, visit->sightings, visit->capacity * sizeof(Sighting));
    POOL_FREE(&analysis->pool, visit->set_aside);
    POOL_FREE(&analysis->pool, visit);
}

void concurrent_finish(Analysis *analysis, Thread *thread)
{
    Peer *peer = thread->peer;
    if (!peer)
        return;
    peer->label = label_ref(thread->row.label);
    peer->is_finished = TRUE;
    peer_unref(analysis, peer);
}
