/* Meters add up what a Haskell thread uses. They are paused for whatever is not its work. */
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

/* What a Haskell thread has used since its last record. Lives in the StgRun wrapper's frame. */
struct meter {
    bool in_foreign_call;
    bool rewinding;
    bool is_paused;
    struct figure alloc_start_bytes;
    size_t first_hit; /* in own_sampler */

    /* Readings when the meter was last started. Unknown if logging was off. */
    struct instant start;
    bool has_counters_start;
    struct group_reading counters_start;

    /* Sums up to when it was last paused. */
    struct figure cpu_ns;
    bool has_counts;
    uint64_t counts[MAX_COUNTERS];
};

/* The meter of the Haskell thread that this OS thread is running or making a call for. */
static _Thread_local struct meter *current;

/* Counts the logs begun, since each needs the counters' names. */
static atomic_uint log_number = 1;

static void enter_child(void)
{
    log_number++;
    forget_counters();
    forget_cpu_clock();
    forget_timers();
    if (current)
        current->start.cpu_ns.known = false;
}

static void set_up(void)
{
    pthread_atfork(NULL, NULL, enter_child);
    set_up_counters();
    set_up_sampling();
}

static void set_up_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}

/* The clock is read last here and first in pause_meter(), to leave out reading the counters. */
static void start_meter(struct meter *meter)
{
    meter->is_paused = false;
    if (!logging())
        return;
    int saved_errno = errno;
    set_up_once();
    prepare_sampler();
    meter->has_counters_start = read_counters(&meter->counters_start);
    meter->start = begin_span();
    errno = saved_errno;
    resume_sampler(meter->start.cpu_ns);
}

static bool add_counts(struct meter *meter)
{
    const struct group_reading *start = &meter->counters_start;
    struct group_reading now;
    if (!meter->has_counters_start || !read_counters(&now))
        return false;
    for (size_t i = 0; i < chosen_count; i++)
        meter->counts[i] += now.values[i] - start->values[i];
    /* When the kernel shares the hardware between groups, each sees only a part. */
    return now.enabled_ns - start->enabled_ns == now.running_ns - start->running_ns;
}

static void pause_meter(struct meter *meter)
{
    if (meter->is_paused)
        return;
    pause_sampler();
    meter->is_paused = true;
    if (!meter->start.cpu_ns.known) {
        meter->cpu_ns.known = meter->has_counts = false;
        return;
    }
    int saved_errno = errno;
    struct figure used_ns = end_span(meter->start);
    meter->cpu_ns.value += used_ns.value;
    meter->cpu_ns.known &= used_ns.known;
    meter->has_counts &= add_counts(meter);
    meter->start.cpu_ns.known = false;
    errno = saved_errno;
}

static void reset_meter(struct meter *meter, struct figure alloc_counter)
{
    meter->alloc_start_bytes = alloc_counter;
    meter->start.cpu_ns.known = false;
    meter->cpu_ns = (struct figure){true, 0};
    meter->has_counts = true;
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        meter->counts[i] = 0;
}
