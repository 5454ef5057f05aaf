#include "jsonout.h"

#include <math.h>

/* ASCII keeps control characters of every range away from a terminal. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

static int put_bytes(const char *bytes, size_t length, void *out)
{
    for (; length > 0; length--)
        putc_unlocked(*bytes++, out);
    return 0;
}

void write_json_value(FILE *out, json_t *value)
{
    json_dump_callback(value, put_bytes, out, DUMP_FLAGS);
    json_decref(value);
}

void write_json_members(FILE *out, json_t *object)
{
    json_dump_callback(object, put_bytes, out, DUMP_FLAGS | JSON_EMBED);
    json_decref(object);
}

void begin_json_item(FILE *out, gsize index, int indent)
{
    fprintf(out, "%s\n%*s", index ? "," : "", indent, "");
}

void write_json_items(FILE *out, gsize count, int indent, ItemWrite *write, gconstpointer data)
{
    for (gsize i = 0; i < count && !ferror(out); i++) {
        begin_json_item(out, i, indent);
        write(out, i, data);
    }
}

json_t *json_real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

char *quote_json(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(json_t) string = json_string_nocheck(valid);
    return json_dumps(string, DUMP_FLAGS);
}
