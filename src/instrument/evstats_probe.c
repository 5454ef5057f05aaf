/*
 * The evstats probe: logs the CPU time, allocation and perf counters of each Haskell thread.
 *
 *     ghc -O -eventlog Main.hs evstats_probe.c $(evstats instrument --ghc-options)
 *
 * Those options make the linker send some of the runtime's calls through the wrappers below, so
 * the runtime must be linked statically. Records are user messages, described in evstats's
 * docs/record-format.md. Three rules keep the program and its log intact:
 *
 * - post only while this OS thread owns the capability, whose buffer has no lock;
 * - leave errno as it was, since it belongs to the Haskell thread;
 * - keep no pointer to a thread object, which moves at a collection.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <Rts.h>

#if !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__)) || \
    defined(UnregisterisedCompiler)
#error "The evstats probe needs Linux on x86-64 or AArch64"
#endif

#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define WRAPPER(name) __asm__("__wrap_" #name)
#define ORIGINAL(name) __asm__("__real_" #name)
/* Weak, for functions that only some runtimes have. The others never call the wrapper. */
#define OPTIONAL(name) ORIGINAL(name) __attribute__((weak))
#define CALLED_FROM_ASSEMBLY __attribute__((used, visibility("hidden")))

StgRegTable *real_run(StgFunPtr code, StgRegTable *registers) ORIGINAL(StgRun);
void *real_suspend(StgRegTable *registers, bool interruptible) ORIGINAL(suspendThread);
StgRegTable *real_resume(void *token) ORIGINAL(resumeThread);
void real_call_in(StgTSO *thread, HaskellObj *result, Capability **cap)
    ORIGINAL(scheduleWaitThread);
void real_minor_gc(void) ORIGINAL(performGC);
void real_major_gc(void) ORIGINAL(performMajorGC);
void real_blocking_gc(void) OPTIONAL(performBlockingMajorGC);
void real_message(Capability *cap, char *text) OPTIONAL(traceUserMsg);
void real_marker(Capability *cap, char *text) OPTIONAL(traceUserMarker);
void real_binary(Capability *cap, uint8_t *bytes, size_t size) OPTIONAL(traceUserBinaryMsg);
void real_grow_stack(Capability *cap, StgTSO *thread) ORIGINAL(threadStackOverflow);
bool real_start_log(const EventLogWriter *writer) ORIGINAL(startEventLogging);

StgRegTable *evstats_run(StgFunPtr code, StgRegTable *registers) WRAPPER(StgRun);
void *evstats_suspend(StgRegTable *registers, bool interruptible) WRAPPER(suspendThread);
StgRegTable *evstats_resume(void *token) WRAPPER(resumeThread);
void evstats_call_in(StgTSO *thread, HaskellObj *result, Capability **cap)
    WRAPPER(scheduleWaitThread);
void evstats_minor_gc(void) WRAPPER(performGC);
void evstats_major_gc(void) WRAPPER(performMajorGC);
void evstats_blocking_gc(void) WRAPPER(performBlockingMajorGC);
void evstats_grow_stack(Capability *cap, StgTSO *thread) WRAPPER(threadStackOverflow);
bool evstats_start_log(const EventLogWriter *writer) WRAPPER(startEventLogging);

CALLED_FROM_ASSEMBLY void evstats_message(Capability *cap, char *text, const StgWord *hp);
CALLED_FROM_ASSEMBLY void evstats_marker(Capability *cap, char *text, const StgWord *hp);
CALLED_FROM_ASSEMBLY void evstats_binary(Capability *cap, uint8_t *bytes, size_t size,
                                         const StgWord *hp);
CALLED_FROM_ASSEMBLY void evstats_set_counter(StgRegTable *registers, uint64_t value,
                                              const StgWord *hp);

/*
 * A running thread's allocation counter lags behind its heap pointer, Hp, which lives in a machine
 * register. These wrappers pass it on. The last one wraps a primop, which is entered by a jump
 * with its argument in rbx and the register table in r13.
 */
#define STUB(name, code) \
    __asm__(".pushsection .text\n.p2align 4\n.globl __wrap_" #name "\n.type __wrap_" #name \
            ", %function\n__wrap_" #name ":\n" code "\n.popsection")

#if defined(__x86_64__)
#define KNOWS_HEAP_POINTER true
STUB(traceUserMsg, "mov %r12, %rdx; jmp evstats_message");
STUB(traceUserMarker, "mov %r12, %rdx; jmp evstats_marker");
STUB(traceUserBinaryMsg, "mov %r12, %rcx; jmp evstats_binary");
STUB(stg_setThreadAllocationCounterzh,
     "push %rbp; mov %rsp, %rbp; and $-16, %rsp;"
     "mov %r13, %rdi; mov %rbx, %rsi; mov %r12, %rdx; call evstats_set_counter;"
     "leave; jmp __real_stg_setThreadAllocationCounterzh@PLT");
#else
#define KNOWS_HEAP_POINTER false
STUB(traceUserMsg, "mov x2, xzr; b evstats_message");
STUB(traceUserMarker, "mov x2, xzr; b evstats_marker");
STUB(traceUserBinaryMsg, "mov x3, xzr; b evstats_binary");
STUB(stg_setThreadAllocationCounterzh, "b __real_stg_setThreadAllocationCounterzh");
#endif

enum {
    MAX_COUNTERS = 8,
    /* A tag, then figures or names of at most 17 characters, each after a space. */
    RECORD_BYTES = 8 + 18 * (2 + MAX_COUNTERS),
};

/* Evstats.hs sets the allocation counter to this just before it sets it back. */
#define REWIND_SIGNAL UINT64_C(0x6576737461747321)

/* A count that may be unknown. Arithmetic on it wraps, as the allocation counter's does. */
struct figure {
    bool known;
    uint64_t value;
};

/* What read() gives for a group of perf counters. */
struct group_reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t values[MAX_COUNTERS];
};

/* What a Haskell thread has used since its last record. Lives in the StgRun wrapper's frame. */
struct meter {
    bool in_foreign_call;
    bool rewinding;
    struct figure alloc_start_bytes;

    /* Readings when the meter was last started. Unknown if logging was off. */
    struct figure cpu_start_ns;
    bool has_counters_start;
    struct group_reading counters_start;

    /* Sums up to when it was last paused. */
    struct figure cpu_ns;
    bool has_counts;
    uint64_t counts[MAX_COUNTERS];
};

/* The meter of the Haskell thread that this OS thread is running or making a call for. */
static _Thread_local struct meter *current;

/* ---- Perf counters ---- */

struct counter {
    const char *name;
    uint64_t config;
    uint32_t type;
    bool in_kernel; /* the event happens there, so a count of user mode alone would be 0 */
};

static const struct counter known_counters[] = {
    {"instructions", PERF_COUNT_HW_INSTRUCTIONS, PERF_TYPE_HARDWARE, false},
    {"cycles", PERF_COUNT_HW_CPU_CYCLES, PERF_TYPE_HARDWARE, false},
    {"branches", PERF_COUNT_HW_BRANCH_INSTRUCTIONS, PERF_TYPE_HARDWARE, false},
    {"branch-misses", PERF_COUNT_HW_BRANCH_MISSES, PERF_TYPE_HARDWARE, false},
    {"cache-references", PERF_COUNT_HW_CACHE_REFERENCES, PERF_TYPE_HARDWARE, false},
    {"cache-misses", PERF_COUNT_HW_CACHE_MISSES, PERF_TYPE_HARDWARE, false},
    {"page-faults", PERF_COUNT_SW_PAGE_FAULTS, PERF_TYPE_SOFTWARE, false},
    {"minor-faults", PERF_COUNT_SW_PAGE_FAULTS_MIN, PERF_TYPE_SOFTWARE, false},
    {"major-faults", PERF_COUNT_SW_PAGE_FAULTS_MAJ, PERF_TYPE_SOFTWARE, false},
    {"context-switches", PERF_COUNT_SW_CONTEXT_SWITCHES, PERF_TYPE_SOFTWARE, true},
    {"cpu-migrations", PERF_COUNT_SW_CPU_MIGRATIONS, PERF_TYPE_SOFTWARE, true},
};

/* Those of EVSTATS_COUNTERS that could be opened. Constant once set_up() has run. */
static const struct counter *chosen[MAX_COUNTERS];
static size_t chosen_count;

/* An OS thread's open counters. They form one group, so one read() gives them all. */
struct group {
    bool tried;
    size_t fd_count;
    int fds[MAX_COUNTERS];
};

static _Thread_local struct group own_group;
static pthread_key_t close_at_thread_exit;

static bool add_to_group(struct group *group, const struct counter *counter)
{
    bool leads = group->fd_count == 0;
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = counter->type,
        .config = counter->config,
        .read_format =
            PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = leads,
        .exclude_kernel = !counter->in_kernel,
        .exclude_hv = true,
    };
    long fd = syscall(SYS_perf_event_open, &attributes, 0, -1, leads ? -1 : group->fds[0],
                      PERF_FLAG_FD_CLOEXEC);
    if (fd < 0)
        return false;
    group->fds[group->fd_count++] = (int)fd;
    return true;
}

static void close_group(void *data)
{
    struct group *group = data;
    while (group->fd_count > 0)
        close(group->fds[--group->fd_count]);
}

static const struct counter *find_counter(const char *name, size_t length)
{
    for (size_t i = 0; i < sizeof known_counters / sizeof *known_counters; i++) {
        const char *known = known_counters[i].name;
        if (strlen(known) == length && memcmp(known, name, length) == 0)
            return &known_counters[i];
    }
    return NULL;
}

/* Returns NULL, or why the counter cannot be used. */
static const char *choose_counter(struct group *trial, const struct counter *counter)
{
    if (!counter)
        return "unknown counter";
    for (size_t i = 0; i < chosen_count; i++)
        if (chosen[i] == counter)
            return NULL;
    if (chosen_count == MAX_COUNTERS)
        return "too many counters";
    if (add_to_group(trial, counter)) {
        chosen[chosen_count++] = counter;
        return NULL;
    }
    if (errno == ENOENT || errno == EOPNOTSUPP)
        return "this machine does not have it";
    if (errno == EACCES || errno == EPERM)
        return "not permitted (see kernel.perf_event_paranoid)";
    return strerror(errno);
}

static void choose_counters(const char *list)
{
    struct group trial = {0};
    for (list += strspn(list, ", "); *list; list += strspn(list, ", ")) {
        size_t length = strcspn(list, ", ");
        const char *problem = choose_counter(&trial, find_counter(list, length));
        if (problem)
            errorBelch("evstats probe: not counting %.*s: %s", (int)length, list, problem);
        list += length;
    }
    close_group(&trial);
}

static void open_own_group(void)
{
    static atomic_flag warned = ATOMIC_FLAG_INIT;

    own_group.tried = true;
    bool opened = pthread_setspecific(close_at_thread_exit, &own_group) == 0;
    for (size_t i = 0; opened && i < chosen_count; i++)
        opened = add_to_group(&own_group, chosen[i]);
    if (opened && ioctl(own_group.fds[0], PERF_EVENT_IOC_ENABLE, 0) == 0)
        return;
    if (!atomic_flag_test_and_set(&warned))
        errorBelch("evstats probe: no counters on some OS threads: %s", strerror(errno));
    close_group(&own_group);
}

static bool read_counters(struct group_reading *reading)
{
    if (chosen_count > 0 && !own_group.tried)
        open_own_group();
    if (own_group.fd_count == 0)
        return false;
    size_t size = offsetof(struct group_reading, values) + chosen_count * sizeof(uint64_t);
    if (read(own_group.fds[0], reading, size) == (ssize_t)size && reading->count == chosen_count)
        return true;
    /* The program has closed the descriptors, and their numbers may be its own by now. */
    own_group.fd_count = 0;
    return false;
}

/* Counts the logs begun, since each needs the counters' names. */
static atomic_uint log_number = 1;

/* A child has its own log and CPU clock, and the counters it inherits still count the parent. */
static void enter_child(void)
{
    log_number++;
    close_group(&own_group);
    own_group.tried = false;
    if (current)
        current->cpu_start_ns.known = false;
}

static void set_up(void)
{
    const char *list = getenv("EVSTATS_COUNTERS");
    pthread_atfork(NULL, NULL, enter_child);
    if (list && pthread_key_create(&close_at_thread_exit, close_group) == 0)
        choose_counters(list);
}

/* ---- Allocation ---- */

/* The start of the runtime's opaque Capability. */
struct capability_head {
    StgFunTable functions;
    StgRegTable registers;
};

static Capability *capability_of(StgRegTable *registers)
{
    return (Capability *)((char *)registers - offsetof(struct capability_head, registers));
}

/* The allocation counter, which counts down, of a thread that is not in Haskell code. */
static struct figure stopped_counter(const StgTSO *thread)
{
    return (struct figure){KNOWS_HEAP_POINTER, (uint64_t)thread->alloc_limit};
}

/* The same for one that is. If C code came in between, hp may be anything. */
static struct figure running_counter(const StgRegTable *registers, const StgWord *hp)
{
    const bdescr *block = registers->rCurrentNursery;
    uint64_t filled_bytes = (uintptr_t)hp + sizeof(StgWord) - (uintptr_t)block->start;
    struct figure counter = stopped_counter(registers->rCurrentTSO);
    counter.known &= filled_bytes <= (uint64_t)block->blocks * BLOCK_SIZE;
    counter.value -= filled_bytes;
    return counter;
}

/*
 * The scheduler charges a new stack chunk to its thread between two slices, when no record can be
 * posted. The bytes wait here for the next slice, which may be on another OS thread. The lock is
 * taken only with a capability held, so forkProcess cannot copy it locked.
 */
struct chunk {
    struct chunk *next;
    StgThreadID thread;
    uint64_t bytes;
};

static pthread_mutex_t chunks_lock = PTHREAD_MUTEX_INITIALIZER;
static struct chunk *chunks;
static atomic_size_t chunk_count;
static atomic_bool lost_a_chunk;

static void keep_chunk(StgThreadID thread, uint64_t bytes)
{
    struct chunk *chunk = malloc(sizeof *chunk);
    if (!chunk) {
        lost_a_chunk = true;
        return;
    }
    pthread_mutex_lock(&chunks_lock);
    *chunk = (struct chunk){chunks, thread, bytes};
    chunks = chunk;
    chunk_count++;
    pthread_mutex_unlock(&chunks_lock);
}

static uint64_t take_chunk_bytes(StgThreadID thread)
{
    if (chunk_count == 0)
        return 0;
    uint64_t bytes = 0;
    pthread_mutex_lock(&chunks_lock);
    for (struct chunk **link = &chunks; *link;) {
        struct chunk *chunk = *link;
        if (chunk->thread != thread) {
            link = &chunk->next;
            continue;
        }
        bytes += chunk->bytes;
        *link = chunk->next;
        chunk_count--;
        free(chunk);
    }
    pthread_mutex_unlock(&chunks_lock);
    return bytes;
}

/* ---- Meters ---- */

/* A record is a user event, and only scheduler events can say whose it is. */
static bool logging(void)
{
    return RtsFlags.TraceFlags.user && RtsFlags.TraceFlags.scheduler &&
           eventLogStatus() == EVENTLOG_RUNNING;
}

static struct figure read_cpu_ns(void)
{
    struct timespec now = {0};
    bool known = clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now) == 0;
    return (struct figure){known, (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec};
}

static void set_up_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
}

/* The clock is read last here and first in pause_meter(), to leave out reading the counters. */
static void start_meter(struct meter *meter)
{
    if (!logging())
        return;
    int saved_errno = errno;
    set_up_once();
    meter->has_counters_start = read_counters(&meter->counters_start);
    meter->cpu_start_ns = read_cpu_ns();
    errno = saved_errno;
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
    if (!meter->cpu_start_ns.known) {
        meter->cpu_ns.known = meter->has_counts = false;
        return;
    }
    int saved_errno = errno;
    struct figure now_ns = read_cpu_ns();
    meter->cpu_ns.value += now_ns.value - meter->cpu_start_ns.value;
    meter->cpu_ns.known &= now_ns.known;
    meter->has_counts &= add_counts(meter);
    meter->cpu_start_ns.known = false;
    errno = saved_errno;
}

static void reset_meter(struct meter *meter, struct figure alloc_counter)
{
    meter->alloc_start_bytes = alloc_counter;
    meter->cpu_start_ns.known = false;
    meter->cpu_ns = (struct figure){true, 0};
    meter->has_counts = true;
    for (size_t i = 0; i < MAX_COUNTERS; i++)
        meter->counts[i] = 0;
}

/* ---- Records ---- */

/* Each writer returns the address after what it wrote. snprintf would cost as much as a clock. */
static char *put_figure(char *to, bool known, bool negative, uint64_t magnitude)
{
    *to++ = ' ';
    if (!known) {
        *to++ = '?';
        return to;
    }
    if (negative)
        *to++ = '-';
    for (int shift = (63 - __builtin_clzll(magnitude | 1U)) & ~3; shift >= 0; shift -= 4)
        *to++ = "0123456789abcdef"[magnitude >> shift & 15U];
    return to;
}

static char *put_name(char *to, const char *name)
{
    *to++ = ' ';
    for (; *name; name++)
        *to++ = (char)(*name == '-' ? '_' : *name);
    return to;
}

static void post_names(Capability *cap)
{
    static _Thread_local unsigned named_in_log;

    if (chosen_count == 0 || named_in_log == log_number)
        return;
    named_in_log = log_number;
    char record[RECORD_BYTES] = "evs1n";
    char *end = record + strlen(record);
    for (size_t i = 0; i < chosen_count; i++)
        end = put_name(end, chosen[i]->name);
    real_message(cap, record);
}

/* Posts what a paused meter holds, and resets it. */
static void post_record(Capability *cap, char kind, struct meter *meter,
                        struct figure alloc_counter)
{
    if (logging()) {
        int saved_errno = errno;
        set_up_once();
        post_names(cap);

        char record[RECORD_BYTES] = {'e', 'v', 's', '1', kind};
        char *end = put_figure(record + 5, meter->cpu_ns.known, false, meter->cpu_ns.value);
        uint64_t bytes = meter->alloc_start_bytes.value - alloc_counter.value;
        bool set_back = bytes > INT64_MAX;
        bool exact = meter->alloc_start_bytes.known && alloc_counter.known && !lost_a_chunk;
        end = put_figure(end, exact, set_back, set_back ? -bytes : bytes);
        for (size_t i = 0; i < chosen_count; i++)
            end = put_figure(end, meter->has_counts, false, meter->counts[i]);
        real_message(cap, record);
        errno = saved_errno;
    }
    reset_meter(meter, alloc_counter);
}

/* ---- Wrappers: slices and foreign calls ---- */

/* Spans the thread's safe foreign calls, after which it may be on another capability. */
StgRegTable *evstats_run(StgFunPtr code, StgRegTable *registers)
{
    struct figure alloc_counter = stopped_counter(registers->rCurrentTSO);
    alloc_counter.value += take_chunk_bytes(registers->rCurrentTSO->id);

    struct meter meter;
    struct meter *outer = current;
    meter.in_foreign_call = meter.rewinding = false;
    reset_meter(&meter, alloc_counter);
    current = &meter;
    start_meter(&meter);

    registers = real_run(code, registers);

    pause_meter(&meter);
    post_record(capability_of(registers), 's', &meter, stopped_counter(registers->rCurrentTSO));
    current = outer;
    return registers;
}

/* The bytecode interpreter makes foreign calls outside StgRun, with no meter. */
void *evstats_suspend(StgRegTable *registers, bool interruptible)
{
    struct meter *meter = current;
    if (!meter)
        return real_suspend(registers, interruptible);
    pause_meter(meter);
    post_record(capability_of(registers), 's', meter, stopped_counter(registers->rCurrentTSO));
    meter->in_foreign_call = true;
    void *token = real_suspend(registers, interruptible);
    start_meter(meter);
    return token;
}

StgRegTable *evstats_resume(void *token)
{
    struct meter *meter = current;
    if (!meter)
        return real_resume(token);
    pause_meter(meter);
    StgRegTable *registers = real_resume(token);
    meter->in_foreign_call = false;
    post_record(capability_of(registers), 'f', meter, stopped_counter(registers->rCurrentTSO));
    start_meter(meter);
    return registers;
}

/* ---- Wrappers: what is no part of the foreign call that it happens in ---- */

static struct meter *leave_caller(void)
{
    struct meter *caller = current;
    if (caller)
        pause_meter(caller);
    current = NULL;
    return caller;
}

static void return_to_caller(struct meter *caller)
{
    current = caller;
    if (caller)
        start_meter(caller);
}

/* A callback runs a scheduler of its own, which may also run other threads and collections. */
void evstats_call_in(StgTSO *thread, HaskellObj *result, Capability **cap)
{
    struct meter *caller = leave_caller();
    real_call_in(thread, result, cap);
    return_to_caller(caller);
}

static void collect(void (*real_gc)(void))
{
    struct meter *caller = leave_caller();
    real_gc();
    return_to_caller(caller);
}

void evstats_minor_gc(void)
{
    collect(real_minor_gc);
}

void evstats_major_gc(void)
{
    collect(real_major_gc);
}

void evstats_blocking_gc(void)
{
    collect(real_blocking_gc);
}

/* ---- Wrappers: markers ---- */

/*
 * Posts the record that precedes a user event, unless C code logs it outside any thread. Returns
 * the meter to start once the event is posted, so that no window pays for writing the log.
 */
static struct meter *post_marker_record(Capability *cap, const StgWord *hp)
{
    struct meter *meter = current;
    if (!meter || meter->in_foreign_call || !logging())
        return NULL;
    pause_meter(meter);
    post_record(cap, 'm', meter, running_counter(&((struct capability_head *)cap)->registers, hp));
    return meter;
}

static void post_text(void (*real_post)(Capability *, char *), Capability *cap, char *text,
                      const StgWord *hp)
{
    struct meter *meter = strncmp(text, "evs1", 4) == 0 ? NULL : post_marker_record(cap, hp);
    real_post(cap, text);
    if (meter)
        start_meter(meter);
}

void evstats_message(Capability *cap, char *text, const StgWord *hp)
{
    post_text(real_message, cap, text, hp);
}

void evstats_marker(Capability *cap, char *text, const StgWord *hp)
{
    post_text(real_marker, cap, text, hp);
}

void evstats_binary(Capability *cap, uint8_t *bytes, size_t size, const StgWord *hp)
{
    struct meter *meter = post_marker_record(cap, hp);
    real_binary(cap, bytes, size);
    if (meter)
        start_meter(meter);
}

/* ---- Wrappers: changes to the allocation counter and to the log ---- */

/* When the program sets the counter, the meter's start moves along, so no figure changes. */
void evstats_set_counter(StgRegTable *registers, uint64_t value, const StgWord *hp)
{
    struct meter *meter = current;
    if (!meter)
        return;
    bool by_window = meter->rewinding || value == REWIND_SIGNAL;
    meter->rewinding = value == REWIND_SIGNAL;
    if (by_window)
        return;
    /* The primop takes Hp for the first free word, but it is the last used one. */
    struct figure before = running_counter(registers, hp);
    meter->alloc_start_bytes.value += value - sizeof(StgWord) - before.value;
    meter->alloc_start_bytes.known &= before.known;
}

void evstats_grow_stack(Capability *cap, StgTSO *thread)
{
    uint64_t before = stopped_counter(thread).value;
    real_grow_stack(cap, thread);
    if (!current && logging())
        keep_chunk(thread->id, before - stopped_counter(thread).value);
}

bool evstats_start_log(const EventLogWriter *writer)
{
    log_number++;
    return real_start_log(writer);
}
