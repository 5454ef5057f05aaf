/* A Run from a Report. It has to equal the Run that stored.c reads from that report's JSON. */
#include "run.h"

#include <math.h>

const char *const stat_names[STAT_COUNT] = {"p50", "avg", "p90", "p99", "min", "max", "total"};

void run_window_free(RunWindow *window)
{
    g_free(window->functions);
    g_free(window);
}

Run *run_new(void)
{
    Run *run = g_new0(Run, 1);
    run->windows =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)run_window_free);
    run->warnings = g_array_new(FALSE, FALSE, sizeof(RunWarning));
    run->strings = g_string_chunk_new(4096);
    return run;
}

void run_add_window(Run *run, RunWindow *window)
{
    if (window->count > 0 || window->unclosed > 0)
        g_hash_table_insert(run->windows, (gpointer)window->name, window);
    else
        run_window_free(window);
}

void run_add_warning(Run *run, const char *code, const char *message)
{
    /* These hints are about rows of threads, which a comparison does not have. */
    if (g_str_equal(code, "connection_labels") || g_str_equal(code, "numbered_labels"))
        return;
    RunWarning warning = {g_string_chunk_insert(run->strings, code),
                          g_string_chunk_insert(run->strings, message)};
    g_array_append_val(run->warnings, warning);
}

static double known_or_nan(gboolean is_known, guint64 value)
{
    return is_known ? (double)value : NAN;
}

static double as_in_json(double value)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return value == floor(value) && value < 1e15
               ? value
               : g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL);
}

static RunFigure copy_figure(Run *run, const Figure *figure)
{
    gboolean has_total = figure->knows >= KNOWS_TOTAL;
    gboolean has_spread = figure->knows >= KNOWS_SPREAD;
    gboolean has_shape = figure->knows >= KNOWS_SHAPE;
    return (RunFigure){.metric = g_string_chunk_insert_const(run->strings, figure->metric),
                       .source = g_string_chunk_insert_const(run->strings, figure->source),
                       .unit = figure->unit,
                       .is_range = figure->is_range,
                       .count = (double)figure->count,
                       .stats = {[STAT_TOTAL] = known_or_nan(has_total, figure->total),
                                 [STAT_AVG] = has_total ? as_in_json(figure->avg) : NAN,
                                 [STAT_MIN] = known_or_nan(has_spread, figure->min),
                                 [STAT_MAX] = known_or_nan(has_spread, figure->max),
                                 [STAT_P50] = known_or_nan(has_shape, figure->p50),
                                 [STAT_P90] = known_or_nan(has_shape, figure->p90),
                                 [STAT_P99] = known_or_nan(has_shape, figure->p99)}};
}

static RunWindow *copy_window(Run *run, const WindowReport *from)
{
    gsize figure_count = 0;
    for (gsize i = 0; i < G_N_ELEMENTS(from->figures); i++)
        figure_count += from->figures[i].knows != KNOWS_NOTHING;
    RunWindow *window = g_malloc0(sizeof(RunWindow) + figure_count * sizeof(RunFigure));
    window->name = g_string_chunk_insert(run->strings, from->name);
    window->count = (double)from->count;
    window->unclosed = (double)from->unclosed;
    if (from->functions)
        window->functions = g_memdup2(
            from->functions, sizeof(Profile) + from->functions->row_count * sizeof(FunctionRow));
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        window->cause_ns[cause] =
            known_or_nan(from->breakdown.is_known, from->breakdown.ns[cause]) /
            MAX(window->count, 1);
    for (gsize i = 0; i < G_N_ELEMENTS(from->figures); i++)
        if (from->figures[i].knows != KNOWS_NOTHING)
            window->figures[window->figure_count++] = copy_figure(run, &from->figures[i]);
    return window;
}

static double busiest_thread_ns(const Report *report)
{
    if (!rows_count(report->threads))
        return NAN;
    RowReport row;
    rows_get(report->threads, 0, &row);
    const Figure *cpu = &row.figures[METRIC_CPU];
    return known_or_nan(row.thread.has_tid && cpu->knows >= KNOWS_TOTAL, cpu->total);
}

Run *run_from_report(const Report *report)
{
    Run *run = run_new();
    run->is_complete = report->is_complete;
    run->knows_children = TRUE;
    run->capabilities = known_or_nan(report->log.capabilities > 0, report->log.capabilities);
    run->duration_ns = known_or_nan(report->log.duration_ns > 0, report->log.duration_ns);
    run->cpu_ns = known_or_nan(report->has_cpu, report->cpu_ns);
    run->busiest_thread_ns = busiest_thread_ns(report);
    run_set_filters(run, report->filters);
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        run_add_window(run, copy_window(run, &window));
    }
    for (guint i = 0; i < report->warnings->len; i++) {
        const Warning *warning = &g_array_index(report->warnings, Warning, i);
        run_add_warning(run, warning->code, warning->message);
    }
    return run;
}

void run_set_filters(Run *run, const Filters *filters)
{
    run->sample_filters = describe_sample_filters(filters);
    if (run->duration_ns > (double)filters->to_ns)
        run->duration_ns = (double)filters->to_ns;
}

char *describe_sample_filters(const Filters *filters)
{
    Filters of_samples = *filters;
    of_samples.window_globs = NULL;
    char *options = describe_filters(&of_samples);
    return options ? options : g_strdup("");
}

const RunFigure *run_window_figure(const RunWindow *window, const char *metric)
{
    for (guint i = 0; i < window->figure_count; i++)
        if (g_str_equal(window->figures[i].metric, metric))
            return &window->figures[i];
    return NULL;
}

/* One may have been made with --window, so only the windows that both have count. */
gboolean runs_are_one(const Run *a, const Run *b)
{
    guint equal_totals = 0;
    GHashTableIter windows;
    const RunWindow *window;
    g_hash_table_iter_init(&windows, a->windows);
    while (g_hash_table_iter_next(&windows, NULL, (gpointer *)&window)) {
        const RunWindow *twin = g_hash_table_lookup(b->windows, window->name);
        for (guint i = 0; twin && i < window->figure_count; i++) {
            const RunFigure *figure = run_window_figure(twin, window->figures[i].metric);
            double total = window->figures[i].stats[STAT_TOTAL];
            if (!figure || (!isnan(total) && total != figure->stats[STAT_TOTAL]))
                return FALSE;
            equal_totals++;
        }
    }
    return equal_totals > 0;
}

void run_free(Run *run)
{
    g_free(run->sample_filters);
    g_hash_table_unref(run->windows);
    g_array_unref(run->warnings);
    g_string_chunk_free(run->strings);
    g_free(run);
}
