#include "spool.h"

#include "evstats/error.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define BUFFER_COUNT 4
#define BUFFER_BYTES (512 << 10)

struct Spool {
    int fd;
    int write_errno;           /* atomic */
    GThreadPool *writer;       /* NULL if no thread was to be had */
    GAsyncQueue *free_buffers; /* of GByteArray */
    GByteArray *filling;
};

static gboolean fail_to_spool(int number, GError **error)
{
    return FAIL(error, OUTPUT, "cannot keep a temporary copy in %s: %s (TMPDIR picks the folder)",
                g_get_tmp_dir(), g_strerror(number));
}

static void write_buffer(gpointer item, gpointer data)
{
    GByteArray *buffer = item;
    Spool *spool = data;
    for (gssize done = 0, written = 0; done < buffer->len && written >= 0; done += written) {
        written = write(spool->fd, buffer->data + done, buffer->len - (gsize)done);
        if (written < 0)
            g_atomic_int_set(&spool->write_errno, errno);
    }
    g_async_queue_push(spool->free_buffers, g_byte_array_set_size(buffer, 0));
}

static GThreadPool *start_writer(Spool *spool)
{
    g_autoptr(GError) error = NULL;
    GThreadPool *writer = g_thread_pool_new(write_buffer, spool, 1, TRUE, &error);
    if (error && writer)
        g_thread_pool_free(writer, TRUE, FALSE);
    return error ? NULL : writer;
}

Spool *spool_new(GError **error)
{
    g_autofree char *path = g_build_filename(g_get_tmp_dir(), "evstats-XXXXXX", NULL);
    int fd = g_mkstemp(path);
    if (fd < 0 || g_unlink(path) != 0) {
        fail_to_spool(errno, error);
        if (fd >= 0)
            close(fd);
        return NULL;
    }

    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.fd = fd,
                     .writer = start_writer(spool),
                     .free_buffers = g_async_queue_new_full((GDestroyNotify)g_byte_array_unref),
                     .filling = g_byte_array_new()};
    for (int i = 1; i < BUFFER_COUNT; i++)
        g_async_queue_push(spool->free_buffers, g_byte_array_new());
    return spool;
}

gboolean spool_append(Spool *spool, const guint8 *bytes, gsize length)
{
    g_byte_array_append(spool->filling, bytes, (guint)length);
    if (spool->filling->len >= BUFFER_BYTES) {
        if (spool->writer)
            g_thread_pool_push(spool->writer, spool->filling, NULL);
        else
            write_buffer(spool->filling, spool);
        spool->filling = g_async_queue_pop(spool->free_buffers);
    }
    return !g_atomic_int_get(&spool->write_errno);
}

int spool_finish(Spool *spool, GError **error)
{
    if (spool->writer)
        g_thread_pool_free(spool->writer, FALSE, TRUE);
    write_buffer(spool->filling, spool);
    int fd = spool->fd;
    if (spool->write_errno) {
        fail_to_spool(spool->write_errno, error);
        close(fd);
        fd = -1;
    }
    g_async_queue_unref(spool->free_buffers);
    g_free(spool);
    return fd;
}
