#include "jsonout.h"

#include <math.h>

/* ASCII keeps control characters of every range away from a terminal. */
#define DUMP_FLAGS (JSON_ENCODE_ANY | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15))

#define MIN_HALF_ITEMS 32
#define MAX_HALF_ITEMS 512
#define MAX_WAITING_BYTES (4 << 20)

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

typedef struct {
    FILE *out;
    gsize next, end;
    int indent;
    ItemWrite *write;
    gconstpointer data;
} Items;

static void write_next(Items *items)
{
    begin_json_item(items->out, items->next, items->indent);
    items->write(items->out, items->next++, items->data);
}

static gpointer write_ahead(gpointer data)
{
    Items *items = data;
    while (items->next < items->end && ftell(items->out) < MAX_WAITING_BYTES)
        write_next(items);
    return NULL;
}

/* Writes `half` items, while another thread gets up to as many more ready in memory. */
static void write_in_halves(Items *items, gsize half)
{
    g_autofree char *text = NULL;
    size_t length = 0;
    gsize middle = items->next + half;
    Items later = *items;
    later.out = open_memstream(&text, &length);
    later.next = middle;
    later.end = middle + half;
    GThread *helper = later.out ? g_thread_try_new("json", write_ahead, &later, NULL) : NULL;
    while (items->next < middle)
        write_next(items);
    if (helper)
        g_thread_join(helper);
    if (later.out && !(ferror(later.out) | fclose(later.out))) {
        fwrite(text, 1, length, items->out);
        items->next = later.next;
    }
}

void write_json_items(FILE *out, gsize count, int indent, ItemWrite *write, gconstpointer data)
{
    Items items = {out, 0, count, indent, write, data};
    while (items.next < count && !ferror(out)) {
        gsize half = MIN((count - items.next) / 2, MAX_HALF_ITEMS);
        if (half < MIN_HALF_ITEMS)
            write_next(&items);
        else
            write_in_halves(&items, half);
    }
}

json_t *json_real_or_null(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *json_count_or_null(gboolean is_known, guint64 value)
{
    return is_known ? json_integer((json_int_t)value) : json_null();
}

char *quote_json(const char *text)
{
    g_autoptr(json_t) string = json_string(text);
    return json_dumps(string, DUMP_FLAGS);
}
