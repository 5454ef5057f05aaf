#include "tap.h"

#include "evstats/error.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOOK_MS 10

static gboolean has_log(gpointer tap)
{
    return g_atomic_int_get(&((Tap *)tap)->has_log);
}

static void note_interrupt(gpointer tap)
{
    stopper_announce(((Tap *)tap)->stopper);
}

static void note_end(gpointer data)
{
    Tap *tap = data;
    g_atomic_int_set(&tap->is_over, TRUE);
    stopper_end(tap->stopper);
}

Tap *tap_new(RecordOptions *how, gboolean is_kept, GError **error)
{
    g_autoptr(Stopper) stopper = stopper_new(error);
    if (!stopper)
        return NULL;
    int fd = is_kept || mkfifo(how->log_path, 0600) == 0
                 ? open(how->log_path, O_RDWR | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0666)
                 : -1;
    if (fd < 0) {
        (void)FAIL(error, OUTPUT, "cannot make %s: %s", how->log_path, g_strerror(errno));
        return NULL;
    }
    Tap *tap = g_new(Tap, 1);
    *tap = (Tap){.stopper = g_steal_pointer(&stopper), .fd = fd, .is_fifo = !is_kept};
    how->listener = (LogListener){tap, has_log, note_interrupt, note_end};
    return tap;
}

Source *tap_open(Tap *tap, const char *path, GError **error)
{
    for (int waiting_bytes = 0;; g_usleep(LOOK_MS * G_TIME_SPAN_MILLISECOND)) {
        gboolean is_over = g_atomic_int_get(&tap->is_over);
        if (ioctl(tap->fd, FIONREAD, &waiting_bytes) == 0 && waiting_bytes)
            break;
        if (is_over)
            return NULL;
    }
    g_atomic_int_set(&tap->has_log, TRUE);
    return source_open_with(path, &(SourceOptions){.follow = TRUE, .stopper = tap->stopper}, error);
}

void tap_drain(const Tap *tap)
{
    char bytes[1 << 16];
    while (tap->is_fifo && !g_atomic_int_get(&tap->is_over))
        if (read(tap->fd, bytes, sizeof bytes) <= 0)
            poll(&(struct pollfd){tap->fd, POLLIN, 0}, 1, LOOK_MS);
}

void tap_free(Tap *tap)
{
    close(tap->fd);
    stopper_free(tap->stopper);
    g_free(tap);
}
