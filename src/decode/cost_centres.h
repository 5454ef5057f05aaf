/* What a profiled build logs with +RTS -p. A record that is too short for its fields is skipped, as
 * it was no reason to doubt the rest. It is inline for the decoder's fast loop. */
#pragma once

#include "decoder.h"

enum {
    COST_CENTRE_ID_BYTES = 4,
    STACK_SAMPLE_HEAD_BYTES = 13, /* capability, tick number and depth */
};

static inline void decode_cost_centre(Decoder *decoder, const guint8 *payload, gsize size)
{
    if (size > COST_CENTRE_ID_BYTES)
        emit_text(decoder, EVENT_COST_CENTRE, load_be32(payload), payload + COST_CENTRE_ID_BYTES,
                  size - COST_CENTRE_ID_BYTES);
}

/* Returns whether it gave an event. */
G_ALWAYS_INLINE static inline gboolean decode_stack_sample(Decoder *decoder, const guint8 *payload,
                                                           gsize size)
{
    const guint8 *stack = payload + STACK_SAMPLE_HEAD_BYTES;
    gsize stack_bytes = (gsize)stack[-1] * COST_CENTRE_ID_BYTES;
    guint32 capability = load_be32(payload);
    if (STACK_SAMPLE_HEAD_BYTES + stack_bytes > size || capability >= MAX_CAPABILITIES)
        return FALSE;
    Event *sample = emit_text(decoder, EVENT_STACK_SAMPLE, stack_bytes ? load_be32(stack) : 0,
                              stack, stack_bytes);
    sample->text.capability = (guint16)capability;
    sample->detail = 1;
    return TRUE;
}
