/* Where the log of a program that evstats runs is read while it is being written. */
#pragma once

#include "evstats/record.h"
#include "evstats/source.h"

typedef struct {
    Stopper *stopper; /* ends the log once the program is over */
    int fd;           /* keeps a FIFO open, whoever else comes and goes */
    gboolean is_fifo;
    gint has_log, is_over; /* atomic */
} Tap;

/* Makes how->log_path a FIFO or, if the log is to be kept, a file; and has the recording tell the
 * tap of its end. */
Tap *tap_new(RecordOptions *how, gboolean is_kept, GError **error);

/* Waits for the log's first byte. NULL with no error if the program ended without one. */
Source *tap_open(Tap *tap, const char *path, GError **error);

/* For a log that is no longer read: throws it away until the program is over. */
void tap_drain(const Tap *tap);

void tap_free(Tap *tap);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tap, tap_free)
