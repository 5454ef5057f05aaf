#include "spawn.h"

#include "command.h"
#include "evstats/error.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

static void prepare_child(gpointer data)
{
    const RecordOptions *options = data;
    if (options && options->output_fd)
        dup2(options->output_fd, STDOUT_FILENO);
    if (options && options->error_fd)
        dup2(options->error_fd, STDERR_FILENO);
    for (int number = 1; number < NSIG; number++)
        if (signal(number, SIG_DFL) == SIG_IGN && number == SIGHUP)
            signal(number, SIG_IGN);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* The descriptors that the caller inherited and the arguments name, as a shell's <(...) does. */
static GArray *list_named_fds(char **arguments)
{
    GArray *fds = g_array_new(FALSE, FALSE, sizeof(int));
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (; *arguments; arguments++) {
        char *name = strstr(*arguments, "/dev/fd/");
        guint64 number;
        if (name &&
            g_ascii_string_to_unsigned(name + strlen("/dev/fd/"), 10, 3, G_MAXINT, &number, NULL) &&
            fcntl((int)number, F_GETFD) == 0 && g_hash_table_add(seen, name))
            g_array_append_vals(fds, &(int){(int)number}, 1);
    }
    return fds;
}

static GPid spawn(char **arguments, char **environment, gboolean has_input,
                  const RecordOptions *options, GError **error)
{
    g_autoptr(GArray) fds = list_named_fds(arguments);
    const int *kept = fds->len ? &g_array_index(fds, int, 0) : NULL;
    GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                        (has_input ? G_SPAWN_CHILD_INHERITS_STDIN : 0);
    g_autoptr(GError) fault = NULL;
    GPid pid = 0;
    if (g_spawn_async_with_pipes_and_fds(NULL, (const char *const *)arguments,
                                         (const char *const *)environment, flags, prepare_child,
                                         (gpointer)options, -1, -1, -1, kept, kept, fds->len, &pid,
                                         NULL, NULL, NULL, &fault))
        return pid;
    (void)FAIL(error, INPUT, "%s", fault->message);
    return 0;
}

GPid spawn_program(const RecordOptions *options, GError **error)
{
    g_auto(GStrv) arguments = command_with_flags(options);
    g_auto(GStrv) environment = g_get_environ();
    for (char **setting = options->environment; setting && *setting; setting++) {
        g_auto(GStrv) parts = g_strsplit(*setting, "=", 2);
        environment = g_environ_setenv(environment, parts[0], parts[1], TRUE);
    }
    if (options->wants_profile)
        environment = g_environ_setenv(environment, "EVSTATS_PROFILE", "1", TRUE);
    return spawn(arguments, environment, !options->has_no_input, options, error);
}

GPid spawn_load(const RecordOptions *options, GError **error)
{
    char *arguments[] = {"/bin/sh", "-c", (char *)options->load_command, NULL};
    return spawn(arguments, NULL, FALSE, options, error);
}

GPid spawn_witness(void)
{
    GPid pid = fork();
    if (pid != 0)
        return MAX(pid, 0);
    prepare_child(NULL);
    for (;;)
        pause();
}
