#include "json_writer.h"

#include "jsonout.h"

#include <math.h>
#include <string.h>

#define BUFFER_BYTES (64 << 10)
/* More than any key with its punctuation and a number. */
#define FIELD_BYTES 256
#define KNOWN_WORDS 16384
#define REAL_DIGITS 15

void json_writer_init(JsonWriter *out, FILE *file)
{
    char *buffer = g_malloc(BUFFER_BYTES + FIELD_BYTES);
    *out = (JsonWriter){.file = file,
                        .next = buffer,
                        .buffer = buffer,
                        .words = g_new0(JsonWord, KNOWN_WORDS),
                        .last_real = NAN};
}

G_GNUC_NO_INLINE void json_writer_flush(JsonWriter *out)
{
    fwrite(out->buffer, 1, (gsize)(out->next - out->buffer), out->file);
    out->next = out->buffer;
}

void json_writer_clear(JsonWriter *out)
{
    json_writer_flush(out);
    g_free(out->buffer);
    g_free(out->words);
}

static inline char *make_room(JsonWriter *out)
{
    if (G_UNLIKELY(out->next >= out->buffer + BUFFER_BYTES))
        json_writer_flush(out);
    return out->next;
}

/* Where the value goes. Once this is inlined, the key's length is a constant. */
G_ALWAYS_INLINE static inline char *begin_field(JsonWriter *out, const char *key)
{
    char *next = make_room(out);
    if (out->needs_comma)
        next = stpcpy(next, ", ");
    out->needs_comma = TRUE;
    if (!key)
        return next;
    *next++ = '"';
    return stpcpy(stpcpy(next, key), "\": ");
}

void emit_line_break(JsonWriter *out, guint indent)
{
    char *next = stpcpy(make_room(out), out->needs_comma ? ",\n" : "\n");
    out->next = (char *)memset(next, ' ', indent) + indent;
    out->needs_comma = FALSE;
}

G_GNUC_NO_INLINE void emit_text(JsonWriter *out, const char *key, const char *text)
{
    if (!text) {
        emit_null(out, key);
        return;
    }
    char *quoted = quote_json(text);
    out->next = begin_field(out, key);
    if (strlen(quoted) <= FIELD_BYTES / 2) {
        out->next = stpcpy(out->next, quoted);
    } else {
        json_writer_flush(out);
        fputs(quoted, out->file);
    }
    free(quoted);
}

/* Fails if it is too long. */
G_GNUC_NO_INLINE static gboolean learn_word(JsonWord *known, const char *word)
{
    char *quoted = quote_json(word);
    gsize length = g_strlcpy(known->quoted, quoted, sizeof known->quoted);
    free(quoted);
    known->text = length < sizeof known->quoted ? word : NULL;
    known->length = length;
    return known->text != NULL;
}

void emit_word(JsonWriter *out, const char *key, const char *word)
{
    JsonWord *known = &out->words[(guintptr)word % KNOWN_WORDS];
    if (!word || (G_UNLIKELY(known->text != word) && !learn_word(known, word)))
        emit_text(out, key, word);
    else
        out->next = (char *)memcpy(begin_field(out, key), known->quoted, sizeof known->quoted) +
                    known->length;
}

void emit_word_as_key(JsonWriter *out, const char *word)
{
    emit_word(out, NULL, word);
    out->next = stpcpy(out->next, ": ");
    out->needs_comma = FALSE;
}

/* What "%.15g" gives for 0 and for 1 to 10^14, in a tenth of the time, and with ".0" if it is
 * whole. The value is a binary fraction, so that integers can scale and round it exactly. */
G_GNUC_NO_INLINE static char *put_real(char *next, double value)
{
    guint64 whole = (guint64)value, scale = G_GUINT64_CONSTANT(1000000000000000);
    for (guint64 power = 1; power <= whole; power *= 10)
        scale /= 10;
    guint64 fraction = (guint64)((value - (double)whole) * 0x1p52) << 12;
    unsigned __int128 scaled = (unsigned __int128)fraction * scale;
    guint64 decimals = (guint64)(scaled >> 64), rest = (guint64)scaled;
    decimals += rest > (G_GUINT64_CONSTANT(1) << 63) - (decimals & 1);

    char *point = put_decimal(next, whole + (decimals == scale));
    if (!decimals || decimals == scale)
        return stpcpy(point, ".0");
    next = put_decimal(point, scale + decimals); /* its leading 1 keeps the zeros after it */
    *point = '.';
    while (next[-1] == '0')
        next--;
    return next;
}

void emit_real(JsonWriter *out, const char *key, double value)
{
    out->next = begin_field(out, key);
    if (!signbit(value) && (value == 0 || (value >= 1 && value < 1e14))) {
        out->next = put_real(out->next, value);
        return;
    }
    if (value != out->last_real) {
        g_autoptr(json_t) real = json_real_or_null(value);
        gsize length = json_dumpb(real, out->last_real_text, sizeof out->last_real_text - 1,
                                  JSON_ENCODE_ANY | JSON_REAL_PRECISION(REAL_DIGITS));
        out->last_real_text[length] = '\0';
        out->last_real = value;
    }
    out->next = stpcpy(out->next, out->last_real_text);
}

void emit_boolean(JsonWriter *out, const char *key, gboolean value)
{
    emit_boolean_or_null(out, key, TRUE, value);
}

void emit_boolean_or_null(JsonWriter *out, const char *key, gboolean is_known, gboolean value)
{
    out->next = stpcpy(begin_field(out, key), !is_known ? "null" : value ? "true" : "false");
}

void emit_null(JsonWriter *out, const char *key)
{
    out->next = stpcpy(begin_field(out, key), "null");
}

void emit_count(JsonWriter *out, const char *key, guint64 value)
{
    emit_count_or_null(out, key, TRUE, value);
}

void emit_count_or_null(JsonWriter *out, const char *key, gboolean is_known, guint64 value)
{
    char *next = begin_field(out, key);
    out->next = is_known ? put_decimal(next, value) : stpcpy(next, "null");
}

static inline void begin(JsonWriter *out, const char *key, const char *bracket)
{
    out->next = stpcpy(begin_field(out, key), bracket);
    out->needs_comma = FALSE;
}

static inline void end(JsonWriter *out, const char *bracket)
{
    out->next = stpcpy(make_room(out), bracket);
    out->needs_comma = TRUE;
}

void begin_object(JsonWriter *out, const char *key)
{
    begin(out, key, "{");
}

gboolean begin_object_or_null(JsonWriter *out, const char *key, gboolean is_known)
{
    if (is_known)
        begin_object(out, key);
    else
        emit_null(out, key);
    return is_known;
}

void end_object(JsonWriter *out)
{
    end(out, "}");
}

void begin_array(JsonWriter *out, const char *key)
{
    begin(out, key, "[");
}

void end_array(JsonWriter *out)
{
    end(out, "]");
}
