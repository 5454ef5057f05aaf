/*
 * A fault of GHC's runtime, seen in 9.6 and 9.10: its timer ticks once more after the scheduler has
 * shut down. If a flush is due at that tick, it waits for the capabilities for ever.
 */
#pragma once

#include <glib.h>

/* Whether the process is in that state: its I/O managers are gone, its main thread waits for
 * another to end, and its timer waits too. */
gboolean is_stuck_in_last_flush(GPid pid);
