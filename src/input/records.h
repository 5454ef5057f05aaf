/* How long the records in a block are, whatever they mean, and a walk over them. */
#pragma once

#include "header.h"

/* The length of the record that starts before `end`, or UNDECLARED_EVENT. If it reaches past
 * `end`, ask again with that many bytes. `block_rest_bytes` more of the block follow `end`. */
gsize record_length(const Header *header, const guint8 *record, const guint8 *end,
                    guint64 block_rest_bytes, guint64 latest_ns);

typedef struct {
    View *view;
    const Header *header;
    guint64 offset; /* of the next record */
    guint64 end;
    guint64 latest_ns; /* that a record may have */
} Walk;

typedef struct {
    guint64 offset;
    const guint8 *payload; /* if its size is fixed; it lasts until the view is used again */
    guint16 id;
    guint64 time_ns; /* left as it was by a record without a timestamp */
} Record;

/* Steps over one record. FALSE at the end, and at anything but a whole, declared event. */
gboolean walk_on(Walk *walk, Record *record);
/* The same, until it has stepped over a record with this id. */
gboolean walk_to(Walk *walk, guint16 id, Record *record);
