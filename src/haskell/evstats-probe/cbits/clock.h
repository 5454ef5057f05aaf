/*
 * The OS thread's CPU clock. Reading it is a system call, some 15 times as slow as reading the
 * monotonic clock. So for SHORT_NS after each true reading, and within any span that short, the
 * thread is taken to have run throughout. No span is wrong by more than that, and errors do not
 * carry over to the next.
 */
#include <stdint.h>
#include <time.h>

enum {
    SHORT_NS = 4000
};

struct instant {
    uint64_t wall_ns;
    struct figure cpu_ns;
};

static _Thread_local struct instant last_true_reading;

static struct figure read_clock_ns(clockid_t clock)
{
    struct timespec now = {0};
    bool known = clock_gettime(clock, &now) == 0;
    return (struct figure){known, (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec};
}

static uint64_t read_wall_ns(void)
{
    return read_clock_ns(CLOCK_MONOTONIC).value;
}

static struct figure read_true_cpu_ns(uint64_t wall_ns)
{
    last_true_reading = (struct instant){wall_ns, read_clock_ns(CLOCK_THREAD_CPUTIME_ID)};
    return last_true_reading.cpu_ns;
}

/* Any system call comes before the span, as in end_span() it comes after. */
static struct instant begin_span(void)
{
    uint64_t wall_ns = read_wall_ns();
    if (wall_ns - last_true_reading.wall_ns > SHORT_NS) {
        read_true_cpu_ns(wall_ns);
        wall_ns = read_wall_ns();
        /* The kernel often takes this call as the moment to run something else. */
        if (wall_ns - last_true_reading.wall_ns > SHORT_NS)
            last_true_reading.wall_ns = wall_ns;
    }
    struct instant start = {wall_ns, last_true_reading.cpu_ns};
    start.cpu_ns.value += wall_ns - last_true_reading.wall_ns;
    return start;
}

/* Returns the span's CPU time, which is never more than its length. */
static struct figure end_span(struct instant start)
{
    uint64_t wall_ns = read_wall_ns();
    struct figure used_ns = {start.cpu_ns.known, wall_ns - start.wall_ns};
    if (used_ns.value <= SHORT_NS)
        return used_ns;
    struct figure now_ns = read_true_cpu_ns(wall_ns);
    used_ns.known &= now_ns.known;
    if (now_ns.value < start.cpu_ns.value)
        used_ns.value = 0;
    else if (now_ns.value - start.cpu_ns.value < used_ns.value)
        used_ns.value = now_ns.value - start.cpu_ns.value;
    return used_ns;
}

/* A forked child's CPU clock starts again. */
static void forget_cpu_clock(void)
{
    last_true_reading = (struct instant){0};
}
