#include "concurrent.h"

#include "evstats/error.h"

/* Each pair is a sample to come, so this bounds the time that the open windows will take. */
#define MAX_PAIRS 200000000
#define MAX_READINGS_AND_ROWS 20000000
/* So many finished threads may wait for open STARTs before they are set aside. */
#define MIN_LINGERING 4096

/* A thread's clocks, for the STARTs after its previous reading and up to `ordinal`. */
typedef struct {
    guint64 ordinal;
    guint64 cpu_ns;
    guint64 alloc_bytes;
    guint32 start_count; /* of those that are still open */
    gboolean is_amid_slice;
} Reading;

/* A thread as other threads' windows see it. It outlives the thread while it has readings. */
typedef struct Bystander {
    Link in_read;
    guint64 read_ordinal; /* of the last reading that it took */
    Reading *readings;    /* by rising ordinal; the last is always in use */
    guint32 count, capacity;
    LiveRow *last_row; /* most samples in a row are of one window */
    guint64 run_ns;    /* in finished slices, as is `used` */
    guint64 running_since_ns;
    guint8 is_running;
    guint8 is_finished;
    guint64 used[COUNTER_NAMED];
    guint64 seen_ordinal; /* STARTs up to this one need no further reading */
    IdMap rows;           /* by their table */
    const ThreadTag *tag;
    ThreadTag last_tag;
    Link in_state; /* among the running, or the lingering */
} Bystander;

void concurrent_add_thread(Concurrent *all, ThreadConcurrent *thread, const ThreadTag *tag)
{
    thread->bystander = POOL_NEW0(all->policy->pool, Bystander);
    thread->bystander->tag = tag;
}

static void for_each_row(const Concurrent *all, const Bystander *bystander,
                         void (*visit)(LiveRow *, const RowPolicy *))
{
    for (guint32 place = 0; place < bystander->rows.capacity; place++)
        if (bystander->rows.slots[place].value)
            visit(bystander->rows.slots[place].value, all->policy);
}

G_GNUC_NO_INLINE static void retire(Concurrent *all, Bystander *bystander)
{
    Pool *pool = all->policy->pool;
    if (bystander->read_ordinal)
        chain_remove(&all->read, &bystander->in_read);
    chain_remove(&all->lingering, &bystander->in_state);
    all->lingering_count--;
    all->kept_count -= bystander->rows.count;
    for_each_row(all, bystander, live_row_unref);
    idmap_clear(&bystander->rows, pool);
    label_unref(bystander->last_tag.label, pool);
    pool_give(pool, bystander->readings, bystander->capacity * sizeof(Reading));
    POOL_FREE(pool, bystander);
}

static inline guint64 run_clock_ns(const Bystander *bystander, guint64 now_ns)
{
    return bystander->run_ns + (bystander->is_running ? now_ns - bystander->running_since_ns : 0);
}

/* Timestamps can cut a slice at the window's ends; counters cannot. A log that has nothing else
 * leaves such a slice out, as hperf does. */
static inline guint64 cpu_clock_ns(const Concurrent *all, const Bystander *bystander,
                                   guint64 now_ns)
{
    return all->traits->has_times ? run_clock_ns(bystander, now_ns) : bystander->used[COUNTER_CPU];
}

static inline void add_sample(const Concurrent *all, const Bystander *bystander,
                              const Reading *reading, guint64 now_ns, Row *row)
{
    row_count_sample(row);
    row_add(row, all->policy->pool, METRIC_CPU,
            cpu_clock_ns(all, bystander, now_ns) - reading->cpu_ns);
    if (G_LIKELY(!all->traits->has_true_cpu))
        return;
    if (all->traits->has_times && (reading->is_amid_slice || bystander->is_running))
        row_mark_unknown(row, METRIC_ALLOC);
    row_add(row, all->policy->pool, METRIC_ALLOC,
            (bystander->used[COUNTER_ALLOC] - reading->alloc_bytes) & ~OVERFLOWED);
}

/* The first that was taken after the START. */
static inline Reading *reading_for(const Bystander *bystander, const StartConcurrent *start)
{
    Reading *first = bystander->readings;
    for (guint32 count = bystander->count; count > 1; count -= count / 2)
        first += first[count / 2 - 1].ordinal < start->ordinal ? count / 2 : 0;
    return first;
}

/* A START needs the reading no more. This may be the end of the bystander. */
static inline void give_up(Concurrent *all, Bystander *bystander, Reading *reading)
{
    all->pair_count--;
    if (--reading->start_count)
        return;
    all->kept_count--;
    while (bystander->count && !bystander->readings[bystander->count - 1].start_count)
        bystander->count--;
    if (!bystander->count && bystander->is_finished)
        retire(all, bystander);
}

/* NULL unless the link is that of a START before the bystander's last reading. */
static StartConcurrent *start_before(const Link *link, const Bystander *bystander)
{
    StartConcurrent *start = LINKED(link, StartConcurrent, link);
    return start && start->ordinal <= bystander->read_ordinal ? start : NULL;
}

/* A finished thread's row is complete once no other START of that window can add to it. */
static void try_to_set_aside(Concurrent *all, Bystander *bystander)
{
    StartConcurrent *start, *last = NULL;
    for (Link *link = all->starts.oldest; (start = start_before(link, bystander));
         link = chain_newer(all->starts.newest, link)) {
        if (start->window->open_count > 1 ||
            idmap_get(&bystander->rows, (guintptr)start->window->rows))
            return;
        last = start;
    }
    for (start = last; start; start = LINKED(start->link.older, StartConcurrent, link)) {
        if (!start->set_aside)
            start->set_aside = POOL_NEW0(all->policy->pool, RowSet);
        Reading *reading = reading_for(bystander, start);
        Row row = {0};
        row_init(&row, bystander->tag);
        row_set_label(&row, all->policy->pool, bystander->tag->label);
        add_sample(all, bystander, reading, 0, &row);
        row_set_offer(start->set_aside, &row, all->policy);
        give_up(all, bystander, reading);
    }
}

G_GNUC_NO_INLINE static void set_lingering_aside(Concurrent *all)
{
    for (Link *link = all->lingering, *older; link; link = older) {
        older = link->older;
        try_to_set_aside(all, LINKED(link, Bystander, in_state));
    }
    all->next_sweep = 2 * all->lingering_count;
}

void concurrent_finish_thread(Concurrent *all, ThreadConcurrent *thread)
{
    Bystander *bystander = thread->bystander;
    concurrent_interrupt(all, thread);
    for_each_row(all, bystander, live_row_settle);
    bystander->last_tag = *bystander->tag;
    bystander->tag = &bystander->last_tag;
    label_ref(bystander->last_tag.label);
    bystander->is_finished = TRUE;
    chain_push(&all->lingering, &bystander->in_state);
    all->lingering_count++;
    if (!bystander->count)
        retire(all, bystander);
    else if (all->lingering_count >= all->next_sweep + MIN_LINGERING)
        set_lingering_aside(all);
}

G_GNUC_NO_INLINE static void refuse(const Concurrent *all, int limit, const char *what)
{
    if (!*all->policy->error)
        (void)FAIL(all->policy->error, LIMIT,
                   "it is past --concurrent's limit of %d %s; --window can choose fewer windows",
                   limit, what);
}

static inline void count_kept(Concurrent *all)
{
    if (G_UNLIKELY(++all->kept_count > MAX_READINGS_AND_ROWS))
        refuse(all, MAX_READINGS_AND_ROWS, "rows and clock readings of other threads");
}

G_GNUC_NO_INLINE static void make_room(Pool *pool, Bystander *bystander)
{
    guint32 count = 0;
    for (guint32 i = 0; i < bystander->count; i++)
        if (bystander->readings[i].start_count)
            bystander->readings[count++] = bystander->readings[i];
    bystander->count = count;
    if (4 * count < 3 * bystander->capacity)
        return;
    guint32 capacity = bystander->capacity + bystander->capacity / 2 + 2;
    bystander->readings =
        pool_grow(pool, bystander->readings, bystander->capacity * sizeof(Reading),
                  capacity * sizeof(Reading));
    bystander->capacity = capacity;
}

static inline void take_reading(Concurrent *all, Bystander *bystander, guint64 now_ns)
{
    guint32 start_count = 0;
    for (Link *link = all->starts.newest; link; link = link->older) {
        const StartConcurrent *start = LINKED(link, StartConcurrent, link);
        if (start->ordinal <= bystander->seen_ordinal)
            break;
        start_count += start->owner != bystander;
    }
    bystander->seen_ordinal = all->pairing->start_count;
    if (!start_count)
        return;
    if (bystander->count == bystander->capacity)
        make_room(all->policy->pool, bystander);
    bystander->readings[bystander->count++] =
        (Reading){bystander->seen_ordinal, cpu_clock_ns(all, bystander, now_ns),
                  bystander->used[COUNTER_ALLOC], start_count, bystander->is_running};
    if (bystander->read_ordinal)
        chain_remove(&all->read, &bystander->in_read);
    chain_push(&all->read, &bystander->in_read);
    bystander->read_ordinal = bystander->seen_ordinal;
    count_kept(all);
    all->pair_count += start_count;
    if (G_UNLIKELY(all->pair_count > MAX_PAIRS))
        refuse(all, MAX_PAIRS, "pairs of an open window and a thread");
}

G_GNUC_NO_INLINE void concurrent_run(Concurrent *all, ThreadConcurrent *thread, guint64 now_ns)
{
    Bystander *bystander = thread->bystander;
    take_reading(all, bystander, now_ns);
    bystander->is_running = TRUE;
    bystander->running_since_ns = now_ns;
    chain_push(&all->running, &bystander->in_state);
}

void concurrent_interrupt(Concurrent *all, ThreadConcurrent *thread)
{
    if (thread->bystander->is_running)
        chain_remove(&all->running, &thread->bystander->in_state);
    thread->bystander->is_running = FALSE;
}

G_GNUC_NO_INLINE void concurrent_stop(Concurrent *all, ThreadConcurrent *thread, guint64 now_ns)
{
    thread->bystander->run_ns = run_clock_ns(thread->bystander, now_ns);
    concurrent_interrupt(all, thread);
    if (!all->traits->has_times)
        take_reading(all, thread->bystander, 0);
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
        take_reading(all, bystander, 0); /* the slice was a foreign call */
}

G_GNUC_NO_INLINE void concurrent_open(Concurrent *all, const ThreadConcurrent *thread,
                                      WindowConcurrent *window, StartConcurrent *part,
                                      const OpenStart *start)
{
    if (!window->rows)
        window->rows = pool_keep(all->policy->pool, sizeof(RowTable));
    window->open_count++;
    *part =
        (StartConcurrent){.ordinal = start->ordinal, .owner = thread->bystander, .window = window};
    queue_push(&all->starts, &part->link);
    for (Link *link = all->traits->has_times ? all->running : NULL; link; link = link->older)
        take_reading(all, LINKED(link, Bystander, in_state), start->start_ns);
}

static inline Row *row_of(Concurrent *all, Bystander *bystander, RowTable *table)
{
    if (bystander->last_row && bystander->last_row->table == table)
        return &bystander->last_row->row;
    LiveRow *row = idmap_get(&bystander->rows, (guintptr)table);
    if (G_UNLIKELY(!row)) {
        row = row_table_open(table, all->policy, bystander->tag);
        if (bystander->is_finished)
            live_row_settle(row, all->policy);
        idmap_set(&bystander->rows, all->policy->pool, (guintptr)table, row);
        count_kept(all);
    }
    bystander->last_row = row;
    return &row->row;
}

/* With a table, each thread that ran since the START gets a sample there. */
static inline void end_start(Concurrent *all, StartConcurrent *start, RowTable *table,
                             guint64 now_ns)
{
    for (Link *link = all->read; link;) {
        Bystander *bystander = LINKED(link, Bystander, in_read);
        if (bystander->read_ordinal < start->ordinal)
            break;
        link = link->older;
        if (bystander == start->owner)
            continue;
        Reading *reading = reading_for(bystander, start);
        if (table)
            add_sample(all, bystander, reading, now_ns, row_of(all, bystander, table));
        give_up(all, bystander, reading);
    }
    if (start->set_aside && table)
        row_table_take(table, start->set_aside, all->policy);
    else if (start->set_aside)
        row_set_drain(start->set_aside, NULL, all->policy);
    POOL_FREE(all->policy->pool, start->set_aside);
    queue_remove(&all->starts, &start->link);
    start->window->open_count--;
    start->owner = NULL;
}

G_GNUC_NO_INLINE void concurrent_close(Concurrent *all, StartConcurrent *start, guint64 now_ns)
{
    end_start(all, start, start->window->rows, now_ns);
}

void concurrent_release(Concurrent *all, StartConcurrent *start)
{
    if (start->owner)
        end_start(all, start, NULL, 0);
}

void concurrent_restart_window(const Concurrent *all, WindowConcurrent *window)
{
    if (window->rows)
        row_table_restart(window->rows, all->policy);
}
