/* Writes JSON a row at a time, so that a large report is never whole in memory. */
#pragma once

#include "evstats/render.h"

/* Both take over the value. The second leaves out an object's braces. */
void write_json_value(FILE *out, json_t *value);
void write_json_members(FILE *out, json_t *object);

/* Starts the item with this index on a line of its own. */
void begin_json_item(FILE *out, gsize index, int indent);

/* Writes `count` items, each on a line of its own. */
typedef void ItemWrite(FILE *out, gsize index, gconstpointer data);
void write_json_items(FILE *out, gsize count, int indent, ItemWrite *write, gconstpointer data);

/* null for NAN. */
json_t *json_real_or_null(double value);

/* A string with its quotes. The caller frees it with free(). */
char *quote_json(const char *text);
