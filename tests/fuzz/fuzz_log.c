/* Any bytes as a log, through the reader, the analysis and a format that their length picks. */
#include "cli/reading.h"
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static void check_figure(const Figure *figure)
{
    g_assert_true(!figure->knows || !figure->is_range || figure->low <= figure->high);
    if (figure->knows == KNOWS_SHAPE)
        g_assert_true(figure->min <= figure->p50 && figure->p50 <= figure->p99 &&
                      figure->p99 <= figure->max && figure->outliers.count < figure->count);
}

static void check_window(const WindowReport *window)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        check_figure(&window->figures[metric]);
    for (Cause cause = 0; cause < CAUSE_COUNT && window->breakdown.is_known; cause++)
        g_assert_cmpuint(window->breakdown.ns[cause], <=, window->figures[METRIC_WALL].total);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {"text",  "json",   "samples",  "html",
                                          "trace", "folded", "benchmark"};
    static char *thread_globs[] = {"*1*", NULL};
    static char *rules[] = {"(.)[0-9]+=>\\1", NULL};
    static char *starts[] = {"{*}T:{}", "{} {*}t", NULL};
    static FILE *sink;
    sink = sink ? sink : fopen("/dev/null", "w");
    Source source = {.fd = memfd_create("log", 0), .size_bytes = size};
    g_assert_cmpint(write(source.fd, data, size), ==, (gssize)size);

    AnalysisOptions options = {.filters = {.thread_globs = size % 5 ? NULL : thread_globs,
                                           .renames = size % 13 < 2 ? rules : NULL,
                                           .relabels = size % 13 == 1 ? rules : NULL,
                                           .to_ns = UNBOUNDED},
                               .starts = size % 17 ? NULL : starts,
                               .max_rows = (guint)(size % 3),
                               .by_label = size % 4 == 0,
                               .wants_concurrent = size % 11 < 4,
                               .wants_functions = size % 19 < 9};
    g_autoptr(GError) error = NULL;
    g_autoptr(Report) report = read_and_write(
        &source, report_format_find(formats[size % G_N_ELEMENTS(formats)], NULL), &options,
        &(RenderOptions){.out = sink, .log_name = "log", .is_detailed = size % 2 == 0}, &error);
    close(source.fd);
    g_assert_true(!report != !error);
    for (gsize i = 0; report && i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        check_window(&window);
    }
    return 0;
}
