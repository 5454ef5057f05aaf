#include "stream.h"

#define BUFFER_BYTES (256 << 10)

void free_string(gpointer string)
{
    if (string)
        g_string_free(string, TRUE);
}

void stream_init(Stream *stream, FILE *out, TextEncoder encode)
{
    char *buffer = g_malloc(BUFFER_BYTES);
    *stream = (Stream){out,    buffer,
                       buffer, buffer + BUFFER_BYTES,
                       encode, g_ptr_array_new_with_free_func(free_string)};
}

void stream_flush(Stream *stream)
{
    fwrite(stream->buffer, 1, (gsize)(stream->next - stream->buffer), stream->out);
    stream->next = stream->buffer;
}

void stream_make_room(Stream *stream, gsize bytes)
{
    stream_flush(stream);
    if (bytes > (gsize)(stream->end - stream->buffer)) {
        stream->next = stream->buffer = g_realloc(stream->buffer, bytes);
        stream->end = stream->buffer + bytes;
    }
}

void stream_put(Stream *stream, const char *text)
{
    gsize length = strlen(text);
    stream->next = put_bytes(stream_reserve(stream, length), text, length);
}

const GString *stream_window_name(Stream *stream, guint32 id, const char *name)
{
    if (G_UNLIKELY(id >= stream->windows->len))
        g_ptr_array_set_size(stream->windows, (int)id + 1);
    gpointer *encoded = &stream->windows->pdata[id];
    if (G_UNLIKELY(!*encoded))
        *encoded = stream->encode(name);
    return *encoded;
}

void stream_clear(Stream *stream)
{
    g_free(stream->buffer);
    g_ptr_array_unref(stream->windows);
}
