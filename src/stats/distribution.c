#include "distribution.h"

#define MAX_CHUNKS 32
#define BUCKET_BITS 6
#define BUCKETS_PER_PAGE 16
#define PAGE_COUNT (((64 - BUCKET_BITS + 1) << BUCKET_BITS) / BUCKETS_PER_PAGE)
/* Just under 1%, and over half a bucket's width. */
#define TOLERANCE_DIVISOR 104

/* Samples that lie in low..high. */
typedef struct {
    guint64 low;
    guint64 high;
    Sums sums;
} Bin;

static inline guint bucket_of(guint64 value)
{
    guint shift = (63 ^ (guint)__builtin_clzll(value | 1 << BUCKET_BITS)) - BUCKET_BITS;
    return (shift << BUCKET_BITS) + (guint)(value >> shift);
}

static inline void add_to_histogram(Sums **pages, Pool *pool, guint64 value)
{
    guint bucket = bucket_of(value);
    Sums **page = &pages[bucket / BUCKETS_PER_PAGE];
    if (G_UNLIKELY(!*page))
        *page = pool_grow(pool, NULL, 0, BUCKETS_PER_PAGE * sizeof(Sums));
    sums_add(&(*page)[bucket % BUCKETS_PER_PAGE], value);
}

/* All chunks must be full. Doing many at a time lets the waits for their buckets overlap. */
static void empty_chunks(Distribution *distribution, Pool *pool)
{
    Sums **pages = distribution->pages;
    while (distribution->newest) {
        Chunk *chunk = distribution->newest;
#pragma GCC unroll 6
        for (guint i = 0; i < VALUES_PER_CHUNK; i++)
            add_to_histogram(pages, pool, chunk->values[i]);
        distribution->newest = chunk->older;
        POOL_FREE(pool, chunk);
    }
}

G_GNUC_NO_INLINE void distribution_add_slowly(Distribution *distribution, Pool *pool, guint64 value)
{
    if (!distribution->pages && (value > G_MAXUINT32 || distribution->chunk_count == MAX_CHUNKS))
        distribution->pages = pool_grow(pool, NULL, 0, PAGE_COUNT * sizeof(Sums *));
    if (value > G_MAXUINT32) {
        add_to_histogram(distribution->pages, pool, value);
        return;
    }
    if (distribution->pages)
        empty_chunks(distribution, pool);
    Chunk *chunk = pool_take(pool, sizeof(Chunk));
    chunk->older = distribution->newest;
    distribution->newest = chunk;
    distribution->chunk_count++;
    distribution->room = VALUES_PER_CHUNK - 1;
    chunk->values[distribution->room] = (guint32)value;
}

void distribution_clear(Distribution *distribution, Pool *pool)
{
    while (distribution->newest) {
        Chunk *chunk = distribution->newest;
        distribution->newest = chunk->older;
        POOL_FREE(pool, chunk);
    }
    for (guint page = 0; distribution->pages && page < PAGE_COUNT; page++)
        pool_give(pool, distribution->pages[page], BUCKETS_PER_PAGE * sizeof(Sums));
    pool_give(pool, distribution->pages, PAGE_COUNT * sizeof(Sums *));
    *distribution = (Distribution){0};
}

#define FEW_VALUES 32

/* A value's place is the number of smaller ones. Counting them has no branch to mispredict, which
 * matters in a report on very many names. */
static void sort_few_values(guint32 *values, guint count)
{
    guint32 unsorted[FEW_VALUES];
    guint8 ties[FEW_VALUES] = {0};
    memset(unsorted, 0xff, sizeof unsorted);
    memcpy(unsorted, values, count * sizeof *values);
    for (guint i = 0; i < count; i++) {
        guint place = 0;
        for (guint other = 0; other < FEW_VALUES; other++)
            place += unsorted[other] < unsorted[i];
        values[place + ties[place]++] = unsorted[i];
    }
}

/* Shell sort: there are at most a few thousand, and qsort() takes several times as long. */
static void sort_values(guint32 *values, guint count)
{
    static const guint gaps[] = {301, 132, 57, 23, 10, 4, 1};
    for (gsize round = 0; round < G_N_ELEMENTS(gaps); round++) {
        guint gap = gaps[round];
        for (guint i = gap; i < count; i++) {
            guint32 value = values[i];
            guint place = i;
            for (; place >= gap && values[place - gap] > value; place -= gap)
                values[place] = values[place - gap];
            values[place] = value;
        }
    }
}

#define MAX_VALUES (2 * MAX_CHUNKS * VALUES_PER_CHUNK)

/* The samples that are not in a histogram, rising. */
static guint list_values(Shape shape, guint32 *values)
{
    guint count = 0;
    for (int part = 0; part < 2 && shape.parts[part]; part++) {
        guint first = shape.parts[part]->room;
        for (const Chunk *chunk = shape.parts[part]->newest; chunk; chunk = chunk->older, first = 0)
            for (guint i = first; i < VALUES_PER_CHUNK; i++)
                values[count++] = chunk->values[i];
    }
    if (count <= FEW_VALUES)
        sort_few_values(values, count);
    else
        sort_values(values, count);
    return count;
}

static const Sums *page_of(const Distribution *distribution, guint page)
{
    return distribution && distribution->pages ? distribution->pages[page] : NULL;
}

static void add_bucket(GArray *bins, guint bucket, const Sums *sums)
{
    guint shift = MAX(bucket >> BUCKET_BITS, 1) - 1;
    Bin bin = {.low = (guint64)(bucket - (shift << BUCKET_BITS)) << shift, .sums = *sums};
    bin.high = bin.low + (G_GUINT64_CONSTANT(1) << shift) - 1;
    g_array_append_val(bins, bin);
}

static void add_singles(GArray *bins, const guint32 *values, guint count)
{
    g_array_set_size(bins, bins->len + count);
    for (guint i = 0; i < count; i++)
        g_array_index(bins, Bin, bins->len - count + i) =
            (Bin){values[i], values[i], {1, values[i], (Wide)values[i] * values[i]}};
}

/* Rising, and apart from each other: buckets on the pages that exist, and else single values. */
static GArray *list_bins(Shape shape)
{
    guint32 values[MAX_VALUES];
    guint count = list_values(shape, values);
    const guint32 *value = values;
    GArray *bins = g_array_sized_new(FALSE, FALSE, sizeof(Bin), count);
    if (shape.zero_count)
        g_array_append_vals(bins, &(Bin){.sums.count = shape.zero_count}, 1);
    gboolean has_pages = shape.parts[0]->pages || (shape.parts[1] && shape.parts[1]->pages);
    if (!has_pages) {
        add_singles(bins, values, count);
        return bins;
    }

    for (guint page = 0; page < PAGE_COUNT; page++) {
        const Sums *first = page_of(shape.parts[0], page);
        const Sums *second = page_of(shape.parts[1], page);
        Sums buckets[BUCKETS_PER_PAGE];
        for (guint i = 0; i < BUCKETS_PER_PAGE && (first || second); i++) {
            buckets[i] = first ? first[i] : (Sums){0};
            if (second)
                sums_merge(&buckets[i], &second[i]);
        }
        for (; value < values + count && bucket_of(*value) / BUCKETS_PER_PAGE == page; value++) {
            if (first || second)
                sums_add(&buckets[bucket_of(*value) % BUCKETS_PER_PAGE], *value);
            else
                add_singles(bins, value, 1);
        }
        for (guint i = 0; i < BUCKETS_PER_PAGE && (first || second); i++)
            if (buckets[i].count)
                add_bucket(bins, page * BUCKETS_PER_PAGE + i, &buckets[i]);
    }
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

void shape_describe(Shape shape, Figure *figure)
{
    g_autoptr(GArray) bins = list_bins(shape);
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

GArray *shape_histogram(Shape shape)
{
    g_autoptr(GArray) bins = list_bins(shape);
    GArray *histogram = g_array_sized_new(FALSE, FALSE, sizeof(HistogramBin), bins->len);
    for (guint i = 0; i < bins->len; i++) {
        const Bin *bin = &g_array_index(bins, Bin, i);
        HistogramBin shown = {typical_value(bin), bin->sums.count};
        g_array_append_val(histogram, shown);
    }
    return histogram;
}
