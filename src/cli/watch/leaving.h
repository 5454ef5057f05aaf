/* How evstats leaves a live log: with a report after Ctrl-C, and without hanging its writer. */
#pragma once

#include "evstats/source.h"

typedef struct Leaving Leaving;

/* From here on, the first SIGINT stops the source. If that is a FIFO, a process stands by that
 * empties it once evstats has gone, however it goes, until the writer closes it. One at a time. */
Leaving *leaving_prepare(const Source *source, Stopper *stopper);

void leaving_free(Leaving *leaving);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Leaving, leaving_free)
