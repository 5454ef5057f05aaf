#include "concurrent.h"

/* A START that has seen this many threads sets the finished ones aside. */
#define CROWDED_START 4096

/* A thread as other threads' windows see it. It outlives the thread while a START refers to it. */
typedef struct Bystander {
    guint64 run_ns; /* in finished slices, as is `used` */
    guint64 running_since_ns;
    guint8 is_running;
    guint8 is_finished;
    guint32 references;
    LiveRow *last_row; /* most samples in a row are of one window */
    guint64 used[COUNTER_NAMED];
    guint64 seen_ordinal; /* STARTs up to this one have a reading of it */
    IdMap rows;           /* by their table */
    const ThreadTag *tag;
    ThreadTag last_tag;
    Link in_running;
} Bystander;

typedef struct BystanderReading {
    Bystander *bystander;
    guint64 run_ns;
    guint64 used[COUNTER_NAMED];
    gboolean is_amid_slice;
} BystanderReading;

void concurrent_add_thread(Concurrent *all, ThreadConcurrent *thread, const ThreadTag *tag)
{
    thread->bystander = POOL_NEW0(all->policy->pool, Bystander);
    thread->bystander->tag = tag;
    thread->bystander->references = 1;
}

static void for_each_row(const Concurrent *all, const Bystander *bystander,
                         void (*visit)(LiveRow *, const RowPolicy *))
{
    for (guint32 place = 0; place < bystander->rows.capacity; place++)
        if (bystander->rows.slots[place].value)
            visit(bystander->rows.slots[place].value, all->policy);
}

G_GNUC_NO_INLINE static void retire(const Concurrent *all, Bystander *bystander)
{
    Pool *pool = all->policy->pool;
    for_each_row(all, bystander, live_row_unref);
    idmap_clear(&bystander->rows, pool);
    label_unref(bystander->last_tag.label, pool);
    POOL_FREE(pool, bystander);
}

static inline void bystander_unref(const Concurrent *all, Bystander *bystander)
{
    if (--bystander->references == 0)
        retire(all, bystander);
}

void concurrent_finish_thread(Concurrent *all, ThreadConcurrent *thread)
{
    Bystander *bystander = thread->bystander;
    for_each_row(all, bystander, live_row_settle);
    bystander->last_tag = *bystander->tag;
    bystander->tag = &bystander->last_tag;
    label_ref(bystander->last_tag.label);
    bystander->is_finished = TRUE;
    bystander_unref(all, bystander);
}

static inline guint64 run_clock_ns(const Bystander *bystander, guint64 now_ns)
{
    return bystander->run_ns + (bystander->is_running ? now_ns - bystander->running_since_ns : 0);
}

/* Timestamps can cut a slice at the window's ends; counters cannot. A log that has nothing else
 * leaves such a slice out, as hperf does. */
static inline void add_sample(const Concurrent *all, const BystanderReading *reading,
                              guint64 now_ns, Row *row)
{
    const Bystander *bystander = reading->bystander;
    gboolean has_times = all->traits->has_times;
    row_count_sample(row);
    row_add(row, all->policy->pool, METRIC_CPU,
            has_times ? run_clock_ns(bystander, now_ns) - reading->run_ns
                      : bystander->used[COUNTER_CPU] - reading->used[COUNTER_CPU]);
    if (G_LIKELY(!all->traits->has_true_cpu))
        return;
    if (has_times && (reading->is_amid_slice || bystander->is_running))
        row_mark_unknown(row, METRIC_ALLOC);
    row_add(row, all->policy->pool, METRIC_ALLOC,
            (bystander->used[COUNTER_ALLOC] - reading->used[COUNTER_ALLOC]) & ~OVERFLOWED);
}

/* A finished thread's row is complete once no other START of this window can add to it. */
static void set_finished_aside(Concurrent *all, StartConcurrent *start)
{
    if (!start->set_aside)
        start->set_aside = POOL_NEW0(all->policy->pool, RowSet);
    guint32 kept = 0;
    for (guint32 i = 0; i < start->count; i++) {
        Bystander *bystander = start->readings[i].bystander;
        if (!bystander->is_finished || idmap_get(&bystander->rows, (guintptr)start->window->rows)) {
            start->readings[kept++] = start->readings[i];
            continue;
        }
        Row row = {0};
        row_init(&row, bystander->tag);
        row_set_label(&row, all->policy->pool, bystander->tag->label);
        add_sample(all, &start->readings[i], 0, &row);
        row_set_offer(start->set_aside, &row, all->policy);
        bystander_unref(all, bystander);
    }
    all->reading_count -= start->count - kept;
    start->count = kept;
}

G_GNUC_NO_INLINE static gboolean make_room(Concurrent *all, StartConcurrent *start)
{
    Pool *pool = all->policy->pool;
    if (start->count >= CROWDED_START && start->window->open_count == 1)
        set_finished_aside(all, start);
    all->is_past_limit |= all->reading_count >= MAX_CONCURRENT_PAIRS;
    if (all->is_past_limit)
        return FALSE;
    if (2 * start->count >= start->capacity) {
        guint32 capacity = MAX(2 * start->capacity, 24);
        BystanderReading *grown = pool_take(pool, capacity * sizeof(BystanderReading));
        if (start->readings)
            memcpy(grown, start->readings, start->count * sizeof(BystanderReading));
        pool_give(pool, start->readings, start->capacity * sizeof(BystanderReading));
        start->readings = grown;
        start->capacity = capacity;
    }
    return TRUE;
}

static inline void leave_readings(Concurrent *all, Bystander *bystander, guint64 now_ns)
{
    BystanderReading reading = {bystander,
                                run_clock_ns(bystander, now_ns),
                                {bystander->used[COUNTER_CPU], bystander->used[COUNTER_ALLOC]},
                                bystander->is_running};
    for (Link *link = all->starts; link; link = link->older) {
        StartConcurrent *start = LINKED(link, StartConcurrent, link);
        if (start->ordinal <= bystander->seen_ordinal)
            break;
        if (start->owner == bystander ||
            (start->count == start->capacity && !make_room(all, start)))
            continue;
        start->readings[start->count++] = reading;
        all->reading_count++;
        bystander->references++;
    }
    bystander->seen_ordinal = all->pairing->start_count;
}

void concurrent_run(Concurrent *all, ThreadConcurrent *thread, guint64 now_ns)
{
    Bystander *bystander = thread->bystander;
    leave_readings(all, bystander, now_ns);
    bystander->is_running = TRUE;
    bystander->running_since_ns = now_ns;
    chain_push(&all->running, &bystander->in_running);
}

void concurrent_interrupt(Concurrent *all, ThreadConcurrent *thread)
{
    if (thread->bystander->is_running)
        chain_remove(&all->running, &thread->bystander->in_running);
    thread->bystander->is_running = FALSE;
}

void concurrent_stop(Concurrent *all, ThreadConcurrent *thread, guint64 now_ns)
{
    thread->bystander->run_ns = run_clock_ns(thread->bystander, now_ns);
    concurrent_interrupt(all, thread);
    if (!all->traits->has_times)
        leave_readings(all, thread->bystander, 0);
}

void concurrent_skip_log_write(ThreadConcurrent *thread, guint64 written_ns)
{
    thread->bystander->running_since_ns += written_ns;
}

void concurrent_end_slice(Concurrent *all, ThreadConcurrent *thread, Counter counter,
                          guint64 amount)
{
    Bystander *bystander = thread->bystander;
    if (counter >= COUNTER_NAMED)
        return;
    bystander->used[counter] += amount;
    if (!all->traits->has_times && counter == COUNTER_CPU && !bystander->is_running)
        leave_readings(all, bystander, 0); /* the slice was a foreign call */
}

void concurrent_open(Concurrent *all, const ThreadConcurrent *thread, WindowConcurrent *window,
                     StartConcurrent *part, const OpenStart *start)
{
    if (!window->rows)
        window->rows = pool_keep(all->policy->pool, sizeof(RowTable));
    window->open_count++;
    *part =
        (StartConcurrent){.ordinal = start->ordinal, .owner = thread->bystander, .window = window};
    chain_push(&all->starts, &part->link);
    for (Link *link = all->traits->has_times ? all->running : NULL; link; link = link->older)
        leave_readings(all, LINKED(link, Bystander, in_running), start->start_ns);
}

static inline Row *row_of(const Concurrent *all, Bystander *bystander, RowTable *table)
{
    if (bystander->last_row && bystander->last_row->table == table)
        return &bystander->last_row->row;
    LiveRow *row = idmap_get(&bystander->rows, (guintptr)table);
    if (G_UNLIKELY(!row)) {
        row = row_table_open(table, all->policy, bystander->tag);
        if (bystander->is_finished)
            live_row_settle(row, all->policy);
        idmap_set(&bystander->rows, all->policy->pool, (guintptr)table, row);
    }
    bystander->last_row = row;
    return &row->row;
}

void concurrent_close(Concurrent *all, StartConcurrent *start, guint64 now_ns)
{
    RowTable *table = start->window->rows;
    for (guint32 i = 0; i < start->count; i++)
        add_sample(all, &start->readings[i], now_ns,
                   row_of(all, start->readings[i].bystander, table));
    if (start->set_aside)
        row_table_take(table, start->set_aside, all->policy);
}

void concurrent_release(Concurrent *all, StartConcurrent *start)
{
    Pool *pool = all->policy->pool;
    if (!start->owner)
        return;
    for (guint32 i = 0; i < start->count; i++)
        bystander_unref(all, start->readings[i].bystander);
    if (start->set_aside)
        row_set_drain(start->set_aside, NULL, all->policy);
    all->reading_count -= start->count;
    start->window->open_count--;
    start->owner = NULL;
    chain_remove(&all->starts, &start->link);
    pool_give(pool, start->readings, start->capacity * sizeof(BystanderReading));
    POOL_FREE(pool, start->set_aside);
}

void concurrent_restart_window(const Concurrent *all, WindowConcurrent *window)
{
    if (window->rows)
        row_table_restart(window->rows, all->policy);
}
