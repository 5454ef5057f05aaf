/* Watches a program and its load to their ends. Signals are blocked, and taken as events. */
#include "command.h"
#include "evstats/error.h"
#include "flushing.h"
#include "processes.h"
#include "spawn.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define FOR_EVER G_MAXINT32
#define LOOK_MS 20
#define WITNESS_MS 100
#define BUILD_MS 60000    /* for a wrapper to start the program */
#define LISTEN_MS 2000    /* for the program to listen, which not every server does */
#define SHUTDOWN_MS 10000 /* for it to end after the load */
#define STRAGGLER_MS 2000
#define STUCK_MS 200

typedef struct {
    GPid pid; /* 0 once it has ended */
    int status;
} Child;

struct Recording {
    const RecordOptions *options;
    sigset_t signals, callers_mask;
    GThread *watcher;
    GArray *spared; /* of GPid: the witness, and children that the caller had before */
    Child program, load, witness;
    gboolean has_unused_witness;
    gboolean is_interrupt_due; /* a SIGINT came that the program may not have got */
    gboolean was_interrupted;
    gboolean was_told_to_end; /* the load is over, and the program got SIGINT */
    gint64 stuck_since_us;    /* or 0 */
    gboolean was_stuck;
    int ending_signal;
    char *failure;
};

static void signal_all(const Recording *recording, int number)
{
    g_autoptr(GArray) pids = list_descendants(recording->spared);
    for (guint i = 0; i < pids->len; i++)
        if (g_array_index(pids, GPid, i) != recording->program.pid)
            kill(g_array_index(pids, GPid, i), number);
    if (recording->program.pid)
        kill(recording->program.pid, number);
}

static void reap(Recording *recording)
{
    Child *children[] = {&recording->program, &recording->load, &recording->witness};
    int status;
    for (GPid pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;)
        for (gsize i = 0; i < G_N_ELEMENTS(children); i++)
            if (children[i]->pid == pid)
                *children[i] = (Child){0, status};
}

/* Whether a signal came in that time. */
static gboolean take_signal(Recording *recording, gint64 timeout_us)
{
    siginfo_t info;
    struct timespec timeout = {timeout_us / G_USEC_PER_SEC, timeout_us % G_USEC_PER_SEC * 1000};
    int number = sigtimedwait(&recording->signals, &info, &timeout);
    if (number == SIGINT) {
        const LogListener *listener = &recording->options->listener;
        if (listener->note_interrupt)
            listener->note_interrupt(listener->data);
        recording->was_interrupted = TRUE;
        recording->is_interrupt_due |= info.si_code != SI_KERNEL; /* else from the terminal */
    } else if (number > 0 && number != SIGCHLD) {
        recording->ending_signal = number;
    }
    reap(recording);
    return number > 0;
}

/* A second SIGINT makes GHC's runtime die without writing its log. So one that was sent to the
 * whole process group, as timeout and CI runners do, is not passed on. */
static void pass_on_interrupt(Recording *recording)
{
    g_usleep(WITNESS_MS * G_TIME_SPAN_MILLISECOND);
    while (take_signal(recording, 0))
        continue;
    if (recording->witness.pid || !recording->has_unused_witness)
        signal_all(recording, SIGINT);
    recording->has_unused_witness = recording->witness.pid != 0;
    recording->is_interrupt_due = FALSE;
}

static void end_if_stuck(Recording *recording)
{
    gint64 now_us = g_get_monotonic_time();
    if (!recording->program.pid || !is_stuck_in_last_flush(recording->program.pid))
        recording->stuck_since_us = 0;
    else if (!recording->stuck_since_us)
        recording->stuck_since_us = now_us;
    else if (now_us - recording->stuck_since_us >= STUCK_MS * G_TIME_SPAN_MILLISECOND)
        recording->was_stuck = kill(recording->program.pid, SIGKILL) == 0;
}

typedef gboolean (*Condition)(const Recording *recording);

/* Whether the condition came true in time. It is asked after each signal, and each look_ms. */
static gboolean await(Recording *recording, Condition condition, gint64 limit_ms, gint64 look_ms)
{
    gboolean is_flushed = recording->options->is_flushed;
    gint64 deadline_us = g_get_monotonic_time() + limit_ms * 1000;
    while (!condition(recording)) {
        gint64 left_us = deadline_us - g_get_monotonic_time();
        if (left_us <= 0)
            return FALSE;
        take_signal(recording,
                    MIN(left_us, (is_flushed ? MIN(look_ms, STUCK_MS) : look_ms) * 1000));
        if (is_flushed)
            end_if_stuck(recording);
        if (recording->is_interrupt_due)
            pass_on_interrupt(recording);
    }
    return TRUE;
}

static gboolean is_over(const Recording *recording)
{
    return !recording->program.pid || recording->ending_signal;
}

static gboolean is_called_off(const Recording *recording)
{
    return is_over(recording) || recording->was_interrupted;
}

static gboolean is_ready_for_load(const Recording *recording)
{
    g_autoptr(GArray) pids = list_descendants(recording->spared);
    return is_called_off(recording) || is_any_listening(pids);
}

static gboolean has_begun(const Recording *recording)
{
    const LogListener *listener = &recording->options->listener;
    return is_called_off(recording) ||
           (listener->has_log ? listener->has_log(listener->data)
                              : g_file_test(recording->options->log_path, G_FILE_TEST_EXISTS));
}

static gboolean is_load_over(const Recording *recording)
{
    return !recording->load.pid || is_called_off(recording);
}

static gboolean is_nothing_left(const Recording *recording)
{
    g_autoptr(GArray) pids = list_descendants(recording->spared);
    return !recording->program.pid && !pids->len;
}

/* The first failure is the cause of the others. */
static G_GNUC_PRINTF(2, 3) void note_failure(Recording *recording, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!recording->failure)
        recording->failure = g_strdup_vprintf(format, arguments);
    va_end(arguments);
}

static void note_status(Recording *recording, const char *who, int status)
{
    if (WIFSIGNALED(status))
        note_failure(recording, "%s was ended by signal %d (%s)", who, WTERMSIG(status),
                     g_strsignal(WTERMSIG(status)));
    else if (WEXITSTATUS(status))
        note_failure(recording, "%s exited with status %d", who, WEXITSTATUS(status));
}

static void note_program_status(Recording *recording)
{
    int status = recording->was_stuck ? 0 : recording->program.status;
    gboolean is_by_interrupt =
        WIFSIGNALED(status) ? WTERMSIG(status) == SIGINT : WEXITSTATUS(status) == 128 + SIGINT;
    if (!is_by_interrupt || !(recording->was_interrupted || recording->was_told_to_end))
        note_status(recording, recording->options->command[0], status);
}

static void drive_with_load(Recording *recording)
{
    const char *program = recording->options->command[0];
    if (command_has_placeholder(recording->options->command))
        await(recording, has_begun, BUILD_MS, LOOK_MS);
    await(recording, is_ready_for_load, LISTEN_MS, LOOK_MS);
    if (!recording->program.pid && !recording->was_interrupted) {
        note_program_status(recording);
        note_failure(recording, "%s ended before the --while command began", program);
    }
    if (is_called_off(recording))
        return;

    g_autoptr(GError) fault = NULL;
    recording->load.pid = spawn_load(recording->options, &fault);
    if (fault)
        note_failure(recording, "%s", fault->message);
    await(recording, is_load_over, FOR_EVER, FOR_EVER);
    if (is_called_off(recording))
        return;

    note_status(recording, "the --while command", recording->load.status);
    recording->was_told_to_end = TRUE;
    signal_all(recording, SIGINT);
    if (!await(recording, is_over, SHUTDOWN_MS, FOR_EVER))
        note_failure(recording, "%s did not end within %d s of SIGINT", program,
                     SHUTDOWN_MS / 1000);
}

static void end_stragglers(Recording *recording)
{
    /* A wrapper may die of SIGINT at once, while its program still writes the log. */
    if ((recording->was_interrupted || recording->was_told_to_end) && !recording->ending_signal)
        await(recording, is_nothing_left, STRAGGLER_MS, LOOK_MS);
    for (guint round = 0; round < 3 && !is_nothing_left(recording); round++) {
        signal_all(recording, round ? SIGKILL : SIGTERM);
        await(recording, is_nothing_left, STRAGGLER_MS, LOOK_MS);
    }
}

static gpointer watch(gpointer data)
{
    Recording *recording = data;
    if (recording->options->load_command)
        drive_with_load(recording);
    if (!recording->was_told_to_end)
        await(recording, is_over, FOR_EVER, FOR_EVER);
    end_stragglers(recording);
    if (recording->witness.pid) {
        kill(recording->witness.pid, SIGKILL);
        waitpid(recording->witness.pid, NULL, 0);
    }
    while (take_signal(recording, 0))
        continue;
    note_program_status(recording);
    const LogListener *listener = &recording->options->listener;
    if (listener->note_end)
        listener->note_end(listener->data);
    return NULL;
}

static void block_signals(Recording *recording)
{
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGQUIT};
    sigemptyset(&recording->signals);
    for (gsize i = 0; i < G_N_ELEMENTS(numbers); i++)
        sigaddset(&recording->signals, numbers[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&recording->signals, SIGHUP);
    signal(SIGCHLD, SIG_DFL); /* ignored, it would discard the exit statuses */
    pthread_sigmask(SIG_BLOCK, &recording->signals, &recording->callers_mask);
}

static void recording_free(Recording *recording)
{
    pthread_sigmask(SIG_SETMASK, &recording->callers_mask, NULL);
    g_array_unref(recording->spared);
    g_free(recording->failure);
    g_free(recording);
}

Recording *recording_start(const RecordOptions *options, GError **error)
{
    Recording *recording = g_new0(Recording, 1);
    recording->options = options;
    recording->spared = list_descendants(NULL);
    block_signals(recording);
    prctl(PR_SET_CHILD_SUBREAPER, 1); /* orphans stay descendants, so they can be found */
    recording->program.pid = spawn_program(options, error);
    if (!recording->program.pid) {
        recording_free(recording);
        return NULL;
    }
    recording->witness.pid = spawn_witness();
    recording->has_unused_witness = recording->witness.pid != 0;
    g_array_append_val(recording->spared, recording->witness.pid);
    recording->watcher = g_thread_new("watch", watch, recording);
    return recording;
}

void recording_wait(Recording *recording, Outcome *outcome)
{
    g_thread_join(recording->watcher);
    *outcome = (Outcome){recording->was_interrupted, recording->was_stuck,
                         g_steal_pointer(&recording->failure)};
    int ending_signal = recording->ending_signal;
    recording_free(recording);
    if (ending_signal)
        raise(ending_signal);
}

void outcome_clear(Outcome *outcome)
{
    g_clear_pointer(&outcome->failure, g_free);
}
