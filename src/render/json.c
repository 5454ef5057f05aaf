/* The JSON report of docs/schemas/report.schema.json, and github-action-benchmark's format. */
#include "formats.h"
#include "functions.h"
#include "jsonout.h"
#include "numbers.h"
#include "visible.h"

#include <math.h>

static void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

static void set_count(json_t *object, const char *key, gboolean is_known, guint64 value)
{
    set(object, key, json_count_or_null(is_known, value));
}

static void add_shape(json_t *json, const Figure *figure)
{
    gboolean has_shape = figure->knows == KNOWS_SHAPE;
    set_count(json, "p50", has_shape, figure->p50);
    set_count(json, "p90", has_shape, figure->p90);
    set_count(json, "p99", has_shape, figure->p99);
    set(json, "outliers",
        !has_shape ? json_null()
                   : json_pack("{sI sI sf sf}", "fence", (json_int_t)figure->outliers.fence,
                               "count", (json_int_t)figure->outliers.count, "avg_without",
                               figure->outliers.avg_without, "stddev_without",
                               figure->outliers.stddev_without));
}

static json_t *figure_json(const Figure *figure, gboolean is_of_window)
{
    gboolean has_total = figure->knows >= KNOWS_TOTAL;
    gboolean has_spread = figure->knows >= KNOWS_SPREAD;
    json_t *json = json_object();
    set(json, "unit", json_string_nocheck(unit_name(figure->unit)));
    set(json, "source", json_string_nocheck(figure->source));
    set_count(json, "total", has_total, figure->total);
    set_count(json, "count", TRUE, figure->count);
    set(json, "avg", json_real_or_null(has_total ? figure->avg : NAN));
    set_count(json, "min", has_spread, figure->min);
    set_count(json, "max", has_spread, figure->max);
    set(json, "stddev", json_real_or_null(has_spread ? figure->stddev : NAN));
    set(json, "noisy", has_spread ? json_boolean(figure->is_noisy) : json_null());
    if (is_of_window)
        add_shape(json, figure);
    if (figure->is_range) {
        set_count(json, "low", TRUE, figure->low);
        set_count(json, "high", figure->high != UNBOUNDED, figure->high);
    }
    return json;
}

static json_t *figures_json(const Figure *figures, gboolean is_of_window)
{
    json_t *json = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (figures[metric].knows)
            set(json, figures[metric].metric, figure_json(&figures[metric], is_of_window));
    return json;
}

static json_t *breakdown_json(const Breakdown *breakdown)
{
    if (!breakdown->is_known)
        return json_null();
    json_t *json = json_object();
    for (guint i = 0; i < CAUSE_COUNT; i++) {
        Cause cause = (CAUSE_RUNNING + i) % CAUSE_COUNT;
        set_count(json, cause_name(cause), TRUE, breakdown->ns[cause]);
    }
    return json;
}

static json_t *thread_json(const ThreadName *thread)
{
    json_t *json = json_object();
    set_count(json, "tid", thread->has_tid, thread->tid);
    set(json, "label", thread->label ? json_string(thread->label) : json_null());
    return json;
}

static json_t *slow_sample_json(const Report *report, const SlowSample *sample)
{
    const Measurement *measurement = &sample->measurement;
    json_t *json = thread_json(&measurement->thread);
    json_t *metrics = json_object();
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (is_measured(measurement, metric))
            set_count(metrics, report->metrics.names[metric], TRUE, measurement->values[metric]);
    set_count(json, "start", report->is_timed, measurement->start_ns);
    set(json, "metrics", metrics);
    set(json, "breakdown", breakdown_json(&sample->breakdown));
    return json;
}

static json_t *parents_json(const WindowReport *window)
{
    json_t *json = json_array();
    for (guint i = 0; i < window->parent_count; i++) {
        const WindowParent *parent = &window->parents[i];
        json_array_append_new(json, json_pack("{ss sI so}", "name", parent->name, "count",
                                              (json_int_t)parent->count, "cpu",
                                              json_count_or_null(parent->has_cpu, parent->cpu_ns)));
    }
    return json;
}

static json_t *window_json(const WindowReport *window)
{
    return json_pack("{ss sI sI sI so so so so}", "name", window->name, "count",
                     (json_int_t)window->count, "unclosed", (json_int_t)window->unclosed,
                     "unopened", (json_int_t)window->unopened, "self",
                     json_count_or_null(window->has_self, window->self_ns), "metrics",
                     figures_json(window->figures, TRUE), "breakdown",
                     breakdown_json(&window->breakdown), "parents", parents_json(window));
}

static json_t *started_json(guint64 unix_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc((gint64)(unix_ns / 1000000000));
    g_autofree char *seconds = g_date_time_format(time, "%FT%T");
    return json_sprintf("%s.%06uZ", seconds, (guint)(unix_ns % 1000000000 / 1000));
}

static json_t *log_json(const Report *report)
{
    const LogInfo *log = &report->log;
    json_t *json = json_pack("{ss?}", "rts", log->rts);
    set_count(json, "capabilities", log->capabilities > 0, log->capabilities);
    set_count(json, "events", !report->is_interval, log->events);
    set(json, "complete", json_boolean(report->is_complete));
    set(json, "started", log->started_unix_ns ? started_json(log->started_unix_ns) : json_null());
    set_count(json, "duration", log->duration_ns > 0, log->duration_ns);
    set(json, "gc",
        report->has_gc ? json_pack("{sI sI}", "count", (json_int_t)report->gc_count, "total",
                                   (json_int_t)report->gc_total_ns)
                       : json_null());
    set_count(json, "gc_sync", report->has_gc, report->gc_sync_ns);
    set_count(json, "allocated", report->has_allocated, report->allocated_bytes);
    set(json, "cpu",
        report->has_cpu
            ? json_pack("{sI so}", "total", (json_int_t)report->cpu_ns, "outside_windows",
                        json_count_or_null(!report->is_interval, report->cpu_outside_windows_ns))
            : json_null());
    return json;
}

static json_t *texts_json(char **texts)
{
    json_t *json = texts ? json_array() : json_null();
    for (; texts && *texts; texts++)
        json_array_append_new(json, json_string(*texts));
    return json;
}

static json_t *interval_json(const Report *report)
{
    json_t *longest = json_array();
    for (guint i = 0; i < report->longest_open_count; i++) {
        const OpenWindow *open = &report->longest_open[i];
        json_t *json = thread_json(&open->thread);
        set(json, "name", json_string(open->name));
        set_count(json, "start", TRUE, open->start_ns);
        json_array_append_new(longest, json);
    }
    return json_pack("{s{sI sI} s{sI so}}", "interval", "from", (json_int_t)report->from_ns, "to",
                     (json_int_t)report->to_ns, "open", "count", (json_int_t)report->open_count,
                     "longest", longest);
}

static json_t *head_json(const Report *report)
{
    const Filters *filters = report->filters;
    return json_pack("{ss so s{so so so so so so}}", "schema", REPORT_SCHEMA, "log",
                     log_json(report), "filters", "windows", texts_json(filters->window_globs),
                     "threads", texts_json(filters->thread_globs), "from",
                     json_count_or_null(filters->from_ns > 0, filters->from_ns), "to",
                     json_count_or_null(filters->to_ns != UNBOUNDED, filters->to_ns), "renames",
                     texts_json(filters->renames), "relabels", texts_json(filters->relabels));
}

typedef struct {
    const Report *report;
    const Rows *rows;
} RowTable;

static void write_row(FILE *out, gsize index, gconstpointer data)
{
    const RowTable *table = data;
    RowReport row;
    rows_get(table->rows, index, &row);
    json_t *json = thread_json(&row.thread);
    if (row.is_folded)
        set(json, "folded", json_true());
    if (row.is_folded && !table->report->is_by_label)
        set_count(json, "thread_count", TRUE, row.thread_count);
    set_count(json, "count", TRUE, row.count);
    set(json, "metrics", figures_json(row.figures, FALSE));
    write_json_value(out, json);
}

static void write_rows(FILE *out, const Report *report, const char *key, const Rows *rows,
                       int indent)
{
    fprintf(out, ",\n%*s\"%s\": [", indent, "", key);
    write_json_items(out, rows_count(rows), indent + 1, write_row, &(RowTable){report, rows});
    fputc(']', out);
}

static void write_window(FILE *out, gsize index, gconstpointer report)
{
    WindowReport window;
    report_get_window(report, index, &window);
    fputc('{', out);
    write_json_members(out, window_json(&window));
    fputs(",\n   \"slowest\": [", out);
    for (guint i = 0; i < window.slowest_count; i++) {
        begin_json_item(out, i, 4);
        write_json_value(out, slow_sample_json(report, &window.slowest[i]));
    }
    fputc(']', out);
    write_functions_json(window.functions, out);
    write_rows(out, report, "threads", window.threads, 3);
    if (window.concurrent)
        write_rows(out, report, "concurrent", window.concurrent, 3);
    fputc('}', out);
}

gboolean write_json(const Report *report, const RenderOptions *options,
                    G_GNUC_UNUSED GError **error)
{
    FILE *out = options->out;
    fputc('{', out);
    write_json_members(out, head_json(report));
    if (report->is_interval) {
        fputs(", ", out);
        write_json_members(out, interval_json(report));
    }
    fputs(",\n \"windows\": [", out);
    write_json_items(out, report->window_count, 2, write_window, report);
    fputc(']', out);
    write_rows(out, report, "threads", report->threads, 1);
    fputs(",\n \"warnings\": [", out);
    for (guint i = 0; i < report->warnings->len; i++) {
        const Warning *warning = &g_array_index(report->warnings, Warning, i);
        begin_json_item(out, i, 2);
        write_json_value(out,
                         json_pack("{ss ss}", "code", warning->code, "message", warning->message));
    }
    fputs("]}\n", out);
    return TRUE;
}

static json_t *benchmark_json(const WindowReport *window, const Figure *figure, const char *stat,
                              double value)
{
    g_autofree char *name = g_strdup_printf("%s %s.%s", window->name, figure->metric, stat);
    g_autofree char *extra =
        g_strdup_printf("%s, from %s", plural_text(figure->count, "sample").text, figure->source);
    return json_pack("{ss ss sf ss}", "name", name, "unit", unit_name(figure->unit), "value", value,
                     "extra", extra);
}

/* The statistics that compare gates on: p50 and avg of times, and avg of exact counts. */
gboolean write_benchmark(const Report *report, const RenderOptions *options,
                         G_GNUC_UNUSED GError **error)
{
    gsize count = 0;
    fputc('[', options->out);
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        for (Metric metric = 0; metric < (report->is_timed ? METRIC_COUNT : METRIC_NAMED);
             metric++) {
            const Figure *figure = &window.figures[metric];
            if (figure->knows == KNOWS_SHAPE && figure->unit == UNIT_NS) {
                begin_json_item(options->out, count++, 1);
                write_json_value(options->out,
                                 benchmark_json(&window, figure, "p50", (double)figure->p50));
            }
            if (figure->knows >= KNOWS_TOTAL && !figure->is_range) {
                begin_json_item(options->out, count++, 1);
                write_json_value(options->out, benchmark_json(&window, figure, "avg", figure->avg));
            }
        }
    }
    fputs("]\n", options->out);
    return TRUE;
}
