#include "inflow.h"

#include "evstats/error.h"
#include "evstats/log_info.h"
#include "spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLLOW_INTERVAL_MS 20
/* A writer that gets this far ahead of the reader is slowed down, so that a fast one such as cat
 * does not fill the disk; but only to about 65 MB/s, which a program doing real work stays under.
 */
#define AHEAD_BYTES (4 << 20)
#define MAX_DELAY_NS_PER_BYTE 15

struct Stopper {
    int fd; /* an eventfd, readable once it is stopped */
    gint is_announced;
};

struct Inflow {
    int fd;
    const Stopper *stopper;
    Stopper *abandonment;
    guint64 max_spooled_bytes;
    Spool *spool; /* NULL for a file */
    GByteArray *piece;
    pthread_t thread;
    gboolean has_thread; /* else whoever waits fetches the bytes */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    guint64 size_bytes;
    guint64 wanted_bytes;
    guint64 released_bytes;
    guint64 end_marker_offset;
    gboolean is_over;
    GError *error;
};

Stopper *stopper_new(GError **error)
{
    Stopper stopper = {.fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (stopper.fd >= 0)
        return g_memdup2(&stopper, sizeof stopper);
    (void)FAIL(error, INPUT, "%s", g_strerror(errno));
    return NULL;
}

void stopper_stop(Stopper *stopper)
{
    stopper_announce(stopper);
    stopper_end(stopper);
}

void stopper_announce(Stopper *stopper)
{
    g_atomic_int_set(&stopper->is_announced, TRUE);
}

void stopper_end(Stopper *stopper)
{
    int saved_errno = errno;
    eventfd_write(stopper->fd, 1);
    errno = saved_errno;
}

void stopper_free(Stopper *stopper)
{
    close(stopper->fd);
    g_free(stopper);
}

/* Waits for fd, which may be -1, or for either stopper. Returns whether fd is readable. */
static gboolean wait_for(int fd, const Stopper *first, const Stopper *second, int timeout_ms)
{
    struct pollfd waits[] = {{fd, POLLIN, 0},
                             {first ? first->fd : -1, POLLIN, 0},
                             {second ? second->fd : -1, POLLIN, 0}};
    TEMP_FAILURE_RETRY(poll(waits, G_N_ELEMENTS(waits), timeout_ms));
    return waits[0].revents != 0;
}

static gboolean is_stopped(const Stopper *stopper)
{
    return stopper && wait_for(stopper->fd, NULL, NULL, 0);
}

gboolean read_next(int fd, const Stopper *stopper, guint max_bytes, GByteArray *bytes,
                   GError **error)
{
    g_byte_array_set_size(bytes, max_bytes);
    gssize got;
    do
        got = wait_for(fd, stopper, NULL, -1) ? read(fd, bytes->data, bytes->len) : 0;
    while (got < 0 && (errno == EINTR || errno == EAGAIN));
    g_byte_array_set_size(bytes, (guint)MAX(got, 0));
    return got >= 0 || errno == ECONNRESET || FAIL(error, INPUT, "%s", g_strerror(errno));
}

/* Of the next three, each is called without the lock, and returns whether more may come. */

static gboolean publish(Inflow *inflow, guint64 size_bytes, gboolean is_last, GError *error)
{
    pthread_mutex_lock(&inflow->lock);
    gboolean was_short = inflow->size_bytes < inflow->wanted_bytes;
    inflow->size_bytes = size_bytes;
    if (!error && inflow->spool &&
        size_bytes - inflow->released_bytes > inflow->max_spooled_bytes) {
        g_autofree char *limit =
            g_format_size_full(inflow->max_spooled_bytes, G_FORMAT_SIZE_IEC_UNITS);
        (void)FAIL(&error, LIMIT, "it is past the limit of %s that may wait to be read: %s", limit,
                   inflow->wanted_bytes + AHEAD_BYTES < size_bytes
                       ? "the log comes faster than its report is taken"
                       : "a capability has written nothing for that long. Let the program flush "
                         "its log, or write it to a file");
    }
    inflow->error = error;
    gboolean is_over = inflow->is_over |= is_last || error;
    if (is_over || (was_short && size_bytes >= inflow->wanted_bytes))
        pthread_cond_broadcast(&inflow->changed);
    pthread_mutex_unlock(&inflow->lock);
    return !is_over;
}

/* What has come by the time of a stop is still taken. */
static gboolean drain_some(Inflow *inflow)
{
    GError *error = NULL;
    GByteArray *piece = g_byte_array_set_size(inflow->piece, 0);
    gboolean is_readable = wait_for(inflow->fd, inflow->stopper, inflow->abandonment, -1);
    gboolean is_last = is_stopped(inflow->stopper);
    gboolean is_kept = is_readable && read_next(inflow->fd, NULL, PIECE_BYTES, piece, &error) &&
                       spool_append(inflow->spool, piece->data, piece->len, &error);
    return publish(inflow, inflow->size_bytes + (is_kept ? piece->len : 0), is_last || !piece->len,
                   error);
}

static gboolean follow_some(Inflow *inflow)
{
    GError *error = NULL;
    gboolean is_last = is_stopped(inflow->stopper);
    struct stat status;
    if (fstat(inflow->fd, &status) != 0 || (guint64)status.st_size < inflow->size_bytes) {
        (void)FAIL(&error, INPUT, "it shrank while it was being read: a new run may have begun");
        return publish(inflow, inflow->size_bytes, TRUE, error);
    }
    guint64 size_bytes = (guint64)status.st_size;
    is_last |= size_bytes && size_bytes == inflow->end_marker_offset;
    if (!is_last && size_bytes == inflow->size_bytes)
        wait_for(-1, inflow->stopper, inflow->abandonment, FOLLOW_INTERVAL_MS);
    return publish(inflow, size_bytes, is_last, NULL);
}

static void let_reader_catch_up(Inflow *inflow)
{
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += (long)inflow->piece->len * MAX_DELAY_NS_PER_BYTE;
    until.tv_sec += until.tv_nsec / (long)NS_PER_SECOND;
    until.tv_nsec %= (long)NS_PER_SECOND;
    pthread_mutex_lock(&inflow->lock);
    while (inflow->size_bytes > inflow->wanted_bytes + AHEAD_BYTES && !inflow->is_over &&
           pthread_cond_timedwait(&inflow->changed, &inflow->lock, &until) == 0)
        continue;
    pthread_mutex_unlock(&inflow->lock);
}

static void *drain(void *inflow)
{
    while (drain_some(inflow))
        let_reader_catch_up(inflow);
    return NULL;
}

Inflow *inflow_new(int fd, const GByteArray *head, const SourceOptions *options, GError **error)
{
    Stopper *abandonment = stopper_new(error);
    if (!abandonment)
        return NULL;
    Inflow *inflow = g_new(Inflow, 1);
    *inflow = (Inflow){.fd = fd,
                       .stopper = options->stopper,
                       .abandonment = abandonment,
                       .max_spooled_bytes = options->max_spooled_bytes ? options->max_spooled_bytes
                                                                       : MAX_SPOOLED_BYTES,
                       .piece = g_byte_array_new(),
                       .lock = PTHREAD_MUTEX_INITIALIZER};
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&inflow->changed, &steady);
    if (head) {
        fcntl(fd, F_SETPIPE_SZ, PIECE_BYTES);
        inflow->spool = spool_new();
        spool_append(inflow->spool, head->data, head->len, NULL); /* it fits the memory */
        inflow->size_bytes = head->len;
        inflow->has_thread = pthread_create(&inflow->thread, NULL, drain, inflow) == 0;
    }
    return inflow;
}

guint64 inflow_wait(Inflow *inflow, guint64 end, GError **error)
{
    pthread_mutex_lock(&inflow->lock);
    gboolean was_ahead = inflow->size_bytes > inflow->wanted_bytes + AHEAD_BYTES;
    inflow->wanted_bytes = MAX(inflow->wanted_bytes, end);
    if (was_ahead && inflow->size_bytes <= inflow->wanted_bytes + AHEAD_BYTES)
        pthread_cond_broadcast(&inflow->changed);
    while (inflow->size_bytes < end && !inflow->is_over) {
        if (inflow->has_thread) {
            pthread_cond_wait(&inflow->changed, &inflow->lock);
            continue;
        }
        pthread_mutex_unlock(&inflow->lock);
        (inflow->spool ? drain_some : follow_some)(inflow);
        pthread_mutex_lock(&inflow->lock);
    }
    guint64 size_bytes = inflow->size_bytes;
    if (inflow->error)
        g_propagate_error(error, g_error_copy(inflow->error));
    pthread_mutex_unlock(&inflow->lock);
    return size_bytes;
}

gboolean inflow_is_ready(Inflow *inflow, guint64 end)
{
    pthread_mutex_lock(&inflow->lock);
    gboolean is_ready = inflow->size_bytes >= end || inflow->is_over;
    pthread_mutex_unlock(&inflow->lock);
    return is_ready;
}

gboolean inflow_read(Inflow *inflow, guint64 offset, guint8 *bytes, gsize length, GError **error)
{
    return inflow->spool ? spool_read(inflow->spool, offset, bytes, length, error)
                         : file_read(inflow->fd, offset, bytes, length, error);
}

void inflow_release(Inflow *inflow, guint64 offset)
{
    if (inflow->spool)
        spool_release(inflow->spool, offset);
    pthread_mutex_lock(&inflow->lock);
    inflow->released_bytes = MAX(inflow->released_bytes, offset);
    pthread_mutex_unlock(&inflow->lock);
}

void inflow_note_end_marker(Inflow *inflow, guint64 offset)
{
    inflow->end_marker_offset = offset;
}

gboolean inflow_is_stopped(const Inflow *inflow)
{
    return inflow->stopper && g_atomic_int_get(&inflow->stopper->is_announced);
}

void inflow_abandon(Inflow *inflow)
{
    stopper_stop(inflow->abandonment);
    pthread_mutex_lock(&inflow->lock);
    inflow->is_over = TRUE;
    pthread_cond_broadcast(&inflow->changed);
    pthread_mutex_unlock(&inflow->lock);
}

void inflow_free(Inflow *inflow)
{
    inflow_abandon(inflow);
    if (inflow->has_thread)
        pthread_join(inflow->thread, NULL);
    g_clear_pointer(&inflow->spool, spool_free);
    g_clear_error(&inflow->error);
    g_byte_array_unref(inflow->piece);
    stopper_free(inflow->abandonment);
    pthread_cond_destroy(&inflow->changed);
    g_free(inflow);
}
