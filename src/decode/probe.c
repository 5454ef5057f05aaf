/* The records of Evstats.hs and evstats_probe.c; see docs/record-format.md. */
#include "decoder.h"

#define MAX_HEX_DIGITS 15

/* A digit's value plus one, so that 0 is "no digit". */
static const guint8 hex_values[256] = {
    ['0'] = 1, ['1'] = 2,  ['2'] = 3,  ['3'] = 4,  ['4'] = 5,  ['5'] = 6,  ['6'] = 7,  ['7'] = 8,
    ['8'] = 9, ['9'] = 10, ['a'] = 11, ['b'] = 12, ['c'] = 13, ['d'] = 14, ['e'] = 15, ['f'] = 16,
};

/* Reads " 1f", " -1f" or " ?" into *event, and returns what follows it, or NULL. */
static inline const guint8 *read_figure(const guint8 *text, const guint8 *end, Event *event)
{
    if (end - text < 2 || *text++ != ' ')
        return NULL;
    if (*text == '?') {
        event->detail |= USAGE_UNKNOWN;
        return text + 1;
    }
    gboolean is_negative = *text == '-';
    const guint8 *digits = text += is_negative;
    guint64 value = 0;
    for (; text < end && hex_values[*text]; text++)
        value = value << 4 | (hex_values[*text] - 1U);
    event->value = is_negative ? -value : value;
    return text > digits && text - digits <= MAX_HEX_DIGITS ? text : NULL;
}

static gboolean read_usage(Decoder *decoder, const guint8 *text, const guint8 *end, guint flags)
{
    guint counter = 0;
    for (; text && text < end && counter < COUNTER_COUNT; counter++)
        text = read_figure(text, end, emit(decoder, EVENT_USAGE, 0, 0, counter | flags));
    return text == end && counter > COUNTER_ALLOC;
}

/* Like read_figure(), for a number that is known, and at most `limit`. `text` may be NULL. */
static inline const guint8 *read_number(const guint8 *text, const guint8 *end, guint64 limit,
                                        guint64 *number)
{
    Event figure = {0};
    text = text ? read_figure(text, end, &figure) : NULL;
    *number = figure.value;
    return figure.detail || figure.value > limit ? NULL : text;
}

static gboolean read_code_sample(Decoder *decoder, const guint8 *text, const guint8 *end)
{
    guint64 key, address, ticks;
    text = read_number(text, end, G_MAXUINT32, &key);
    text = read_number(text, end, G_MAXINT64, &address);
    text = read_number(text, end, G_MAXUINT8, &ticks);
    emit(decoder, EVENT_CODE_SAMPLE, (guint32)key, address, (guint)ticks);
    return text == end && ticks > 0;
}

static gboolean read_binary(Decoder *decoder, const guint8 *text, const guint8 *end)
{
    guint64 key;
    text = read_number(text, end, G_MAXUINT32, &key);
    if (!text || text == end || *text != ' ')
        return FALSE;
    emit_text(decoder, EVENT_BINARY, (guint32)key, text + 1, (gsize)(end - text) - 1);
    return TRUE;
}

gboolean decode_probe(Decoder *decoder, const guint8 *text, gsize length)
{
    if (length < strlen(PROBE_PREFIX "m 0"))
        return FALSE;
    const guint8 *end = text + length;
    const guint8 *fields = text + strlen(PROBE_PREFIX) + 1;
    Event *first = decoder->out;
    gboolean is_record = FALSE;
    switch (fields[-1]) {
    case 'a':
        is_record = read_figure(fields, end, emit(decoder, EVENT_WINDOW_ALLOC, 0, 0, 0)) == end;
        break;
    case 'w':
        is_record = read_figure(fields, end, emit(decoder, EVENT_CALL_WAIT, 0, 0, 0)) == end;
        break;
    case 'm':
        is_record = read_usage(decoder, fields, end, 0);
        break;
    case 's':
    case 'f':
        is_record = read_usage(decoder, fields, end, USAGE_ENDS_SLICE);
        break;
    case 'p':
        is_record = read_code_sample(decoder, fields, end);
        break;
    case 'b':
        is_record = read_binary(decoder, fields, end);
        break;
    case 'n':
        emit_text(decoder, EVENT_COUNTER_NAMES, 0, fields + 1, (gsize)(end - fields) - 1);
        is_record = *fields == ' ';
        break;
    default:
        break;
    }
    if (!is_record)
        decoder->out = first;
    return is_record;
}
