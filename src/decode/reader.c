/* Runs the batcher on a second thread, a few batches ahead of the consumer. It uses pthreads
 * because ThreadSanitizer cannot see GLib's locks. */
#include "batcher.h"
#include "input/inflow.h"

#include <pthread.h>

#define BATCH_COUNT 16
/* A side that has run dry sleeps until it has this much to do, since waking it is slow. */
#define WAKING_BATCHES (BATCH_COUNT / 2)
#define SMALL_LOG_BYTES (1 << 20)

struct Reader {
    Batcher *batcher;
    Inflow *inflow;
    pthread_t thread;
    gboolean has_thread; /* not for a log too small to be worth one */
    OwnedBatch *batches[BATCH_COUNT];
    const OwnedBatch *lent; /* to the consumer */
    gboolean has_ended;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    guint64 filled; /* batches so far */
    guint64 released;
    gboolean is_over; /* nothing more will be filled */
    GError *error;
};

/* A live log's next batch may be long in coming, and the first few are slow too. */
static gboolean is_worth_waking_for(const Reader *reader)
{
    guint64 wanted = reader->inflow || reader->filled < BATCH_COUNT ? 1 : WAKING_BATCHES;
    return reader->is_over || reader->filled - reader->released >= wanted;
}

static gboolean fill_batch(Reader *reader)
{
    OwnedBatch **place = &reader->batches[reader->filled % BATCH_COUNT];
    if (!*place)
        *place = g_new0(OwnedBatch, 1);
    gboolean is_filled = batcher_fill(reader->batcher, *place, &reader->error);

    pthread_mutex_lock(&reader->lock);
    reader->filled += (guint)is_filled;
    reader->is_over |= !is_filled || (*place)->is_last;
    if (is_worth_waking_for(reader))
        pthread_cond_signal(&reader->changed);
    if (reader->filled - reader->released == BATCH_COUNT)
        while (reader->filled - reader->released > WAKING_BATCHES && !reader->is_over)
            pthread_cond_wait(&reader->changed, &reader->lock);
    gboolean goes_on = !reader->is_over;
    pthread_mutex_unlock(&reader->lock);
    return goes_on;
}

static void *fill_batches(void *reader)
{
    while (fill_batch(reader))
        continue;
    return NULL;
}

Reader *reader_new(const Source *source, const ReaderOptions *options, GError **error)
{
    Batcher *batcher = batcher_new(source, options, error);
    if (!batcher)
        return NULL;
    Reader *reader = g_new(Reader, 1);
    *reader = (Reader){batcher, source->inflow, .lock = PTHREAD_MUTEX_INITIALIZER,
                       .changed = PTHREAD_COND_INITIALIZER};
    if (source->inflow || source->size_bytes > SMALL_LOG_BYTES)
        reader->has_thread = pthread_create(&reader->thread, NULL, fill_batches, reader) == 0;
    return reader;
}

const EventBatch *reader_next(Reader *reader, GError **error)
{
    if (reader->has_ended)
        return NULL;
    if (!reader->has_thread && !reader->is_over)
        fill_batch(reader);

    pthread_mutex_lock(&reader->lock);
    reader->released += reader->lent != NULL;
    if (reader->filled - reader->released == WAKING_BATCHES)
        pthread_cond_signal(&reader->changed);
    if (reader->filled == reader->released)
        while (!is_worth_waking_for(reader))
            pthread_cond_wait(&reader->changed, &reader->lock);
    reader->has_ended = reader->filled == reader->released;
    pthread_mutex_unlock(&reader->lock);

    if (!reader->has_ended) {
        reader->lent = reader->batches[reader->released % BATCH_COUNT];
        return &reader->lent->batch;
    }
    if (reader->error)
        g_propagate_error(error, g_steal_pointer(&reader->error));
    return NULL;
}

static gboolean has_next(const Reader *reader)
{
    return reader->is_over || reader->filled - reader->released > (reader->lent != NULL);
}

gboolean reader_wait(Reader *reader, gint64 timeout_us)
{
    if (!reader->inflow || !reader->has_thread)
        return TRUE;
    gint64 until_us = g_get_monotonic_time() + timeout_us;
    struct timespec until = {until_us / G_USEC_PER_SEC, until_us % G_USEC_PER_SEC * 1000};
    pthread_mutex_lock(&reader->lock);
    while (!has_next(reader) &&
           pthread_cond_clockwait(&reader->changed, &reader->lock, CLOCK_MONOTONIC, &until) == 0)
        continue;
    gboolean is_ready = has_next(reader);
    pthread_mutex_unlock(&reader->lock);
    return is_ready;
}

const LogInfo *reader_info(const Reader *reader)
{
    static const LogInfo nothing;
    return reader->lent ? &reader->lent->info : &nothing;
}

void reader_free(Reader *reader)
{
    pthread_mutex_lock(&reader->lock);
    if (reader->inflow && !reader->is_over)
        inflow_abandon(reader->inflow);
    reader->is_over = TRUE;
    pthread_cond_signal(&reader->changed);
    pthread_mutex_unlock(&reader->lock);
    if (reader->has_thread)
        pthread_join(reader->thread, NULL);

    for (guint i = 0; i < BATCH_COUNT && reader->batches[i]; i++)
        owned_batch_free(reader->batches[i]);
    g_clear_error(&reader->error);
    batcher_free(reader->batcher);
    g_free(reader);
}
