/* Events whose length field is wrong in some runtimes: info tables declare one byte too many,
 * and any of them may wrap around 16 bits. */
#include "decoder.h"

#define INFO_TABLE_STRINGS 6
#define LENGTH_WRAP 0x10000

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

static gboolean could_start_event(const Decoder *decoder, const guint8 *bytes, const guint8 *end)
{
    guint16 id = load_be16(bytes);
    return end - bytes < FIXED_HEAD_BYTES ||
           (header_event_bytes(decoder->header, id) != UNDECLARED_EVENT &&
            load_be64(bytes + ID_BYTES) <= decoder->latest_ns);
}

static gsize measure_strings(const Decoder *decoder, const guint8 *event, const guint8 *end,
                             gsize declared)
{
    for (gsize length = declared; length <= (gsize)(end - event); length += LENGTH_WRAP)
        if (event[length - 1] == '\0' && could_start_event(decoder, event + length, end))
            return length;
    return 0;
}

gsize measure_defective(const Decoder *decoder, const guint8 *event, const guint8 *end,
                        gboolean is_block_end)
{
    gsize declared = VARIABLE_HEAD_BYTES + (gsize)load_be16(event + FIXED_HEAD_BYTES);
    gsize length = 0;
    if (load_be16(event) == ID_INFO_TABLE)
        length = measure_info_table(event, end, declared);
    else if (is_block_end)
        length = measure_strings(decoder, event, end, declared);
    return length || !is_block_end ? length : declared;
}
