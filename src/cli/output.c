#include "output.h"

#include "evstats/error.h"
#include "evstats/render.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char *volatile live_draft_path;

static void remove_draft_and_die(int signal_number)
{
    if (live_draft_path)
        unlink(live_draft_path);
    signal(signal_number, SIG_DFL);
    raise(signal_number);
}

static gboolean is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

static gboolean is_an_input(const struct stat *target, char **inputs)
{
    struct stat input;
    for (; *inputs; inputs++)
        if ((g_str_equal(*inputs, "-") ? fstat(STDIN_FILENO, &input) : stat(*inputs, &input)) ==
                0 &&
            is_same_file(&input, target))
            return TRUE;
    return FALSE;
}

/* `existing` is NULL for a new file. A link stays a link, and a file keeps its mode. */
static FILE *open_draft(Output *output, const char *path, const struct stat *existing)
{
    static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP};
    for (gsize i = 0; i < G_N_ELEMENTS(ending_signals); i++)
        if (signal(ending_signals[i], remove_draft_and_die) == SIG_IGN)
            signal(ending_signals[i], SIG_IGN);

    output->path = existing ? realpath(path, NULL) : g_strdup(path);
    if (!output->path || (existing && access(path, W_OK) != 0))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *draft_path = g_build_filename(folder, ".evstats-XXXXXX", NULL);
    int fd = g_mkstemp_full(draft_path, O_WRONLY, 0666);
    if (fd < 0)
        return NULL;
    live_draft_path = output->draft_path = g_steal_pointer(&draft_path);
    if (existing)
        fchmod(fd, existing->st_mode & 0777);
    return fdopen(fd, "w");
}

Output *output_open(const char *path, char **inputs, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);
    struct stat target, standard;
    gboolean is_named = path && !g_str_equal(path, "-");
    gboolean exists = is_named && stat(path, &target) == 0;
    if (exists && S_ISREG(target.st_mode) && is_an_input(&target, inputs)) {
        (void)FAIL(error, USAGE, "-o %s would overwrite the input", path);
        return NULL;
    }

    if (!is_named ||
        (exists && fstat(STDOUT_FILENO, &standard) == 0 && is_same_file(&standard, &target)))
        output->stream = stdout;
    else if (exists && !S_ISREG(target.st_mode))
        output->stream = fopen(path, "w");
    else
        output->stream = open_draft(output, path, exists ? &target : NULL);
    if (!output->stream) {
        (void)FAIL(error, OUTPUT, "cannot write %s: %s", path, g_strerror(errno));
        return NULL;
    }
    return g_steal_pointer(&output);
}

gboolean output_commit(Output *output, GError **error)
{
    if (!render_check_output(output->stream, error))
        return FALSE;
    if (!output->draft_path)
        return TRUE;
    if (fclose(g_steal_pointer(&output->stream)) != 0 ||
        g_rename(output->draft_path, output->path) != 0)
        return FAIL(error, OUTPUT, "cannot write %s: %s", output->path, g_strerror(errno));
    live_draft_path = NULL;
    g_clear_pointer(&output->draft_path, g_free);
    return TRUE;
}

void output_free(Output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->draft_path)
        g_unlink(output->draft_path);
    live_draft_path = NULL;
    g_free(output->draft_path);
    g_free(output->path);
    g_free(output);
}
