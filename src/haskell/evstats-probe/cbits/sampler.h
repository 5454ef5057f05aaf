/*
 * With EVSTATS_PROFILE=1, notes where a metered OS thread is at each tick of the kernel.
 *
 * Each OS thread has a timer on its own CPU clock, which sends it a real-time signal that the
 * program does not use. The kernel raises that only on the way back to user mode, so it interrupts
 * no system call. Older kernels raise it at any time, and are not sampled.
 */
#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <ucontext.h>
#include <unistd.h>

#if defined(__x86_64__)
#define INSTRUCTION_POINTER(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define OLDEST_LINUX_5 10
#else
#define INSTRUCTION_POINTER(context) ((context)->uc_mcontext.pc)
#define OLDEST_LINUX_5 16
#endif

enum {
    /* Far less than a tick, so that even a short-lived thread is seen by any tick that hits it. */
    TIMER_NS = 10000,
    /* Between two records: 17 minutes at 250 Hz. Memory is taken only as it is used. */
    MAX_HITS = 1 << 18,
    /* Debuggers and emulators take the highest ones. */
    SPARED_SIGNALS = 3,
};

struct hit {
    uintptr_t address;
    uint64_t ticks;
};

/* An OS thread's. Its hits are a stack: those of a callback lie above those of its caller. */
struct sampler {
    volatile sig_atomic_t is_on; /* only then does the handler touch the next three */
    uint64_t since_cpu_ns;
    size_t hit_count;
    struct hit *hits;

    unsigned tried_round;
    int timer;
    struct sampler *next, **link; /* in timed_samplers, if link is set */
};

static _Thread_local struct sampler own_sampler;
static pthread_key_t stop_at_thread_exit;
static uint64_t tick_ns;

static pthread_mutex_t samplers_lock = PTHREAD_MUTEX_INITIALIZER;
static struct sampler *timed_samplers;
static pid_t sampled_process;
static atomic_int sampling_signal; /* 0 while there is no sampling */
static atomic_uint timer_round;    /* rises whenever all timers are gone */

/* A long system call spans several ticks, and gets one signal at its end. */
static void take_hit(int number, siginfo_t *info, void *context)
{
    (void)number;
    struct sampler *sampler = &own_sampler;
    if (info->si_code != SI_TIMER || !sampler->is_on)
        return;
    int saved_errno = errno;
    uint64_t now_ns = read_clock_ns(CLOCK_THREAD_CPUTIME_ID).value;
    uint64_t used_ns = now_ns > sampler->since_cpu_ns ? now_ns - sampler->since_cpu_ns : 0;
    struct hit hit = {(uintptr_t)INSTRUCTION_POINTER((ucontext_t *)context),
                      used_ns < 2 * tick_ns ? 1 : used_ns / tick_ns};
    sampler->since_cpu_ns = now_ns;
    if (sampler->hit_count == MAX_HITS)
        hit = (struct hit){0, hit.ticks + sampler->hits[--sampler->hit_count].ticks};
    sampler->hits[sampler->hit_count++] = hit;
    errno = saved_errno;
}

static int set_action(int number, const struct sigaction *action, struct sigaction *old)
{
    return (real_sigaction ? real_sigaction : sigaction)(number, action, old);
}

/* Returns a signal other than `unwanted` that now has the handler, or 0. */
static int claim_signal(int unwanted)
{
    struct sigaction action = {.sa_sigaction = take_hit,
                               .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK};
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = SIGRTMAX - SPARED_SIGNALS; number >= SIGRTMIN; number--) {
        struct sigaction old;
        if (number != unwanted && !sigismember(&blocked, number) &&
            set_action(number, NULL, &old) == 0 && old.sa_handler == SIG_DFL &&
            set_action(number, &action, NULL) == 0)
            return number;
    }
    errorBelch("evstats probe: not sampling: the program leaves no real-time signal free");
    return 0;
}

/* The timer calls go straight to the kernel, since older C libraries keep them in librt. */
static void delete_timer(struct sampler *sampler)
{
    if (!sampler->link)
        return;
    syscall(SYS_timer_delete, sampler->timer);
    *sampler->link = sampler->next;
    if (sampler->next)
        sampler->next->link = sampler->link;
    sampler->link = NULL;
}

static bool create_timer(struct sampler *sampler)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = sampling_signal};
#ifdef sigev_notify_thread_id
    event.sigev_notify_thread_id = (pid_t)syscall(SYS_gettid);
#else
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
#endif
    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &sampler->timer) != 0)
        return false;
    sampler->next = timed_samplers;
    if (sampler->next)
        sampler->next->link = &sampler->next;
    sampler->link = &timed_samplers;
    timed_samplers = sampler;
    const struct itimerspec period = {{0, TIMER_NS}, {0, TIMER_NS}};
    return syscall(SYS_timer_settime, sampler->timer, 0, &period, NULL) == 0;
}

static bool make_room_for_hits(struct sampler *sampler)
{
    size_t bytes = MAX_HITS * sizeof(struct hit);
    void *hits = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (hits == MAP_FAILED)
        return false;
    madvise(hits, bytes, MADV_NOHUGEPAGE);
    sampler->hits = hits;
    return pthread_setspecific(stop_at_thread_exit, sampler) == 0;
}

static void start_own_timer(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    pthread_mutex_lock(&samplers_lock);
    own_sampler.tried_round = timer_round;
    bool failed = sampling_signal && !((own_sampler.hits || make_room_for_hits(&own_sampler)) &&
                                       create_timer(&own_sampler));
    if (failed && !atomic_flag_test_and_set(&warned))
        errorBelch("evstats probe: not sampling some OS threads: %s", strerror(errno));
    pthread_mutex_unlock(&samplers_lock);
}

static void end_sampler(void *data)
{
    struct sampler *sampler = data;
    sampler->is_on = false;
    pthread_mutex_lock(&samplers_lock);
    delete_timer(sampler);
    pthread_mutex_unlock(&samplers_lock);
    munmap(sampler->hits, MAX_HITS * sizeof(struct hit));
    *sampler = (struct sampler){0};
}

static void prepare_sampler(void)
{
    if (own_sampler.tried_round != timer_round)
        start_own_timer();
}

static void resume_sampler(struct figure cpu_ns)
{
    own_sampler.since_cpu_ns = cpu_ns.value;
    atomic_signal_fence(memory_order_seq_cst);
    own_sampler.is_on = own_sampler.hits && cpu_ns.known;
}

static void pause_sampler(void)
{
    own_sampler.is_on = false;
    atomic_signal_fence(memory_order_seq_cst);
}

/*
 * The program is about to get or set a signal's action. If that is the sampler's, the sampler
 * moves to another one. Ignoring a signal discards those that are under way. A vfork child shares
 * this memory, but has no timers.
 */
static void give_up_signal(int number)
{
    if (!number || number != sampling_signal || getpid() != sampled_process)
        return;
    int saved_errno = errno;
    pthread_mutex_lock(&samplers_lock);
    if (number == sampling_signal) {
        while (timed_samplers)
            delete_timer(timed_samplers);
        set_action(number, &(struct sigaction){.sa_handler = SIG_IGN}, NULL);
        set_action(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        sampling_signal = claim_signal(number);
        timer_round++;
    }
    pthread_mutex_unlock(&samplers_lock);
    errno = saved_errno;
}

static bool kernel_spares_system_calls(void)
{
    struct utsname system;
    if (uname(&system) != 0)
        return false;
    char *rest;
    long major = strtol(system.release, &rest, 10);
    return major > 5 || (major == 5 && *rest && strtol(rest + 1, NULL, 10) >= OLDEST_LINUX_5);
}

static void set_up_sampling(void)
{
    const char *wish = getenv("EVSTATS_PROFILE");
    if (!wish || !*wish || strcmp(wish, "0") == 0)
        return;
    struct timespec tick;
    if (!kernel_spares_system_calls() || clock_getres(CLOCK_MONOTONIC_COARSE, &tick) != 0) {
        errorBelch("evstats probe: not sampling: that needs Linux 5.%d", OLDEST_LINUX_5);
        return;
    }
    if (pthread_key_create(&stop_at_thread_exit, end_sampler) != 0)
        return;
    tick_ns = (uint64_t)tick.tv_nsec;
    sampled_process = getpid();
    sampling_signal = claim_signal(0);
    timer_round++;
}

/* A forked child has none of the timers, and none of the threads that might hold the lock. */
static void forget_timers(void)
{
    pause_sampler();
    pthread_mutex_init(&samplers_lock, NULL);
    timed_samplers = NULL;
    own_sampler.link = NULL;
    sampled_process = getpid();
    timer_round++;
}
