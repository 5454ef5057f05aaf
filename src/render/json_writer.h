/*
 * Writes JSON field by field into a buffer. A report can have tens of millions of fields, and
 * building them as Jansson's values first takes ten times as long. Jansson escapes the strings.
 *
 * A `key` is written as it is, so it must be a literal. It is NULL in an array, and after
 * emit_word_as_key().
 */
#pragma once

#include "numbers.h"

#include <stdio.h>

typedef struct {
    const char *text;
    gsize length;
    char quoted[32];
} JsonWord;

typedef struct {
    FILE *file;
    char *next;
    char *buffer;
    gboolean needs_comma;
    JsonWord *words; /* by their address */
    double
        last_real; /* that Jansson was asked for: most rows of a long profile have equal shares */
    char last_real_text[32];
} JsonWriter;

void json_writer_init(JsonWriter *out, FILE *file);
void json_writer_flush(JsonWriter *out);
/* Also flushes. */
void json_writer_clear(JsonWriter *out);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(JsonWriter, json_writer_clear)

/* Puts what comes next on a line of its own. */
void emit_line_break(JsonWriter *out, guint indent);

/* null for NULL. */
void emit_text(JsonWriter *out, const char *key, const char *text);
/* The same for text that recurs, and stays as it is at its address while the writer lasts. */
void emit_word(JsonWriter *out, const char *key, const char *word);
void emit_word_as_key(JsonWriter *out, const char *word);
/* With 15 significant digits; null unless it is finite. */
void emit_real(JsonWriter *out, const char *key, double value);
void emit_boolean(JsonWriter *out, const char *key, gboolean value);
void emit_boolean_or_null(JsonWriter *out, const char *key, gboolean is_known, gboolean value);
void emit_null(JsonWriter *out, const char *key);
void emit_count(JsonWriter *out, const char *key, guint64 value);
void emit_count_or_null(JsonWriter *out, const char *key, gboolean is_known, guint64 value);

void begin_object(JsonWriter *out, const char *key);
/* Returns `is_known`: whether there is an object to fill and end. */
gboolean begin_object_or_null(JsonWriter *out, const char *key, gboolean is_known);
void end_object(JsonWriter *out);
void begin_array(JsonWriter *out, const char *key);
void end_array(JsonWriter *out);
