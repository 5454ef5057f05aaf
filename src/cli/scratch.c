#include "scratch.h"

#include "endings.h"
#include "evstats/error.h"

#include <errno.h>
#include <glib/gstdio.h>

Scratch *scratch_new(const char *parent, GError **error)
{
    parent = parent ? parent : g_get_tmp_dir();
    g_autofree char *here = g_get_current_dir();
    g_autofree char *folder =
        g_build_filename(g_path_is_absolute(parent) ? "/" : here, parent, ".evstats-XXXXXX", NULL);
    if (!g_mkdtemp(folder)) {
        (void)FAIL(error, OUTPUT, "cannot write a log in %s: %s", parent, g_strerror(errno));
        return NULL;
    }
    Scratch *scratch = g_new(Scratch, 1);
    scratch->log_path = g_build_filename(folder, "run.eventlog", NULL);
    scratch->folder = g_steal_pointer(&folder);
    temporary_track(scratch->folder);
    temporary_track(scratch->log_path);
    return scratch;
}

gboolean scratch_has_log(const Scratch *scratch)
{
    return g_file_test(scratch->log_path, G_FILE_TEST_EXISTS);
}

gboolean scratch_keep_log(const Scratch *scratch, const char *path, GError **error)
{
    return g_rename(scratch->log_path, path) == 0 ||
           FAIL(error, OUTPUT, "cannot keep the log as %s: %s", path, g_strerror(errno));
}

void scratch_free(Scratch *scratch)
{
    g_unlink(scratch->log_path);
    g_rmdir(scratch->folder);
    temporary_forget(scratch->log_path);
    temporary_forget(scratch->folder);
    g_free(scratch->log_path);
    g_free(scratch->folder);
    g_free(scratch);
}
