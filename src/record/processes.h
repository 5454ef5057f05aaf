/* What /proc says of the processes that descend from this one. */
#pragma once

#include <glib.h>

/* The GPids of those that are alive, but for the GPids in `spared` and what descends from them. */
GArray *list_descendants(const GArray *spared);

/* Whether one of them waits for connections, on a TCP or Unix socket. */
gboolean is_any_listening(const GArray *pids);

/* Of each file that the process has open: its path, or a text such as "socket:[1234]". */
GPtrArray *list_open_files(GPid pid);
