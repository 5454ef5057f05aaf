/* Perf counters: those that EVSTATS_COUNTERS names, opened once for each OS thread. */
#include <errno.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    MAX_COUNTERS = 8
};

/* What read() gives for a group of perf counters. */
struct group_reading {
    uint64_t count;
    uint64_t enabled_ns;
    uint64_t running_ns;
    uint64_t values[MAX_COUNTERS];
};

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

/* Those of EVSTATS_COUNTERS that could be opened. Constant once set_up_counters() has run. */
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

static void set_up_counters(void)
{
    const char *list = getenv("EVSTATS_COUNTERS");
    if (list && pthread_key_create(&close_at_thread_exit, close_group) == 0)
        choose_counters(list);
}

/* The counters that a forked child inherits still count the parent. */
static void forget_counters(void)
{
    close_group(&own_group);
    own_group.tried = false;
}
