/* Neither a snapshot nor the way in which the events are cut into batches may change the report. */
#include "evstats/engine.h"
#include "evstats/reader.h"
#include "evstats/render.h"

#include <glob.h>

typedef struct {
    guint64 count, wall_ns;
} Tally;

static void tally_sample(gpointer data, const Sample *sample)
{
    Tally *tally = data;
    tally->count++;
    tally->wall_ns += sample->measurement.values[METRIC_WALL];
}

static char *render(const Report *report)
{
    static const char *const formats[] = {"json", "html", "folded"};
    char *text = NULL;
    size_t length = 0;
    RenderOptions options = {.out = open_memstream(&text, &length), .log_name = "log"};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        report_format_find(formats[i], NULL)->write(report, &options, NULL);
    fclose(options.out);
    return text;
}

/* A snapshot holds just the samples so far, in its windows and in their rows. */
static void check_snapshot(const Engine *engine, const Tally *seen)
{
    g_autoptr(Report) report = engine_snapshot(engine);
    for (guint i = 0; i < report->warnings->len; i++)
        if (g_str_equal(g_array_index(report->warnings, Warning, i).code, "reversed"))
            return; /* its samples were withdrawn */
    Tally found = {0};
    gboolean has_all_times = TRUE;
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        RowReport row;
        guint64 row_count = 0;
        report_get_window(report, i, &window);
        for (gsize k = 0; k < rows_count(window.threads); k++) {
            rows_get(window.threads, k, &row);
            row_count += row.count;
        }
        g_assert_true(row_count == window.count || !report->has_threads);
        found.count += window.count;
        found.wall_ns += window.figures[METRIC_WALL].total;
        has_all_times &= !window.count || window.figures[METRIC_WALL].knows >= KNOWS_TOTAL;
    }
    g_assert_cmpuint(found.count, ==, seen->count);
    g_assert_true(!has_all_times || found.wall_ns == seen->wall_ns);
}

/* Like the reader, it does not cut amid equal times. */
static void feed_in_pieces(Engine *engine, const EventBatch *batch, GRand *dice, const Tally *seen)
{
    EventBatch piece = *batch;
    const Event *end = batch->events + batch->count;
    do {
        piece.count = (gsize)g_rand_int_range(dice, 0, 2 << g_rand_int_range(dice, 0, 10));
        piece.count = MIN(piece.count, (gsize)(end - piece.events));
        while (piece.count && piece.events + piece.count < end &&
               piece.events[piece.count].time_ns == piece.events[piece.count - 1].time_ns)
            piece.count++;
        g_assert_true(engine_feed(engine, &piece, NULL));
        if (g_rand_boolean(dice))
            check_snapshot(engine, seen);
        piece.events += piece.count;
    } while (piece.events < end);
}

/* dice is NULL to feed the batches as they come. */
static char *analyse(const char *path, AnalysisOptions options, GRand *dice)
{
    Tally seen = {0};
    options.observer = (Observer){.data = &seen, .sample = tally_sample};
    g_autoptr(Source) source = source_open(path, NULL, NULL);
    g_autoptr(Reader) reader = reader_new(source, &(ReaderOptions){0}, NULL);
    Engine *engine = engine_new(&options);
    for (const EventBatch *batch; (batch = reader_next(reader, NULL));) {
        if (dice)
            feed_in_pieces(engine, batch, dice, &seen);
        else
            g_assert_true(engine_feed(engine, batch, NULL));
    }
    g_assert_true(engine_finish(engine, NULL));
    g_autoptr(Report) report = engine_snapshot(engine);
    engine_free(engine); /* the report points into nothing of it */
    return render(report);
}

static void test_log(gconstpointer path)
{
    for (guint32 seed = 0; seed < 4; seed++) {
        g_autoptr(GRand) dice = g_rand_new_with_seed(seed);
        AnalysisOptions options = {.filters = {.to_ns = UNBOUNDED},
                                   .max_rows = seed,
                                   .by_label = seed % 2 == 1,
                                   .wants_concurrent = seed > 1,
                                   .needs = {.stacks = TRUE, .charts = TRUE}};
        g_autofree char *expected = analyse(path, options, NULL);
        g_autofree char *found = analyse(path, options, dice);
        g_assert_cmpstr(found, ==, expected);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    glob_t logs;
    g_autofree char *pattern = g_test_build_filename(
        G_TEST_DIST, "test-data/{stock,patched,instrumented,causes,figures}/*.eventlog", NULL);
    g_assert_cmpint(glob(pattern, GLOB_BRACE, NULL, &logs), ==, 0);
    for (gsize i = 0; i < logs.gl_pathc; i++) {
        g_autofree char *name =
            g_strconcat("/snapshots", strstr(logs.gl_pathv[i], "/test-data/"), NULL);
        g_test_add_data_func(name, logs.gl_pathv[i], test_log);
    }
    int status = g_test_run();
    globfree(&logs);
    return status;
}
