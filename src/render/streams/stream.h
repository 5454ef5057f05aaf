/* What the formats with a row per sample share: a buffer, and names that are encoded once. */
#pragma once

#include "evstats/render.h"

#include <string.h>

typedef GString *(*TextEncoder)(const char *text);

typedef struct {
    FILE *out;
    char *next;
    char *buffer;
    char *end;
    TextEncoder encode;
    GPtrArray *windows; /* encoded names, by id */
} Stream;

void stream_init(Stream *stream, FILE *out, TextEncoder encode);
void stream_flush(Stream *stream);
void stream_clear(Stream *stream);

void stream_make_room(Stream *stream, gsize bytes);

/* Where so many bytes may be written; the caller then moves `next` past those that were. */
static inline char *stream_reserve(Stream *stream, gsize bytes)
{
    if (G_UNLIKELY((gsize)(stream->end - stream->next) < bytes))
        stream_make_room(stream, bytes);
    return stream->next;
}

static inline char *put_bytes(char *out, const char *bytes, gsize length)
{
    return (char *)memcpy(out, bytes, length) + length;
}

#define PUT_LITERAL(out, literal) put_bytes(out, literal, sizeof(literal) - 1)

void stream_put(Stream *stream, const char *text);

const GString *stream_window_name(Stream *stream, guint32 id, const char *name);

/* A GDestroyNotify for a GString or NULL. */
void free_string(gpointer string);
