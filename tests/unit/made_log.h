/* Logs as a threaded runtime of GHC 9.2 or later writes them, for tests of the reader. */
#pragma once

#include "evstats/reader.h"
#include "input/format.h"

#include <unistd.h>

#define MADE_CAPABILITIES 4

typedef struct {
    GByteArray *bytes; /* what has been written */
    guint64 now_ns;
    guint capabilities;
    guint markers;
    /* By capability, and then the process-wide one. */
    GByteArray *buffers[MADE_CAPABILITIES + 1];
    guint64 opened_ns[MADE_CAPABILITIES + 1];
} MadeLog;

static inline void put_number(GByteArray *bytes, guint64 number, guint size)
{
    number = GUINT64_TO_BE(number);
    g_byte_array_append(bytes, (guint8 *)&number + sizeof number - size, size);
}

static inline void put_text(GByteArray *bytes, const char *text, gsize length)
{
    g_byte_array_append(bytes, (const guint8 *)text, (guint)length);
}

static inline void made_event(MadeLog *log, guint buffer, guint id, guint64 payload, guint size)
{
    put_number(log->buffers[buffer], id, 2);
    put_number(log->buffers[buffer], log->now_ns += 1000, 8);
    put_number(log->buffers[buffer], payload, size);
}

static inline void made_add_capability(MadeLog *log, gboolean is_logged)
{
    log->opened_ns[log->capabilities] = ++log->now_ns;
    if (is_logged)
        made_event(log, MADE_CAPABILITIES, ID_CAP_CREATE, log->capabilities, 2);
    log->capabilities++;
}

static inline MadeLog made_log_begin(guint capabilities, gboolean is_mid_run)
{
    static const guint sizes[][2] = {{ID_RUN_THREAD, 4},
                                     {ID_STOP_THREAD, 6},
                                     {ID_BLOCK_MARKER, 14},
                                     {ID_CAP_CREATE, 2},
                                     {ID_USER_MSG, VARIABLE_SIZE}};
    MadeLog log = {g_byte_array_new(), .now_ns = 1, .opened_ns[MADE_CAPABILITIES] = 1};
    put_text(log.bytes, HEADER_START, 8);
    for (gsize i = 0; i < G_N_ELEMENTS(sizes); i++) {
        put_text(log.bytes, "etb", 4);
        put_number(log.bytes, sizes[i][0] << 16 | sizes[i][1], 4);
        put_text(log.bytes, "\0\0\0\0\0\0\0\0ete", 12);
    }
    put_text(log.bytes, "hete" HEADER_END, 12);
    for (guint i = 0; i <= MADE_CAPABILITIES; i++)
        log.buffers[i] = g_byte_array_new();
    while (log.capabilities < capabilities)
        made_add_capability(&log, !is_mid_run);
    return log;
}

static inline void made_write(MadeLog *log, guint buffer)
{
    put_number(log->bytes, ID_BLOCK_MARKER, 2);
    put_number(log->bytes, log->opened_ns[buffer], 8);
    put_number(log->bytes, BLOCK_MARKER_BYTES + log->buffers[buffer]->len, 4);
    put_number(log->bytes, log->now_ns += 100, 8);
    put_number(log->bytes, buffer == MADE_CAPABILITIES ? PROCESS_CAPABILITY : buffer, 2);
    g_byte_array_append(log->bytes, log->buffers[buffer]->data, log->buffers[buffer]->len);
    g_byte_array_set_size(log->buffers[buffer], 0);
    log->opened_ns[buffer] = log->now_ns += 100;
}

static inline void made_flush(MadeLog *log)
{
    made_write(log, MADE_CAPABILITIES);
    made_write(log, MADE_CAPABILITIES);
    for (guint i = 0; i < log->capabilities; i++)
        made_write(log, i);
}

/* A slice with so many markers, of a few names. */
static inline void made_slice(MadeLog *log, guint capability, guint markers)
{
    made_event(log, capability, ID_RUN_THREAD, capability + 1, 4);
    for (guint i = 0; i < markers; i++, log->markers++) {
        char text[] = "START:x";
        text[6] = (char)('a' + log->markers / 7 % 26);
        made_event(log, capability, ID_USER_MSG, strlen(text), 2);
        put_text(log->buffers[capability], text, strlen(text));
    }
    made_event(log, capability, ID_STOP_THREAD, (capability + 1) << 16 | 3, 6);
}

static inline void made_exit(MadeLog *log)
{
    for (guint i = 0; i < log->capabilities; i++)
        made_write(log, i);
    put_number(log->buffers[MADE_CAPABILITIES], ID_END_OF_LOG, 2);
    made_write(log, MADE_CAPABILITIES);
}

/* Writes out what the log has written since the last call. */
static inline void made_send(MadeLog *log, int fd)
{
    g_assert_cmpint(write(fd, log->bytes->data, log->bytes->len), ==, log->bytes->len);
    g_byte_array_set_size(log->bytes, 0);
}

static inline void made_log_clear(MadeLog *log)
{
    g_byte_array_unref(log->bytes);
    for (guint i = 0; i <= MADE_CAPABILITIES; i++)
        g_byte_array_unref(log->buffers[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MadeLog, made_log_clear)

static inline Source *open_descriptor(int fd, const SourceOptions *options)
{
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", fd);
    g_autoptr(GError) error = NULL;
    Source *source = source_open_with(path, options, &error);
    g_assert_no_error(error);
    return source;
}
