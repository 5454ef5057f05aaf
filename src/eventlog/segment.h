/* The layout of one segment of a log, from a header to its end marker: where each stream's blocks
 * lie. It is found by hopping from block to block, and knows nothing of what events mean. */
#pragma once

#include "header.h"

/* Whole blocks, of which the first and the last belong to the stream; or events without a
 * marker. Only the last block may be shorter than its marker says. */
typedef struct {
    guint64 start;
    guint64 end;
    guint holes_before; /* in the segment; any hole may have held a block of this stream */
} Extent;

typedef struct {
    Header header;
    GArray *extents[MAX_STREAMS]; /* of Extent; NULL for a stream without blocks */
    guint stream_count;
    guint holes;
    gboolean has_end_marker;
    guint64 start_ns; /* when its first buffer was opened */
    guint64 end_ns;   /* when its last one was closed */
    guint64 end_offset;
} Segment;

/* Maps the blocks from offset, just after segment->header, and notes holes and a cut in *info. */
gboolean segment_map(Segment *segment, View *view, guint64 offset, LogInfo *info, GError **error);

void segment_clear(Segment *segment);

void log_info_add_damage(LogInfo *info, guint64 offset, guint64 bytes, const char *reason);
