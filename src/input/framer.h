/* Finds a log's blocks one by one, as its bytes come, and hands them to the streams. A segment
 * runs from a header to its end marker. Where no block starts, it looks for the next that does. */
#pragma once

#include "streams.h"

/* The two most extreme of the markers' times: one alone may be damaged. */
typedef struct {
    guint64 first_ns, second_ns;
} Extremes;

typedef struct {
    View view;
    LogInfo *info;
    guint64 offset; /* of what comes next */

    /* The present segment. */
    Header header;
    Streams streams;
    gboolean has_end_marker;
    Extremes starts, ends;
    guint64 first_event_ns;
    guint64 last_block; /* where the block that ends at offset starts, or 0 */
    guint last_stream;
    guint loose_streams;
    guint excess_capability; /* one past the limit that a marker named, or 0 */
} Framer;

/* Reads the header at framer->offset, in place of the present segment. */
gboolean framer_open_segment(Framer *framer, GError **error);

/* Whether framer_step() would return without waiting, if the log is in order. */
gboolean framer_is_ready(Framer *framer);
/* Takes one block, skips one hole, or closes the streams at the segment's end. */
gboolean framer_step(Framer *framer, GError **error);

/* Gives a live source back what has been read. */
void framer_release(Framer *framer);

/* From the segment's start up to end_ns, or to its last marker's time if that is earlier. */
guint64 framer_duration_ns(const Framer *framer, guint64 last_event_ns, guint64 end_ns);

/* After a segment. */
gboolean framer_is_at_end(Framer *framer);
gboolean framer_is_stopped(const Framer *framer);

void framer_clear(Framer *framer);
