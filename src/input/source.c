#include "evstats/source.h"

#include "copy.h"
#include "evstats/error.h"
#include "format.h"
#include "inflow.h"
#include "spool.h"
#include "unpack.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* Of a plain file, it only tells the kind. */
#define FIRST_PIECE_BYTES (16 << 10)

/* An input on its way to a Source. */
typedef struct {
    Source *source;
    const SourceOptions *options;
    int fd;
    guint64 file_bytes; /* 0 unless it can be seeked */
    GByteArray *bytes;  /* the latest that were read */
    guint64 read_bytes;
    Copy *copy;
} Input;

static int connect_to(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (g_strlcpy(address.sun_path, path, sizeof address.sun_path) >= sizeof address.sun_path) {
        errno = ENAMETOOLONG;
        return -1;
    }
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof address) == 0)
        return fd;
    close(fd);
    return -1;
}

/* A FIFO is opened without waiting for its writer, so that a stop can end that wait. */
static int open_path(const char *path)
{
    struct stat status;
    if (g_str_equal(path, "-"))
        return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
    if (stat(path, &status) == 0 && S_ISSOCK(status.st_mode))
        return connect_to(path);
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

static gboolean read_more(gpointer data, GError **error)
{
    Input *input = data;
    guint max_bytes = input->read_bytes ? PIECE_BYTES : FIRST_PIECE_BYTES;
    if (!read_next(input->fd, input->options->stopper, max_bytes, input->bytes, error))
        return FALSE;
    input->read_bytes += input->bytes->len;
    if (input->options->progress)
        input->options->progress(input->read_bytes, input->file_bytes);
    return TRUE;
}

static gboolean read_head(Input *input, GError **error)
{
    g_autoptr(GByteArray) head = g_byte_array_new();
    do {
        if (!read_more(input, error))
            return FALSE;
        g_byte_array_append(head, input->bytes->data, input->bytes->len);
    } while (input->bytes->len && head->len < UNPACK_HEAD_BYTES);
    g_byte_array_append(g_byte_array_set_size(input->bytes, 0), head->data, head->len);
    return TRUE;
}

static gboolean keep(gpointer data, const guint8 *bytes, gsize length, GError **error)
{
    return copy_append(((Input *)data)->copy, bytes, length, error);
}

static gboolean adopt_copy(Input *input, GError **error)
{
    return copy_finish(input->copy, &input->source->fd, &input->source->size_bytes, error);
}

static gboolean could_be_log(const GByteArray *head)
{
    return head->len >= UNPACK_HEAD_BYTES && (memcmp(head->data, HEADER_MAGIC, TAG_BYTES) == 0 ||
                                              load_be16(head->data) == ID_BLOCK_MARKER);
}

static gboolean adopt_plain(Input *input, gboolean is_file, GError **error)
{
    Source *source = input->source;
    gboolean is_live = is_file ? input->options->follow : could_be_log(input->bytes);
    if (!is_live && !input->bytes->len)
        return FAIL(error, INPUT, "it is empty");
    if (!is_live && !is_file) {
        while (input->bytes->len)
            if (!keep(input, input->bytes->data, input->bytes->len, error) ||
                !read_more(input, error))
                return FALSE;
        return adopt_copy(input, error);
    }
    source->fd = g_steal_fd(&input->fd);
    if (is_live)
        source->inflow =
            inflow_new(source->fd, is_file ? NULL : input->bytes, input->options, error);
    else
        source->size_bytes = input->file_bytes;
    return !is_live || source->inflow;
}

static gboolean adopt(Input *input, GError **error)
{
    struct stat status;
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return FAIL(error, INPUT, "%s", g_strerror(errno));
    if (S_ISDIR(status.st_mode))
        return FAIL(error, INPUT, "it is a folder, not a file");
    gboolean is_file = S_ISREG(status.st_mode) && lseek(input->fd, 0, SEEK_CUR) == 0;
    input->file_bytes = is_file ? (guint64)status.st_size : 0;
    if (!read_head(input, error))
        return FALSE;

    UnpackResult result = unpack(&(Unpacking){input->bytes, read_more, keep, input}, error);
    if (result == UNPACK_CUT)
        input->source->unpacking_fault = "the compressed data ends early";
    return result == UNPACK_NEEDLESS ? adopt_plain(input, is_file, error)
                                     : result != UNPACK_FAILED && adopt_copy(input, error);
}

Source *source_open_with(const char *path, const SourceOptions *options, GError **error)
{
    g_autoptr(Source) source = g_new0(Source, 1);
    g_autoptr(GByteArray) bytes = g_byte_array_new();
    g_autoptr(Copy) copy = copy_new();
    source->fd = -1;
    Input input = {source, options, open_path(path), .bytes = bytes, .copy = copy};
    gboolean is_open = adopt(&input, error);
    if (input.fd >= 0)
        close(input.fd);
    return is_open ? g_steal_pointer(&source) : NULL;
}

Source *source_open(const char *path, ProgressFunc progress, GError **error)
{
    return source_open_with(path, &(SourceOptions){.progress = progress}, error);
}

gboolean source_read(const Source *source, guint64 offset, void *bytes, gsize length,
                     GError **error)
{
    return source->inflow ? inflow_read(source->inflow, offset, bytes, length, error)
                          : file_read(source->fd, offset, bytes, length, error);
}

void source_free(Source *source)
{
    g_clear_pointer(&source->inflow, inflow_free);
    if (source->fd >= 0)
        close(source->fd);
    g_free(source);
}
