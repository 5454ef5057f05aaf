#include "output.h"

#include "endings.h"
#include "evstats/error.h"
#include "evstats/render.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define MAX_LINKS 40

static gboolean is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

gboolean output_spares(const Output *output, const char *input, GError **error)
{
    struct stat status;
    if (output->replaces_file &&
        (g_str_equal(input, "-") ? fstat(STDIN_FILENO, &status) : stat(input, &status)) == 0 &&
        is_same_file(&status, &output->replaced))
        return FAIL(error, USAGE, "-o would overwrite an input");
    return TRUE;
}

char *follow_links(const char *path)
{
    g_autofree char *place = g_strdup(path);
    for (guint i = 0; i < MAX_LINKS; i++) {
        g_autofree char *target = g_file_read_link(place, NULL);
        if (!target)
            return g_steal_pointer(&place);
        g_autofree char *folder = g_path_get_dirname(place);
        g_free(place);
        place = g_build_filename(g_path_is_absolute(target) ? "/" : folder, target, NULL);
    }
    errno = ELOOP;
    return NULL;
}

gboolean is_same_place(const char *a, const char *b)
{
    g_autofree char *a_folder = g_path_get_dirname(a);
    g_autofree char *b_folder = g_path_get_dirname(b);
    g_autofree char *a_name = g_path_get_basename(a);
    g_autofree char *b_name = g_path_get_basename(b);
    struct stat a_status, b_status;
    return g_str_equal(a_name, b_name) && stat(a_folder, &a_status) == 0 &&
           stat(b_folder, &b_status) == 0 && is_same_file(&a_status, &b_status);
}

/* `existing` is NULL for a new file. A link stays a link, and a file keeps its mode. */
static FILE *open_draft(Output *output, const char *path, const struct stat *existing)
{
    output->path = follow_links(path);
    if (!output->path || (existing && access(path, W_OK) != 0))
        return NULL;
    g_autofree char *folder = g_path_get_dirname(output->path);
    g_autofree char *draft_path = g_build_filename(folder, ".evstats-XXXXXX", NULL);
    int fd = g_mkstemp_full(draft_path, O_WRONLY | O_CLOEXEC, 0666);
    if (fd < 0)
        return NULL;
    output->draft_path = g_steal_pointer(&draft_path);
    temporary_track(output->draft_path);
    if (existing)
        fchmod(fd, existing->st_mode & 0777);
    return fdopen(fd, "w");
}

Output *output_open(const char *path, GError **error)
{
    g_autoptr(Output) output = g_new0(Output, 1);
    struct stat target, standard;
    gboolean is_named = path && !g_str_equal(path, "-");
    gboolean exists = is_named && stat(path, &target) == 0;
    output->replaces_file = exists && S_ISREG(target.st_mode);
    if (output->replaces_file)
        output->replaced = target;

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

static gboolean put_in_place(Output *output, gboolean is_whole, GError **error)
{
    if (!render_check_output(output->stream, error))
        return FALSE;
    if (!output->draft_path)
        return TRUE;
    if ((is_whole && fclose(g_steal_pointer(&output->stream)) != 0) ||
        g_rename(output->draft_path, output->path) != 0)
        return FAIL(error, OUTPUT, "cannot write %s: %s", output->path, g_strerror(errno));
    temporary_forget(output->draft_path);
    g_clear_pointer(&output->draft_path, g_free);
    return TRUE;
}

gboolean output_publish(Output *output, GError **error)
{
    return put_in_place(output, FALSE, error);
}

gboolean output_commit(Output *output, GError **error)
{
    return put_in_place(output, TRUE, error);
}

void output_free(Output *output)
{
    if (output->stream && output->stream != stdout)
        fclose(output->stream);
    if (output->draft_path)
        g_unlink(output->draft_path);
    temporary_forget(output->draft_path);
    g_free(output->draft_path);
    g_free(output->path);
    g_free(output);
}
