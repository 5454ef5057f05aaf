#include "flushing.h"

#include "processes.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>

static char *read_proc_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

/* The operation of the futex call that the thread waits in, or -1. */
static long futex_operation(const char *thread_folder)
{
    g_autofree char *text = read_proc_file(thread_folder, "syscall");
    g_auto(GStrv) words = g_strsplit(text ? text : "", " ", 4);
    if (g_strv_length(words) < 4 || strtol(words[0], NULL, 10) != SYS_futex)
        return -1;
    return strtol(words[2], NULL, 16);
}

static gboolean is_timer_waiting(const char *process_folder)
{
    g_autofree char *folder = g_build_filename(process_folder, "task", NULL);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *tid; entries && (tid = g_dir_read_name(entries));) {
        g_autofree char *thread_folder = g_build_filename(folder, tid, NULL);
        g_autofree char *name = read_proc_file(thread_folder, "comm");
        if (g_strcmp0(name, "ghc_ticker\n") == 0)
            return futex_operation(thread_folder) >= 0;
    }
    return FALSE;
}

static gboolean has_io_manager(GPid pid)
{
    g_autoptr(GPtrArray) targets = list_open_files(pid);
    return g_ptr_array_find_with_equal_func(targets, "anon_inode:[eventpoll]", g_str_equal, NULL);
}

/* Of the waits for a futex, only that of pthread_join() is not a private one. */
gboolean is_stuck_in_last_flush(GPid pid)
{
    g_autofree char *folder = g_strdup_printf("/proc/%d", pid);
    long operation = futex_operation(folder);
    return operation >= 0 && !(operation & FUTEX_PRIVATE_FLAG) && is_timer_waiting(folder) &&
           !has_io_manager(pid);
}
