/* The JSON report of docs/schemas/report.schema.json, and github-action-benchmark's format. */
#include "formats.h"
#include "json_writer.h"
#include "jsonout.h"
#include "visible.h"

#include <math.h>

static void emit_shape(JsonWriter *out, const Figure *figure)
{
    gboolean has_shape = figure->knows == KNOWS_SHAPE;
    emit_count_or_null(out, "p50", has_shape, figure->p50);
    emit_count_or_null(out, "p90", has_shape, figure->p90);
    emit_count_or_null(out, "p99", has_shape, figure->p99);
    if (!begin_object_or_null(out, "outliers", has_shape))
        return;
    emit_count(out, "fence", figure->outliers.fence);
    emit_count(out, "count", figure->outliers.count);
    emit_real(out, "avg_without", figure->outliers.avg_without);
    emit_real(out, "stddev_without", figure->outliers.stddev_without);
    end_object(out);
}

static void emit_figure(JsonWriter *out, const Figure *figure, gboolean is_of_window)
{
    gboolean has_total = figure->knows >= KNOWS_TOTAL;
    gboolean has_spread = figure->knows >= KNOWS_SPREAD;
    emit_word_as_key(out, figure->metric);
    begin_object(out, NULL);
    emit_word(out, "unit", unit_name(figure->unit));
    emit_word(out, "source", figure->source);
    emit_count_or_null(out, "total", has_total, figure->total);
    emit_count(out, "count", figure->count);
    emit_real(out, "avg", has_total ? figure->avg : NAN);
    emit_count_or_null(out, "min", has_spread, figure->min);
    emit_count_or_null(out, "max", has_spread, figure->max);
    emit_real(out, "stddev", has_spread ? figure->stddev : NAN);
    emit_boolean_or_null(out, "noisy", has_spread, figure->is_noisy);
    if (is_of_window)
        emit_shape(out, figure);
    if (figure->is_range) {
        emit_count(out, "low", figure->low);
        emit_count_or_null(out, "high", figure->high != UNBOUNDED, figure->high);
    }
    end_object(out);
}

static void emit_figures(JsonWriter *out, const Figure *figures, gboolean is_of_window)
{
    begin_object(out, "metrics");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (figures[metric].knows)
            emit_figure(out, &figures[metric], is_of_window);
    end_object(out);
}

static void emit_breakdown(JsonWriter *out, const Breakdown *breakdown)
{
    if (!begin_object_or_null(out, "breakdown", breakdown->is_known))
        return;
    for (guint i = 0; i < CAUSE_COUNT; i++) {
        Cause cause = (CAUSE_RUNNING + i) % CAUSE_COUNT;
        emit_word_as_key(out, cause_name(cause));
        emit_count(out, NULL, breakdown->ns[cause]);
    }
    end_object(out);
}

static void emit_thread(JsonWriter *out, const ThreadName *thread)
{
    emit_count_or_null(out, "tid", thread->has_tid, thread->tid);
    emit_text(out, "label", thread->label);
}

static void emit_slow_sample(JsonWriter *out, const Report *report, const SlowSample *sample)
{
    const Measurement *measurement = &sample->measurement;
    begin_object(out, NULL);
    emit_thread(out, &measurement->thread);
    emit_count_or_null(out, "start", report->is_timed, measurement->start_ns);
    begin_object(out, "metrics");
    for (Metric metric = 0; metric < METRIC_COUNT; metric++) {
        if (!is_measured(measurement, metric))
            continue;
        emit_word_as_key(out, report->metrics.names[metric]);
        emit_count(out, NULL, measurement->values[metric]);
    }
    end_object(out);
    emit_breakdown(out, &sample->breakdown);
    end_object(out);
}

static void emit_parents(JsonWriter *out, const WindowReport *window)
{
    begin_array(out, "parents");
    for (guint i = 0; i < window->parent_count; i++) {
        const WindowParent *parent = &window->parents[i];
        begin_object(out, NULL);
        emit_text(out, "name", parent->name);
        emit_count(out, "count", parent->count);
        emit_count_or_null(out, "cpu", parent->has_cpu, parent->cpu_ns);
        end_object(out);
    }
    end_array(out);
}

static void emit_row(JsonWriter *out, const Report *report, const RowReport *row)
{
    begin_object(out, NULL);
    emit_thread(out, &row->thread);
    if (row->is_folded)
        emit_boolean(out, "folded", TRUE);
    if (row->is_folded && !report->is_by_label)
        emit_count(out, "thread_count", row->thread_count);
    emit_count(out, "count", row->count);
    emit_figures(out, row->figures, FALSE);
    end_object(out);
}

static void emit_rows(JsonWriter *out, const Report *report, const char *key, const Rows *rows,
                      guint indent)
{
    emit_line_break(out, indent);
    begin_array(out, key);
    for (gsize i = 0; i < rows_count(rows) && !ferror(out->file); i++) {
        RowReport row;
        rows_get(rows, i, &row);
        emit_line_break(out, indent + 1);
        emit_row(out, report, &row);
    }
    end_array(out);
}

/* Too few samples for shares may still add up over the runs of a comparison. */
G_GNUC_NO_INLINE static void emit_functions(JsonWriter *out, const Profile *profile)
{
    gboolean has_shares = profile->samples >= MIN_PROFILE_SAMPLES;
    emit_line_break(out, 3);
    begin_object(out, "functions");
    emit_word(out, "source", profile->source);
    emit_count(out, "samples", profile->samples);
    begin_array(out, "rows");
    if (!has_shares) {
        end_array(out);
        begin_array(out, "too_few");
    }
    for (const FunctionRow *row = profile->rows; row < profile->rows + profile->row_count; row++) {
        emit_line_break(out, 4);
        begin_object(out, NULL);
        emit_word(out, "name", row->name);
        emit_word(out, "module", row->module);
        emit_count(out, "samples", row->samples);
        if (has_shares)
            emit_real(out, "share", (double)row->samples / (double)profile->samples);
        if (row->file) {
            emit_word(out, "file", row->file);
            emit_count(out, "line", row->line);
        }
        end_object(out);
    }
    end_array(out);
    end_object(out);
}

/* Flattened, so that each key is copied as a constant. */
__attribute__((flatten)) static void emit_window(JsonWriter *out, const Report *report,
                                                 const WindowReport *window)
{
    begin_object(out, NULL);
    emit_text(out, "name", window->name);
    emit_count(out, "count", window->count);
    emit_count(out, "unclosed", window->unclosed);
    emit_count(out, "unopened", window->unopened);
    emit_count_or_null(out, "self", window->has_self, window->self_ns);
    emit_figures(out, window->figures, TRUE);
    emit_breakdown(out, &window->breakdown);
    emit_parents(out, window);
    emit_line_break(out, 3);
    begin_array(out, "slowest");
    for (guint i = 0; i < window->slowest_count; i++) {
        emit_line_break(out, 4);
        emit_slow_sample(out, report, &window->slowest[i]);
    }
    end_array(out);
    if (window->functions)
        emit_functions(out, window->functions);
    emit_rows(out, report, "threads", window->threads, 3);
    if (window->concurrent)
        emit_rows(out, report, "concurrent", window->concurrent, 3);
    end_object(out);
}

static char *started_text(guint64 unix_ns)
{
    g_autoptr(GDateTime) time = g_date_time_new_from_unix_utc((gint64)(unix_ns / 1000000000));
    g_autofree char *seconds = g_date_time_format(time, "%FT%T");
    return g_strdup_printf("%s.%06uZ", seconds, (guint)(unix_ns % 1000000000 / 1000));
}

static void emit_log(JsonWriter *out, const Report *report)
{
    const LogInfo *log = &report->log;
    g_autofree char *started = log->started_unix_ns ? started_text(log->started_unix_ns) : NULL;
    begin_object(out, "log");
    emit_text(out, "rts", log->rts);
    emit_count_or_null(out, "capabilities", log->capabilities > 0, log->capabilities);
    emit_count_or_null(out, "events", !report->is_interval, log->events);
    emit_boolean(out, "complete", report->is_complete);
    emit_text(out, "started", started);
    emit_count_or_null(out, "duration", log->duration_ns > 0, log->duration_ns);
    if (begin_object_or_null(out, "gc", report->has_gc)) {
        emit_count(out, "count", report->gc_count);
        emit_count(out, "total", report->gc_total_ns);
        end_object(out);
    }
    emit_count_or_null(out, "gc_sync", report->has_gc, report->gc_sync_ns);
    emit_count_or_null(out, "allocated", report->has_allocated, report->allocated_bytes);
    if (begin_object_or_null(out, "cpu", report->has_cpu)) {
        emit_count(out, "total", report->cpu_ns);
        emit_count_or_null(out, "outside_windows", !report->is_interval,
                           report->cpu_outside_windows_ns);
        end_object(out);
    }
    end_object(out);
}

static void emit_texts(JsonWriter *out, const char *key, char **texts)
{
    if (!texts) {
        emit_null(out, key);
        return;
    }
    begin_array(out, key);
    for (; *texts; texts++)
        emit_text(out, NULL, *texts);
    end_array(out);
}

static void emit_filters(JsonWriter *out, const Filters *filters)
{
    begin_object(out, "filters");
    emit_texts(out, "windows", filters->window_globs);
    emit_texts(out, "threads", filters->thread_globs);
    emit_count_or_null(out, "from", filters->from_ns > 0, filters->from_ns);
    emit_count_or_null(out, "to", filters->to_ns != UNBOUNDED, filters->to_ns);
    emit_texts(out, "renames", filters->renames);
    emit_texts(out, "relabels", filters->relabels);
    end_object(out);
}

static void emit_interval(JsonWriter *out, const Report *report)
{
    begin_object(out, "interval");
    emit_count(out, "from", report->from_ns);
    emit_count(out, "to", report->to_ns);
    end_object(out);
    begin_object(out, "open");
    emit_count(out, "count", report->open_count);
    begin_array(out, "longest");
    for (guint i = 0; i < report->longest_open_count; i++) {
        const OpenWindow *open = &report->longest_open[i];
        begin_object(out, NULL);
        emit_thread(out, &open->thread);
        emit_text(out, "name", open->name);
        emit_count(out, "start", open->start_ns);
        end_object(out);
    }
    end_array(out);
    end_object(out);
}

static void emit_windows(JsonWriter *out, const Report *report)
{
    emit_line_break(out, 1);
    begin_array(out, "windows");
    for (gsize i = 0; i < report->window_count && !ferror(out->file); i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        emit_line_break(out, 2);
        emit_window(out, report, &window);
    }
    end_array(out);
}

static void emit_warnings(JsonWriter *out, const GArray *warnings)
{
    emit_line_break(out, 1);
    begin_array(out, "warnings");
    for (guint i = 0; i < warnings->len; i++) {
        const Warning *warning = &g_array_index(warnings, Warning, i);
        emit_line_break(out, 2);
        begin_object(out, NULL);
        emit_text(out, "code", warning->code);
        emit_text(out, "message", warning->message);
        end_object(out);
    }
    end_array(out);
}

gboolean write_json(const Report *report, const RenderOptions *options,
                    G_GNUC_UNUSED GError **error)
{
    g_auto(JsonWriter) out;
    json_writer_init(&out, options->out);
    begin_object(&out, NULL);
    emit_text(&out, "schema", REPORT_SCHEMA);
    emit_log(&out, report);
    emit_filters(&out, report->filters);
    if (report->is_interval)
        emit_interval(&out, report);
    emit_windows(&out, report);
    emit_rows(&out, report, "threads", report->threads, 1);
    emit_warnings(&out, report->warnings);
    end_object(&out);
    json_writer_flush(&out);
    fputc('\n', options->out);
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
