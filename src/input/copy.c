#include "copy.h"

#include "spool.h"

#include <pthread.h>
#include <unistd.h>

#define COPIED_PIECE_BYTES (1 << 20)

struct Copy {
    GByteArray *next_piece;
    pthread_t writer;
    gboolean has_writer; /* then the rest is the writer's */
    GByteArray *piece;
    int fd;
    guint64 size_bytes;
    GError *error;
};

Copy *copy_new(void)
{
    Copy *copy = g_new(Copy, 1);
    *copy = (Copy){.next_piece = g_byte_array_new(), .piece = g_byte_array_new(), .fd = -1};
    return copy;
}

static void *write_piece(void *data)
{
    Copy *copy = data;
    temporary_write(&copy->fd, copy->size_bytes, copy->piece->data, copy->piece->len, &copy->error);
    copy->size_bytes += copy->piece->len;
    return NULL;
}

static gboolean wait_for_writer(Copy *copy, GError **error)
{
    if (copy->has_writer)
        pthread_join(copy->writer, NULL);
    copy->has_writer = FALSE;
    if (copy->error)
        g_propagate_error(error, g_error_copy(copy->error));
    return !copy->error;
}

static gboolean start_writer(Copy *copy, GError **error)
{
    if (!wait_for_writer(copy, error))
        return FALSE;
    GByteArray *written = copy->piece;
    copy->piece = copy->next_piece;
    copy->next_piece = g_byte_array_set_size(written, 0);
    copy->has_writer = pthread_create(&copy->writer, NULL, write_piece, copy) == 0;
    if (!copy->has_writer)
        write_piece(copy);
    return TRUE;
}

gboolean copy_append(Copy *copy, const guint8 *bytes, gsize length, GError **error)
{
    g_byte_array_append(copy->next_piece, bytes, (guint)length);
    return copy->next_piece->len < COPIED_PIECE_BYTES || start_writer(copy, error);
}

gboolean copy_finish(Copy *copy, int *fd, guint64 *size_bytes, GError **error)
{
    if ((copy->next_piece->len && !start_writer(copy, error)) || !wait_for_writer(copy, error))
        return FALSE;
    *fd = g_steal_fd(&copy->fd);
    *size_bytes = copy->size_bytes;
    return TRUE;
}

void copy_free(Copy *copy)
{
    wait_for_writer(copy, NULL);
    if (copy->fd >= 0)
        close(copy->fd);
    g_clear_error(&copy->error);
    g_byte_array_unref(copy->piece);
    g_byte_array_unref(copy->next_piece);
    g_free(copy);
}
