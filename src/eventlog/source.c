/* Any input, piped or compressed, as a plain file that can be read at any offset. */
#include "evstats/error.h"
#include "evstats/eventlog.h"
#include "spool.h"

#include <archive.h>
#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define READ_BYTES (256 << 10)

typedef struct archive Archive;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Archive, archive_read_free)

static const char *describe_fault(Archive *archive)
{
    const char *message = archive_error_string(archive);
    return message ? message : "the data ends early";
}

static Archive *open_archive(int fd, GError **error)
{
    g_autoptr(Archive) archive = archive_read_new();
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_bzip2(archive);
    archive_read_support_format_raw(archive);
    archive_read_support_format_empty(archive);

    struct archive_entry *entry = NULL;
    if (archive_read_open_fd(archive, fd, READ_BYTES) < ARCHIVE_WARN ||
        archive_read_next_header(archive, &entry) < ARCHIVE_WARN) {
        (void)FAIL(error, INPUT, "cannot read or decompress it: %s", describe_fault(archive));
        return NULL;
    }
    if (archive_format(archive) == ARCHIVE_FORMAT_EMPTY) {
        (void)FAIL(error, INPUT, "it is empty");
        return NULL;
    }
    return g_steal_pointer(&archive);
}

/* A stream that breaks off still gives what came before the break. */
static gboolean copy_to_spool(Source *source, Archive *archive, guint64 packed_bytes,
                              ProgressFunc progress, GError **error)
{
    Spool *spool = spool_new(error);
    if (!spool)
        return FALSE;

    const void *bytes = NULL;
    size_t length = 0;
    la_int64_t offset = 0;
    int status;
    while ((status = archive_read_data_block(archive, &bytes, &length, &offset)) == ARCHIVE_OK &&
           spool_append(spool, bytes, length)) {
        source->size_bytes += length;
        if (progress)
            progress((guint64)archive_filter_bytes(archive, -1), packed_bytes);
    }
    if (status != ARCHIVE_EOF)
        source->unpacking_fault = g_strdup(describe_fault(archive));
    source->fd = spool_finish(spool, error);
    return source->fd >= 0;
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

    g_autoptr(Archive) archive = open_archive(fd, error);
    if (!archive)
        return FALSE;
    if (!is_seekable || archive_filter_code(archive, 0) != ARCHIVE_FILTER_NONE)
        return copy_to_spool(source, archive, size_bytes, progress, error);
    source->size_bytes = size_bytes;
    source->fd = dup(fd);
    return source->fd >= 0 || FAIL(error, INPUT, "%s", g_strerror(errno));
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
