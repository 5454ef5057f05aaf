/* A log that is still being written. Where the reader held something back, or held the writer up,
 * these tests would never end. */
#include "evstats/error.h"
#include "made_log.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct {
    MadeLog log;
    int fd; /* that the log is written to */
    Source *source;
    Reader *reader;
    guint markers; /* that were read */
    guint losses;
} Watch;

static void watch_clear(Watch *watch)
{
    reader_free(watch->reader);
    source_free(watch->source);
    made_log_clear(&watch->log);
    close(watch->fd);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)

static Watch watch_pipe(const SourceOptions *options)
{
    int ends[2];
    g_assert_no_errno(pipe(ends));
    Watch watch = {made_log_begin(2, FALSE), .fd = ends[1]};
    made_send(&watch.log, watch.fd);
    watch.source = open_descriptor(ends[0], options);
    watch.reader = reader_new(watch.source, &(ReaderOptions){0}, NULL);
    close(ends[0]);
    return watch;
}

static void read_until(Watch *watch, guint64 complete_ns, GError **error)
{
    for (const EventBatch *batch; (batch = reader_next(watch->reader, error));) {
        for (gsize i = 0; i < batch->count; i++) {
            watch->markers += batch->events[i].kind == EVENT_START;
            watch->losses += batch->events[i].kind == EVENT_LOST;
        }
        if (batch->complete_ns >= complete_ns)
            return;
    }
}

/* Returns a time after its events. */
static guint64 send_round(Watch *watch, guint markers)
{
    made_slice(&watch->log, watch->log.capabilities - 1, markers);
    guint64 after_ns = watch->log.now_ns + 1;
    made_flush(&watch->log);
    made_send(&watch->log, watch->fd);
    return after_ns;
}

static void assert_rounds_come_at_once(Watch *watch)
{
    for (guint round = 0; round < 6; round++) {
        if (round == 3)
            made_add_capability(&watch->log, TRUE);
        read_until(watch, send_round(watch, round % 3), NULL);
        g_assert_cmpuint(watch->markers, ==, watch->log.markers);
    }
    g_assert_cmpuint(watch->losses, ==, 0);
    g_assert_cmpuint(reader_info(watch->reader)->capabilities, ==, watch->log.capabilities);
}

static void test_pipe(void)
{
    g_auto(Watch) watch = watch_pipe(&(SourceOptions){0});
    assert_rounds_come_at_once(&watch);
}

static void test_followed_file(void)
{
    g_auto(Watch) watch = {made_log_begin(2, FALSE), .fd = memfd_create("log", 0)};
    watch.source = open_descriptor(watch.fd, &(SourceOptions){.follow = TRUE});
    made_send(&watch.log, watch.fd);
    watch.reader = reader_new(watch.source, &(ReaderOptions){0}, NULL);
    assert_rounds_come_at_once(&watch);

    made_slice(&watch.log, 0, 5);
    made_exit(&watch.log);
    made_send(&watch.log, watch.fd);
    read_until(&watch, G_MAXUINT64, NULL);
    g_assert_cmpuint(watch.markers, ==, watch.log.markers);
    g_assert_false(reader_info(watch.reader)->cut);
}

static void *open_socket(void *path)
{
    return source_open(path, NULL, NULL);
}

static void test_socket_in_mid_run(void)
{
    g_autofree char *folder = g_dir_make_tmp(NULL, NULL);
    g_autofree char *path = g_build_filename(folder, "log.sock", NULL);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    int server = socket(AF_UNIX, SOCK_STREAM, 0);
    g_assert_no_errno(bind(server, (struct sockaddr *)&address, sizeof address));
    g_assert_no_errno(listen(server, 1));
    pthread_t client;
    g_assert_cmpint(pthread_create(&client, NULL, open_socket, path), ==, 0);

    g_auto(Watch) watch = {made_log_begin(2, TRUE), .fd = accept(server, NULL, NULL)};
    send_round(&watch, 4);
    pthread_join(client, (void **)&watch.source);
    watch.reader = reader_new(watch.source, &(ReaderOptions){0}, NULL);
    assert_rounds_come_at_once(&watch);

    close(server);
    g_autoptr(GError) error = NULL;
    g_assert_null(source_open(path, NULL, &error));
    g_assert_cmpstr(error->message, ==, g_strerror(ECONNREFUSED));
    g_unlink(path);
    g_rmdir(folder);
}

static Stopper *signalled;

static void stop_on_signal(G_GNUC_UNUSED int number)
{
    stopper_stop(signalled); /* NOLINT(bugprone-signal-handler): it only writes */
}

static void test_stop(void)
{
    g_autoptr(Stopper) stopper = signalled = stopper_new(NULL);
    g_auto(Watch) watch = watch_pipe(&(SourceOptions){.stopper = stopper});
    read_until(&watch, send_round(&watch, 3), NULL);
    made_slice(&watch.log, 0, 2);
    made_write(&watch.log, 0);
    made_send(&watch.log, watch.fd);
    signal(SIGUSR1, stop_on_signal);
    raise(SIGUSR1);

    read_until(&watch, G_MAXUINT64, NULL);
    const LogInfo *info = reader_info(watch.reader);
    g_assert_cmpuint(watch.markers, ==, 5);
    g_assert_true(info->stopped && !info->cut && !info->damaged_places);
}

/* 100 MB pass through memory, the file's kept part, and the part that is given back. */
static void test_writer_goes_on_while_no_batch_is_taken(void)
{
    g_auto(Watch) watch = watch_pipe(&(SourceOptions){0});
    guint64 after_ns = 0;
    for (int round = 0; round < 100; round++)
        after_ns = send_round(&watch, 55000);
    read_until(&watch, after_ns, NULL);
    g_assert_cmpuint(watch.markers, ==, 5500000);
    g_assert_cmpuint(watch.losses, ==, 0);
}

static void test_only_a_silent_capability_meets_the_limit(void)
{
    g_auto(Watch) watch = watch_pipe(&(SourceOptions){.max_spooled_bytes = 50000});
    for (int round = 0; round < 300; round++)
        read_until(&watch, send_round(&watch, 500), NULL);
    g_assert_cmpuint(watch.markers, ==, 150000);

    for (int block = 0; block < 6; block++) {
        made_slice(&watch.log, 0, 500);
        made_write(&watch.log, 0);
    }
    made_send(&watch.log, watch.fd);
    g_autoptr(GError) error = NULL;
    read_until(&watch, G_MAXUINT64, &error);
    g_assert_error(error, EVSTATS_ERROR, EVSTATS_ERROR_LIMIT);
    g_assert_nonnull(strstr(error->message, "a capability has written nothing"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/live/pipe", test_pipe);
    g_test_add_func("/live/followed-file", test_followed_file);
    g_test_add_func("/live/socket-in-mid-run", test_socket_in_mid_run);
    g_test_add_func("/live/stop", test_stop);
    g_test_add_func("/live/slow-consumer", test_writer_goes_on_while_no_batch_is_taken);
    g_test_add_func("/live/limit", test_only_a_silent_capability_meets_the_limit);
    return g_test_run();
}
