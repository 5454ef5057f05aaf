/* What a profiled build logs with +RTS -p. */
#include "decoder.h"

enum {
    ID_FIELD_BYTES = 4,
    SAMPLE_HEAD_BYTES = 13, /* capability, tick number and depth */
};

/* One that is too short for its fields is skipped, as it was no reason to doubt the rest. */
void decode_cost_centres(Decoder *decoder, guint16 id, const guint8 *payload, gsize size)
{
    if (id == ID_COST_CENTRE && size > ID_FIELD_BYTES) {
        emit_text(decoder, EVENT_COST_CENTRE, load_be32(payload), payload + ID_FIELD_BYTES,
                  size - ID_FIELD_BYTES);
    } else if (id == ID_COST_CENTRE_SAMPLE && size >= SAMPLE_HEAD_BYTES) {
        gsize stack_bytes = (gsize)payload[SAMPLE_HEAD_BYTES - 1] * ID_FIELD_BYTES;
        guint32 capability = load_be32(payload);
        if (stack_bytes > size - SAMPLE_HEAD_BYTES || capability >= MAX_CAPABILITIES)
            return;
        emit_text(decoder, EVENT_STACK_SAMPLE, capability, payload + SAMPLE_HEAD_BYTES,
                  stack_bytes);
        decoder->out[-1].detail = 1;
    }
}
