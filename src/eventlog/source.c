/* Any input, piped or compressed, as a plain file that can be read at any offset. */
#include "evstats/error.h"
#include "evstats/eventlog.h"
#include "spool.h"
#include "unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_BYTES (256 << 10)

typedef struct {
    Source *source;
    int fd;
    GByteArray *bytes;
    guint64 read_bytes, total_bytes;
    ProgressFunc progress;
    Spool *spool;
} Copy;

static gboolean read_more(gpointer data, GError **error)
{
    Copy *copy = data;
    g_byte_array_set_size(copy->bytes, READ_BYTES);
    gsize done = 0;
    for (gssize got = 1; got && done < UNPACK_HEAD_BYTES; done += (gsize)got)
        if ((got = read(copy->fd, copy->bytes->data + done, READ_BYTES - done)) < 0)
            return FAIL(error, INPUT, "%s", g_strerror(errno));
    g_byte_array_set_size(copy->bytes, (guint)done);
    copy->read_bytes += done;
    if (copy->progress)
        copy->progress(copy->read_bytes, copy->total_bytes);
    return TRUE;
}

static gboolean keep(gpointer data, const guint8 *bytes, gsize length, GError **error)
{
    Copy *copy = data;
    if (!copy->spool && !(copy->spool = spool_new(error)))
        return FALSE;
    copy->source->size_bytes += length;
    return spool_append(copy->spool, bytes, length) ||
           spool_finish(g_steal_pointer(&copy->spool), error) >= 0;
}

static gboolean copy_if_needed(Copy *copy, GError **error)
{
    if (!read_more(copy, error))
        return FALSE;
    if (!copy->bytes->len)
        return FAIL(error, INPUT, "it is empty");
    UnpackResult result = unpack(&(Unpacking){copy->bytes, read_more, keep, copy}, error);
    if (result == UNPACK_CUT)
        copy->source->unpacking_fault = g_strdup("the compressed data ends early");
    if (result != UNPACK_NEEDLESS)
        return result != UNPACK_FAILED;
    copy->source->size_bytes = copy->total_bytes;
    while (!copy->total_bytes && copy->bytes->len)
        if (!keep(copy, copy->bytes->data, copy->bytes->len, error) || !read_more(copy, error))
            return FALSE;
    return TRUE;
}

static gboolean adopt(Source *source, int fd, ProgressFunc progress, GError **error)
{
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return FAIL(error, INPUT, "%s", g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return FAIL(error, INPUT, "it is a folder, not a file");
    gboolean is_seekable = S_ISREG(status.st_mode) && lseek(fd, 0, SEEK_CUR) == 0;
    guint64 size_bytes = is_seekable ? (guint64)status.st_size : 0;
#ifdef F_SETPIPE_SZ
    fcntl(fd, F_SETPIPE_SZ, 1 << 20); /* lets the writer work while the copy is made */
#endif

    g_autoptr(GByteArray) bytes = g_byte_array_new();
    Copy copy = {source, fd, bytes, .total_bytes = size_bytes, .progress = progress};
    gboolean is_copied = copy_if_needed(&copy, error);
    if (copy.spool) {
        source->fd = spool_finish(copy.spool, is_copied ? error : NULL);
        return is_copied && source->fd >= 0;
    }
    source->fd = dup(fd);
    return is_copied && (source->fd >= 0 || FAIL(error, INPUT, "%s", g_strerror(errno)));
}

Source *source_open(const char *path, ProgressFunc progress, GError **error)
{
    g_autoptr(Source) source = g_new0(Source, 1);
    source->fd = -1;
    int fd = g_str_equal(path, "-") ? dup(STDIN_FILENO) : g_open(path, O_RDONLY, 0);
    gboolean is_open = adopt(source, fd, progress, error);
    if (fd >= 0)
        close(fd);
    return is_open ? g_steal_pointer(&source) : NULL;
}

gboolean source_read(const Source *source, guint64 offset, void *bytes, gsize length,
                     GError **error)
{
    for (gsize done = 0; done < length;) {
        gssize got = pread(source->fd, (char *)bytes + done, length - done, (off_t)(offset + done));
        if (got <= 0)
            return FAIL(error, INPUT, "%s",
                        got == 0 ? "it shrank while it was being read" : g_strerror(errno));
        done += (gsize)got;
    }
    return TRUE;
}

void source_free(Source *source)
{
    if (source->fd >= 0)
        close(source->fd);
    g_free(source->unpacking_fault);
    g_free(source);
}
