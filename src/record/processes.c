#include "processes.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    GPid pid, parent;
    gboolean has_ended;
} Process;

static gboolean read_process(const char *name, Process *process)
{
    g_autofree char *path = g_build_filename("/proc", name, "stat", NULL);
    g_autofree char *text = NULL;
    if (!g_ascii_isdigit(*name) || !g_file_get_contents(path, &text, NULL, NULL))
        return FALSE;
    const char *rest = strrchr(text, ')'); /* "PID (NAME) STATE PARENT ..." */
    if (!rest || strlen(rest) < strlen(") S 1"))
        return FALSE;
    *process =
        (Process){(GPid)strtol(name, NULL, 10), (GPid)strtol(rest + 4, NULL, 10), rest[2] == 'Z'};
    return TRUE;
}

static gboolean has_pid(const GArray *pids, GPid pid)
{
    for (guint i = 0; pids && i < pids->len; i++)
        if (g_array_index(pids, GPid, i) == pid)
            return TRUE;
    return FALSE;
}

GArray *list_descendants(const GArray *spared)
{
    g_autoptr(GArray) all = g_array_new(FALSE, FALSE, sizeof(Process));
    g_autoptr(GDir) entries = g_dir_open("/proc", 0, NULL);
    Process process;
    for (const char *name; entries && (name = g_dir_read_name(entries));)
        if (read_process(name, &process) && !process.has_ended && !has_pid(spared, process.pid))
            g_array_append_val(all, process);

    GArray *found = g_array_new(FALSE, FALSE, sizeof(GPid));
    for (guint done = 0; done <= found->len && done <= all->len; done++) {
        GPid parent = done ? g_array_index(found, GPid, done - 1) : getpid();
        for (guint i = 0; i < all->len; i++)
            if (g_array_index(all, Process, i).parent == parent)
                g_array_append_val(found, g_array_index(all, Process, i).pid);
    }
    return found;
}

GPtrArray *list_open_files(GPid pid)
{
    GPtrArray *targets = g_ptr_array_new_with_free_func(g_free);
    g_autofree char *folder = g_strdup_printf("/proc/%d/fd", pid);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, NULL);
    for (const char *name; entries && (name = g_dir_read_name(entries));) {
        g_autofree char *path = g_build_filename(folder, name, NULL);
        char *target = g_file_read_link(path, NULL);
        if (target)
            g_ptr_array_add(targets, target);
    }
    return targets;
}

static void add_socket_inodes(GPid pid, GHashTable *inodes)
{
    g_autoptr(GPtrArray) targets = list_open_files(pid);
    for (guint i = 0; i < targets->len; i++) {
        if (g_str_has_prefix((char *)targets->pdata[i], "socket:[")) {
            const char *inode = (char *)targets->pdata[i] + strlen("socket:[");
            g_hash_table_add(inodes, g_strndup(inode, strcspn(inode, "]")));
        }
    }
}

/* The pattern matches the line of a listening socket, and its group is the inode. */
static gboolean table_lists_any(const char *path, const char *pattern, GHashTable *inodes)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL))
        return FALSE;
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *inode = g_match_info_fetch(match, 1);
        if (g_hash_table_contains(inodes, inode))
            return TRUE;
    }
    return FALSE;
}

gboolean is_any_listening(const GArray *pids)
{
    static const char tcp_line[] = "^ *\\d+: \\S+ \\S+ 0A(?: +\\S+){5} +(\\d+)";
    static const char unix_line[] = "^\\S+ \\S+ \\S+ 00010000 \\S+ \\S+ +(\\d+)";
    g_autoptr(GHashTable) inodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < pids->len; i++)
        add_socket_inodes(g_array_index(pids, GPid, i), inodes);
    return g_hash_table_size(inodes) && (table_lists_any("/proc/net/tcp", tcp_line, inodes) ||
                                         table_lists_any("/proc/net/tcp6", tcp_line, inodes) ||
                                         table_lists_any("/proc/net/unix", unix_line, inodes));
}
