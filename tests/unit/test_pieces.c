/* The pieces in which a log arrives change nothing that the reader gives, whole or damaged. */
#include "made_log.h"

#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

static MadeLog make_log(GRand *dice)
{
    MadeLog log = made_log_begin((guint)g_rand_int_range(dice, 1, 4), g_rand_boolean(dice));
    for (int step = 0; step < 120; step++) {
        guint capability = (guint)g_rand_int_range(dice, 0, (int)log.capabilities);
        int choice = g_rand_int_range(dice, 0, 100);
        if (choice < 20)
            made_flush(&log);
        else if (choice < 30)
            made_write(&log, capability);
        else if (choice < 32 && log.capabilities < MADE_CAPABILITIES)
            made_add_capability(&log, TRUE);
        else
            made_slice(&log, capability, choice == 99 ? 9000 : (guint)choice % 9);
    }
    made_exit(&log);
    return log;
}

static void damage(GByteArray *bytes, GRand *dice)
{
    for (int count = g_rand_int_range(dice, 1, 4); count > 0 && bytes->len > 1000; count--) {
        guint place = (guint)g_rand_int_range(dice, 200, (int)bytes->len - 100);
        const guint8 *marker = memmem(bytes->data + place, bytes->len - place - 24, "\0\x12\0", 3);
        int choice = g_rand_int_range(dice, 0, 5);
        if (choice == 0)
            g_byte_array_set_size(bytes, place);
        else if (choice == 1)
            g_byte_array_remove_range(bytes, place, 77);
        else if (marker)
            bytes->data[marker - bytes->data + g_rand_int_range(dice, 0, 24)] ^= (guint8)choice;
    }
}

/* All that the reader gives, as text. Checks the promises on order and names. */
static char *transcribe(int fd, guint *markers)
{
    g_autoptr(Source) source = open_descriptor(fd, &(SourceOptions){0});
    g_autoptr(GError) error = NULL;
    g_autoptr(Reader) reader = reader_new(source, &(ReaderOptions){0}, &error);
    g_autoptr(GChecksum) events = g_checksum_new(G_CHECKSUM_MD5);
    GString *text = g_string_new(NULL);
    guint64 now_ns = 0;
    guint32 name_count = 0;
    *markers = 0;
    for (const EventBatch *batch; (batch = reader_next(reader, &error));) {
        g_assert_cmpuint(batch->first_new_name, ==, name_count);
        for (; name_count < batch->name_count; name_count++)
            g_string_append(text, batch->new_names[name_count - batch->first_new_name]->bytes);
        for (const Event *event = batch->events; event < batch->events + batch->count; event++) {
            g_assert_cmpuint(event->time_ns, >=, now_ns);
            g_assert_true(event->kind != EVENT_START || event->name < name_count);
            now_ns = event->time_ns;
            *markers += event->kind == EVENT_START;
        }
        g_checksum_update(events, (guint8 *)batch->events, (gssize)(batch->count * sizeof(Event)));
        now_ns = MAX(now_ns, batch->complete_ns);
    }
    g_assert_no_error(error);
    const LogInfo *info = reader_info(reader);
    g_string_append_printf(text, " %s %u %d %zu %zu %zu %zu", g_checksum_get_string(events),
                           info->capabilities, info->cut, info->events, info->duration_ns,
                           info->size_bytes, info->damaged_bytes);
    return g_string_free(text, FALSE);
}

typedef struct {
    int fd;
    const GByteArray *bytes;
    GRand *dice;
} Trickle;

/* Each piece is taken before the next is written. */
static void *trickle(void *data)
{
    const Trickle *to = data;
    for (guint done = 0, piece = 0; done < to->bytes->len; done += piece) {
        piece = (guint)g_rand_int_range(to->dice, 1, 2 << g_rand_int_range(to->dice, 0, 14));
        piece = MIN(piece, to->bytes->len - done);
        g_assert_cmpint(write(to->fd, to->bytes->data + done, piece), ==, piece);
        for (int left = 1; ioctl(to->fd, FIONREAD, &left) == 0 && left;)
            g_usleep(1);
    }
    close(to->fd);
    return NULL;
}

static void test_pieces(gconstpointer is_damaged)
{
    for (guint32 seed = 0; seed < (is_damaged ? 150 : 50); seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        g_auto(MadeLog) log = make_log(dice);
        if (is_damaged)
            damage(log.bytes, dice);
        int file = memfd_create("log", 0);
        g_assert_cmpint(write(file, log.bytes->data, log.bytes->len), ==, log.bytes->len);
        guint markers;
        g_autofree char *expected = transcribe(file, &markers);
        g_assert_true(is_damaged ? markers <= log.markers : markers == log.markers);
        close(file);

        int ends[2];
        g_assert_no_errno(pipe(ends));
        pthread_t writer;
        Trickle to = {ends[1], log.bytes, dice};
        g_assert_cmpint(pthread_create(&writer, NULL, trickle, &to), ==, 0);
        g_autofree char *found = transcribe(ends[0], &markers);
        pthread_join(writer, NULL);
        close(ends[0]);
        g_assert_cmpstr(found, ==, expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/pieces/whole", NULL, test_pieces);
    g_test_add_data_func("/pieces/damaged", "", test_pieces);
    return g_test_run();
}
