#include "feed.h"

#define BATCH_COUNT 16
/* A side that has run dry sleeps until it has this much to do, since waking it is slow. */
#define WAKING_BATCHES (BATCH_COUNT / 2)

struct Feed {
    Reader *reader;
    MarkerReader *markers;
    GThread *thread; /* NULL for a log too small to be worth one */
    FedBatch *batches[BATCH_COUNT];

    GMutex lock;
    GCond changed;
    guint64 filled; /* batches so far */
    guint64 released;
    gboolean is_over; /* nothing more will be filled */
    gboolean is_abandoned;
    GError *error;

    gboolean is_lent; /* batch `released` is with the analysis */
};

static gboolean fill_batch(Feed *feed)
{
    FedBatch **place = &feed->batches[feed->filled % BATCH_COUNT];
    if (!*place) {
        *place = g_new(FedBatch, 1);
        (*place)->events.text = g_string_new(NULL);
    }
    FedBatch *batch = *place;
    gboolean is_filled =
        reader_fill(feed->reader, &batch->events, &feed->error) && batch->events.count > 0;
    batch->name_count = feed->markers->names.count;

    g_mutex_lock(&feed->lock);
    feed->filled += (guint)is_filled;
    feed->is_over = !is_filled;
    if (feed->is_over || feed->filled - feed->released == WAKING_BATCHES)
        g_cond_signal(&feed->changed);
    if (feed->filled - feed->released == BATCH_COUNT)
        while (feed->filled - feed->released > WAKING_BATCHES && !feed->is_abandoned)
            g_cond_wait(&feed->changed, &feed->lock);
    gboolean goes_on = is_filled && !feed->is_abandoned;
    g_mutex_unlock(&feed->lock);
    return goes_on;
}

static gpointer fill_batches(gpointer feed)
{
    while (fill_batch(feed))
        continue;
    return NULL;
}

Feed *feed_new(const Source *source, MarkerReader *markers, GError **error)
{
    enum {
        SMALL_LOG_BYTES = 1 << 20
    };
    Reader *reader = reader_new(source, marker_reader_read, markers, error);
    if (!reader)
        return NULL;
    Feed *feed = g_new0(Feed, 1);
    feed->reader = reader;
    feed->markers = markers;
    g_mutex_init(&feed->lock);
    g_cond_init(&feed->changed);
    if (source->size_bytes > SMALL_LOG_BYTES)
        feed->thread = g_thread_try_new("reader", fill_batches, feed, NULL);
    return feed;
}

FedBatch *feed_next(Feed *feed, GError **error)
{
    if (!feed->thread)
        fill_batch(feed);

    g_mutex_lock(&feed->lock);
    feed->released += (guint)feed->is_lent;
    if (feed->filled - feed->released == WAKING_BATCHES)
        g_cond_signal(&feed->changed);
    if (feed->filled == feed->released)
        while (feed->filled - feed->released < WAKING_BATCHES && !feed->is_over)
            g_cond_wait(&feed->changed, &feed->lock);
    feed->is_lent = feed->filled > feed->released;
    g_mutex_unlock(&feed->lock);

    if (feed->is_lent)
        return feed->batches[feed->released % BATCH_COUNT];
    if (feed->error)
        g_propagate_error(error, g_steal_pointer(&feed->error));
    return NULL;
}

void feed_take_info(Feed *feed, LogInfo *info)
{
    reader_take_info(feed->reader, info);
}

void feed_free(Feed *feed)
{
    g_mutex_lock(&feed->lock);
    feed->is_abandoned = TRUE;
    g_cond_signal(&feed->changed);
    g_mutex_unlock(&feed->lock);
    if (feed->thread)
        g_thread_join(feed->thread);

    for (guint i = 0; i < BATCH_COUNT && feed->batches[i]; i++) {
        g_string_free(feed->batches[i]->events.text, TRUE);
        g_free(feed->batches[i]);
    }
    g_clear_error(&feed->error);
    g_mutex_clear(&feed->lock);
    g_cond_clear(&feed->changed);
    reader_free(feed->reader);
    g_free(feed);
}
