#include "endings.h"

#include "commands.h"

#include <errno.h>
#include <jansson.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define MAX_TEMPORARIES 8

static const char *volatile temporaries[MAX_TEMPORARIES];

/* The slot after the last that is in use. */
static gsize count_slots(void)
{
    gsize count = MAX_TEMPORARIES;
    while (count && !temporaries[count - 1])
        count--;
    return count;
}

void temporary_track(const char *path)
{
    gsize slot = count_slots();
    g_assert(slot < MAX_TEMPORARIES);
    temporaries[slot] = path;
}

void temporary_forget(const char *path)
{
    for (gsize i = 0; i < MAX_TEMPORARIES; i++)
        if (temporaries[i] == path)
            temporaries[i] = NULL;
}

static void remove_temporaries(void)
{
    for (gsize i = count_slots(); i-- > 0;)
        if (temporaries[i] && unlink(temporaries[i]) != 0)
            rmdir(temporaries[i]);
}

static G_GNUC_NORETURN void end_for_lack_of_memory(void)
{
    static const char message[] = "evstats: out of memory: this input needs more than the machine, "
                                  "or a limit such as ulimit -v, allows\n";
    static int is_ending;
    if (!g_atomic_int_compare_and_exchange(&is_ending, FALSE, TRUE))
        for (;;)
            pause(); /* another thread is saying it */
    remove_temporaries();
    G_GNUC_UNUSED gssize written = write(STDERR_FILENO, message, sizeof message - 1);
    _exit(STATUS_UNUSABLE);
}

static void on_ending_signal(int signal_number)
{
    /* With too little memory even to word its error, GLib aborts. */
    if (signal_number == SIGABRT && errno == ENOMEM)
        end_for_lack_of_memory();
    remove_temporaries();
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static void on_glib_error(const char *domain, GLogLevelFlags level, const char *message,
                          gpointer data)
{
    if (strstr(message, "failed to allocate"))
        end_for_lack_of_memory();
    g_log_default_handler(domain, level, message, data);
}

void endings_prepare(void)
{
    static const int ending_signals[] = {SIGHUP,  SIGINT,  SIGQUIT, SIGILL,  SIGTRAP,
                                         SIGABRT, SIGBUS,  SIGFPE,  SIGUSR1, SIGSEGV,
                                         SIGUSR2, SIGALRM, SIGTERM, SIGXCPU};
    const struct sigaction ending = {.sa_handler = on_ending_signal};
    for (gsize i = 0; i < G_N_ELEMENTS(ending_signals); i++) {
        struct sigaction inherited;
        if (sigaction(ending_signals[i], NULL, &inherited) == 0 && inherited.sa_handler == SIG_DFL)
            sigaction(ending_signals[i], &ending, NULL);
    }
    sigaction(SIGPIPE, &ending, NULL);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then a failed write, which gets a message */

    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL | G_LOG_FLAG_RECURSION,
                      on_glib_error, NULL);
    /* Left alone, Jansson would leave out whatever it has no memory for. */
    json_set_alloc_funcs(g_malloc, g_free);
}
