#include "records.h"

#define INFO_TABLE_STRINGS 6
#define LENGTH_WRAP 0x10000
#define SKIPPED_BYTES (64 << 10)

static gsize measure_info_table(const guint8 *event, const guint8 *end, gsize declared)
{
    const guint8 *next = event + VARIABLE_HEAD_BYTES + sizeof(guint64);
    for (int i = 0; i < INFO_TABLE_STRINGS; i++) {
        next = next < end ? memchr(next, '\0', (gsize)(end - next)) : NULL;
        if (!next)
            return 0;
        next++;
    }
    gsize written = (gsize)(next - event);
    gsize excess = (declared - written) % LENGTH_WRAP;
    return excess <= 1 ? written : declared;
}

static gboolean could_start_event(const Header *header, const guint8 *bytes, const guint8 *end,
                                  guint64 latest_ns)
{
    guint16 id = load_be16(bytes);
    return end - bytes < FIXED_HEAD_BYTES || (header_event_bytes(header, id) != UNDECLARED_EVENT &&
                                              load_be64(bytes + ID_BYTES) <= latest_ns);
}

static gsize measure_strings(const Header *header, const guint8 *event, const guint8 *end,
                             gsize declared, guint64 latest_ns)
{
    for (gsize length = declared; length <= (gsize)(end - event); length += LENGTH_WRAP)
        if (event[length - 1] == '\0' && could_start_event(header, event + length, end, latest_ns))
            return length;
    return 0;
}

/* Info tables may declare one byte too many, and any of these may wrap around 16 bits. */
static gboolean may_misstate_length(guint16 id)
{
    return id == ID_INFO_TABLE || id == ID_PROGRAM_ARGS || id == ID_PROGRAM_ENV;
}

G_GNUC_NO_INLINE static gsize measure(const Header *header, const guint8 *record, const guint8 *end,
                                      guint64 block_rest_bytes, guint64 latest_ns, gsize declared)
{
    gsize available = (gsize)(end - record);
    guint16 id = load_be16(record);
    gsize length;
    if (declared > available)
        return declared - (id == ID_INFO_TABLE && declared == available + 1 && !block_rest_bytes);

    gboolean has_all = !block_rest_bytes || available >= MAX_BLOCK_BYTES;
    if (id == ID_INFO_TABLE)
        length = measure_info_table(record, end, declared);
    else
        length = has_all ? measure_strings(header, record, end, declared, latest_ns) : 0;
    return length    ? length
           : has_all ? declared
                     : available + MIN(block_rest_bytes, MAX_BLOCK_BYTES);
}

gsize record_length(const Header *header, const guint8 *record, const guint8 *end,
                    guint64 block_rest_bytes, guint64 latest_ns)
{
    gsize available = (gsize)(end - record);
    guint16 id = load_be16(record);
    gsize length = available < ID_BYTES ? ID_BYTES : header_event_bytes(header, id);
    if (length != VARIABLE_EVENT)
        return length;
    if (available < VARIABLE_HEAD_BYTES)
        return VARIABLE_HEAD_BYTES;
    gsize declared = VARIABLE_HEAD_BYTES + (gsize)load_be16(record + FIXED_HEAD_BYTES);
    return may_misstate_length(id)
               ? measure(header, record, end, block_rest_bytes, latest_ns, declared)
               : declared;
}

gboolean walk_on(Walk *walk, Record *record)
{
    guint64 rest_bytes = walk->end - walk->offset;
    gsize available = 0;
    gsize length = MIN(rest_bytes, VARIABLE_HEAD_BYTES);
    const guint8 *bytes = NULL;
    while (length > available) {
        available = length;
        if (length > rest_bytes || length == UNDECLARED_EVENT ||
            !(bytes = view_at(walk->view, walk->offset, available)))
            return FALSE;
        /* Such a record is measured against all that follows it. */
        length =
            may_misstate_length(load_be16(bytes)) && available < MIN(rest_bytes, MAX_BLOCK_BYTES)
                ? MIN(rest_bytes, MAX_BLOCK_BYTES)
                : record_length(walk->header, bytes, bytes + available, rest_bytes - available,
                                walk->latest_ns);
    }
    if (!bytes || load_be16(bytes) == ID_BLOCK_MARKER)
        return FALSE;
    *record = (Record){walk->offset, bytes + FIXED_HEAD_BYTES, load_be16(bytes), record->time_ns};
    if (header_has_timestamp(walk->header, record->id))
        record->time_ns = load_be64(bytes + ID_BYTES);
    walk->offset += length;
    return TRUE;
}

/* Up to the end of a piece of the source, so that no piece is read twice. */
static void skip_others(Walk *walk, guint16 wanted_id)
{
    gsize bytes = MIN(walk->end - walk->offset, SKIPPED_BYTES - walk->offset % SKIPPED_BYTES);
    const guint8 *first = bytes ? view_at(walk->view, walk->offset, bytes) : NULL;
    gsize done = 0;
    while (first && bytes - done >= VARIABLE_HEAD_BYTES) {
        guint16 id = load_be16(first + done);
        gsize length = header_event_bytes(walk->header, id);
        if (length == VARIABLE_EVENT)
            length = VARIABLE_HEAD_BYTES + (gsize)load_be16(first + done + FIXED_HEAD_BYTES);
        if (id == wanted_id || id == ID_BLOCK_MARKER || may_misstate_length(id) ||
            length > bytes - done)
            break;
        done += length;
    }
    walk->offset += done;
}

gboolean walk_to(Walk *walk, guint16 id, Record *record)
{
    do {
        skip_others(walk, id);
        if (!walk_on(walk, record))
            return FALSE;
    } while (record->id != id);
    return TRUE;
}
