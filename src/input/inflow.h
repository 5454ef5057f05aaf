/* The bytes of a log that is still being written: to a pipe or socket, which a thread of its own
 * drains into a spool, or to a file that is followed. */
#pragma once

#include "evstats/source.h"

typedef struct Inflow Inflow;

#define PIECE_BYTES (1 << 20)

/* Replaces *bytes with what fd has next, once it has some: none at its end, or if stopper is
 * stopped first. */
gboolean read_next(int fd, const Stopper *stopper, guint max_bytes, GByteArray *bytes,
                   GError **error);

/* fd must outlive the inflow. `head` is what has been read of a pipe, or NULL for a file. */
Inflow *inflow_new(int fd, const GByteArray *head, const SourceOptions *options, GError **error);

/* Waits for the bytes before `end`, and returns how many there are: fewer only at the end. */
guint64 inflow_wait(Inflow *inflow, guint64 end, GError **error);
/* Whether inflow_wait() would return at once. */
gboolean inflow_is_ready(Inflow *inflow, guint64 end);
gboolean inflow_read(Inflow *inflow, guint64 offset, guint8 *bytes, gsize length, GError **error);
/* Nothing before offset will be read again. */
void inflow_release(Inflow *inflow, guint64 offset);

/* The log has an end marker before offset, so a followed file is over unless it goes on already. */
void inflow_note_end_marker(Inflow *inflow, guint64 offset);
gboolean inflow_is_stopped(const Inflow *inflow);

/* From any thread: ends the log here, for a reader that is being freed. */
void inflow_abandon(Inflow *inflow);
void inflow_free(Inflow *inflow);
