#include "distribution.h"

#define MAX_CHUNKS 128
#define PAGE_COUNT (((64 - BUCKET_BITS + 1) << BUCKET_BITS) / BUCKETS_PER_PAGE)
/* Just under 1%, and over half a bucket's width. */
#define TOLERANCE_DIVISOR 104

/* Samples that lie in low..high. */
typedef struct {
    guint64 low;
    guint64 high;
    Sums sums;
} Bin;

static void add_to_histogram(Sums **pages, Pool *pool, guint64 value)
{
    guint bucket = bucket_of(value);
    Sums **page = &pages[bucket / BUCKETS_PER_PAGE];
    if (!*page)
        *page = pool_keep(pool, BUCKETS_PER_PAGE * sizeof(Sums));
    sums_add(&(*page)[bucket % BUCKETS_PER_PAGE], value);
}

static void become_histogram(Distribution *distribution, Pool *pool)
{
    Sums **pages = pool_keep(pool, PAGE_COUNT * sizeof(Sums *));
    guint first = distribution->room;
    for (Chunk *chunk = distribution->newest, *older; chunk; chunk = older, first = 0) {
        for (guint i = first; i < VALUES_PER_CHUNK; i++)
            add_to_histogram(pages, pool, chunk->values[i]);
        older = chunk->older;
        POOL_FREE(pool, chunk);
    }
    *distribution = (Distribution){.pages = pages, .is_histogram = TRUE};
}

G_GNUC_NO_INLINE void distribution_add_slowly(Distribution *distribution, Pool *pool, guint64 value)
{
    if (!distribution->is_histogram &&
        (value > G_MAXUINT32 || distribution->chunk_count == MAX_CHUNKS))
        become_histogram(distribution, pool);
    if (distribution->is_histogram) {
        add_to_histogram(distribution->pages, pool, value);
        return;
    }
    Chunk *chunk = pool_take(pool, sizeof(Chunk));
    chunk->older = distribution->newest;
    distribution->newest = chunk;
    distribution->chunk_count++;
    distribution->room = VALUES_PER_CHUNK - 1;
    chunk->values[distribution->room] = (guint32)value;
}

static int compare_bins(gconstpointer a, gconstpointer b)
{
    guint64 a_low = ((const Bin *)a)->low;
    guint64 b_low = ((const Bin *)b)->low;
    return (a_low > b_low) - (a_low < b_low);
}

static void list_values(const Distribution *distribution, GArray *bins)
{
    guint first = distribution->room;
    for (const Chunk *chunk = distribution->newest; chunk; chunk = chunk->older, first = 0) {
        for (guint i = first; i < VALUES_PER_CHUNK; i++) {
            Bin bin = {.low = chunk->values[i], .high = chunk->values[i]};
            sums_add(&bin.sums, bin.low);
            g_array_append_val(bins, bin);
        }
    }
    g_array_sort(bins, compare_bins);
}

static void list_buckets(const Distribution *distribution, GArray *bins)
{
    for (guint bucket = 0; bucket < PAGE_COUNT * BUCKETS_PER_PAGE; bucket++) {
        const Sums *page = distribution->pages[bucket / BUCKETS_PER_PAGE];
        if (!page || !page[bucket % BUCKETS_PER_PAGE].count)
            continue;
        guint shift = MAX(bucket >> BUCKET_BITS, 1) - 1;
        Bin bin = {.low = (guint64)(bucket - (shift << BUCKET_BITS)) << shift,
                   .sums = page[bucket % BUCKETS_PER_PAGE]};
        bin.high = bin.low + (G_GUINT64_CONSTANT(1) << shift) - 1;
        g_array_append_val(bins, bin);
    }
}

static GArray *list_bins(const Distribution *distribution)
{
    GArray *bins = g_array_new(FALSE, FALSE, sizeof(Bin));
    (distribution->is_histogram ? list_buckets : list_values)(distribution, bins);
    return bins;
}

/* The mean, which is exact for equal samples, or else as near it as is within 1% of them all. */
static guint64 typical_value(const Bin *bin)
{
    guint64 mean = bin->sums.total / bin->sums.count;
    if (bin->sums.squares == (Wide)mean * bin->sums.total)
        return mean;
    return CLAMP(mean, bin->high - bin->high / TOLERANCE_DIVISOR,
                 bin->low + bin->low / TOLERANCE_DIVISOR);
}

static guint64 percentile(const GArray *bins, const Figure *figure, guint percent)
{
    guint64 rank = (figure->count * percent + 99) / 100;
    if (rank == figure->count)
        return figure->max;
    const Bin *bin = &g_array_index(bins, Bin, 0);
    for (guint64 seen = bin->sums.count; seen < rank; seen += bin->sums.count)
        bin++;
    return CLAMP(typical_value(bin), figure->min, figure->max);
}

void distribution_describe(const Distribution *distribution, Figure *figure)
{
    g_autoptr(GArray) bins = list_bins(distribution);
    figure->knows = KNOWS_SHAPE;
    figure->p50 = percentile(bins, figure, 50);
    figure->p90 = percentile(bins, figure, 90);
    figure->p99 = percentile(bins, figure, 99);

    Wide upper_quartile = percentile(bins, figure, 75);
    Wide beyond_quartiles = upper_quartile + 3 * (upper_quartile - percentile(bins, figure, 25));
    Wide fence = MIN(MAX(beyond_quartiles, (Wide)figure->p50 * 3 / 2), G_MAXINT64);
    Sums usual = {0};
    for (guint i = 0; i < bins->len && g_array_index(bins, Bin, i).low <= fence; i++) {
        sums_merge(&usual, &g_array_index(bins, Bin, i).sums);
        fence = MAX(fence, g_array_index(bins, Bin, i).high);
    }
    figure->outliers.fence = (guint64)fence;
    figure->outliers.count = figure->count - usual.count;
    figure->outliers.avg_without = sums_avg(&usual);
    figure->outliers.stddev_without = sums_stddev(&usual);
}

GArray *distribution_histogram(const Distribution *distribution)
{
    g_autoptr(GArray) bins = list_bins(distribution);
    GArray *histogram = g_array_sized_new(FALSE, FALSE, sizeof(HistogramBin), bins->len);
    for (guint i = 0; i < bins->len; i++) {
        const Bin *bin = &g_array_index(bins, Bin, i);
        HistogramBin shown = {typical_value(bin), bin->sums.count};
        g_array_append_val(histogram, shown);
    }
    return histogram;
}
