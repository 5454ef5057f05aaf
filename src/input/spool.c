#include "spool.h"

#include "evstats/error.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <unistd.h>

/* The log is cut into chunks, and each is kept in the lowest slot that is free. */
#define CHUNK_BYTES ((gsize)1 << 20)
#define MEMORY_SLOTS 24
/* Writing over the file's pages is faster than getting new ones, so only later slots go back to
 * the file system. */
#define KEPT_SLOTS (MEMORY_SLOTS + 32)

struct Spool {
    guint8 *memory;
    int fd;
    guint64 size_bytes;

    pthread_mutex_t lock;
    guint64 first_chunk;
    GArray *slots;        /* of guint: where the chunks from first_chunk on are */
    GByteArray *is_taken; /* by slot */
};

static gboolean fail_to_keep(GError **error)
{
    return FAIL(error, OUTPUT, "cannot keep a temporary copy in %s: %s (TMPDIR picks the folder)",
                g_get_tmp_dir(), g_strerror(errno));
}

gboolean temporary_write(int *fd, guint64 offset, const guint8 *bytes, gsize length, GError **error)
{
    if (*fd < 0) {
        g_autofree char *path = g_build_filename(g_get_tmp_dir(), "evstats-XXXXXX", NULL);
        *fd = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, 0600);
        if (*fd < 0 || g_unlink(path) != 0)
            return fail_to_keep(error);
    }
    for (gsize done = 0; done < length;) {
        gssize written = pwrite(*fd, bytes + done, length - done, (off_t)(offset + done));
        if (written < 0)
            return fail_to_keep(error);
        done += (gsize)written;
    }
    return TRUE;
}

gboolean file_read(int fd, guint64 offset, guint8 *bytes, gsize length, GError **error)
{
    for (gsize done = 0; done < length;) {
        gssize got = pread(fd, bytes + done, length - done, (off_t)(offset + done));
        if (got <= 0)
            return FAIL(error, INPUT, "%s",
                        got == 0 ? "it shrank while it was being read" : g_strerror(errno));
        done += (gsize)got;
    }
    return TRUE;
}

Spool *spool_new(void)
{
    Spool *spool = g_new(Spool, 1);
    *spool = (Spool){.memory = g_malloc(MEMORY_SLOTS * CHUNK_BYTES),
                     .fd = -1,
                     .lock = PTHREAD_MUTEX_INITIALIZER,
                     .slots = g_array_new(FALSE, FALSE, sizeof(guint)),
                     .is_taken = g_byte_array_new()};
    return spool;
}

static void add_chunk(Spool *spool)
{
    guint slot = 0;
    while (slot < spool->is_taken->len && spool->is_taken->data[slot])
        slot++;
    g_byte_array_set_size(spool->is_taken, MAX(spool->is_taken->len, slot + 1));
    spool->is_taken->data[slot] = TRUE;
    g_array_append_val(spool->slots, slot);
}

/* Where the byte is or will be, counting through the memory and then the file; -1 if released. */
static gint64 locate(Spool *spool, guint64 offset)
{
    pthread_mutex_lock(&spool->lock);
    guint64 index = offset / CHUNK_BYTES - spool->first_chunk;
    if (index == spool->slots->len)
        add_chunk(spool);
    gint64 place = index < spool->slots->len
                       ? (gint64)(g_array_index(spool->slots, guint, index) * CHUNK_BYTES +
                                  offset % CHUNK_BYTES)
                       : -1;
    pthread_mutex_unlock(&spool->lock);
    return place;
}

gboolean spool_append(Spool *spool, const guint8 *bytes, gsize length, GError **error)
{
    for (gsize part = 0; length; bytes += part, length -= part, spool->size_bytes += part) {
        guint64 place = (guint64)locate(spool, spool->size_bytes);
        part = MIN(length, CHUNK_BYTES - place % CHUNK_BYTES);
        if (place < MEMORY_SLOTS * CHUNK_BYTES)
            memcpy(spool->memory + place, bytes, part);
        else if (!temporary_write(&spool->fd, place - MEMORY_SLOTS * CHUNK_BYTES, bytes, part,
                                  error))
            return FALSE;
    }
    return TRUE;
}

gboolean spool_read(Spool *spool, guint64 offset, guint8 *bytes, gsize length, GError **error)
{
    for (gsize part = 0; length; bytes += part, length -= part, offset += part) {
        gint64 found = locate(spool, offset);
        if (found < 0)
            return FAIL(error, INPUT, "a pipe cannot be read twice");
        guint64 place = (guint64)found;
        part = MIN(length, CHUNK_BYTES - place % CHUNK_BYTES);
        if (place < MEMORY_SLOTS * CHUNK_BYTES)
            memcpy(bytes, spool->memory + place, part);
        else if (!file_read(spool->fd, place - MEMORY_SLOTS * CHUNK_BYTES, bytes, part, error))
            return FALSE;
    }
    return TRUE;
}

void spool_release(Spool *spool, guint64 offset)
{
    pthread_mutex_lock(&spool->lock);
    guint count = 0;
    for (; spool->first_chunk < offset / CHUNK_BYTES; spool->first_chunk++) {
        guint slot = g_array_index(spool->slots, guint, count++);
        spool->is_taken->data[slot] = FALSE;
        if (slot >= KEPT_SLOTS)
            fallocate(spool->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
                      (off_t)((slot - MEMORY_SLOTS) * CHUNK_BYTES), CHUNK_BYTES);
    }
    if (count)
        g_array_remove_range(spool->slots, 0, count);
    pthread_mutex_unlock(&spool->lock);
}

void spool_free(Spool *spool)
{
    if (spool->fd >= 0)
        close(spool->fd);
    g_array_unref(spool->slots);
    g_byte_array_unref(spool->is_taken);
    g_free(spool->memory);
    g_free(spool);
}
