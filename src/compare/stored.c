/* Reads stored reports. They are users' baselines, so whatever a release wrote has to open. */
#include "run.h"

#include "evstats/error.h"

#include <math.h>
#include <string.h>

#define UTF8_MARK "\xef\xbb\xbf"
#define MAX_FIGURE 1e19

/* NAN if it is null or absent, unless it is required. */
static gboolean read_number(const json_t *object, const char *key, gboolean is_required,
                            double *number, GError **error)
{
    const json_t *value = json_object_get(object, key);
    *number = json_is_number(value) ? json_number_value(value) : NAN;
    if ((*number >= 0 && *number <= MAX_FIGURE) ||
        (!is_required && (!value || json_is_null(value))))
        return TRUE;
    return FAIL(error, INPUT, "\"%s\" should be a number, not negative", key);
}

static gboolean read_string(Run *run, const json_t *object, const char *key, const char **string,
                            GError **error)
{
    const char *value = json_string_value(json_object_get(object, key));
    if (!value)
        return FAIL(error, INPUT, "\"%s\" should be a string", key);
    *string = g_string_chunk_insert_const(run->strings, value);
    return TRUE;
}

static gboolean read_figure(Run *run, const json_t *stats, RunFigure *figure, GError **error)
{
    const char *unit = NULL;
    if (!read_string(run, stats, "source", &figure->source, error) ||
        !read_string(run, stats, "unit", &unit, error))
        return FALSE;
    for (figure->unit = UNIT_NS; figure->unit < UNIT_COUNT; figure->unit++)
        if (g_str_equal(unit, unit_name(figure->unit)))
            break;
    figure->is_range = g_str_equal(figure->source, RANGE_SOURCE);
    if (!read_number(stats, "count", FALSE, &figure->count, error))
        return FALSE;
    for (Stat stat = 0; stat < STAT_COUNT; stat++)
        if (!read_number(stats, stat_names[stat], FALSE, &figure->stats[stat], error))
            return FALSE;
    return TRUE;
}

static gboolean read_breakdown(const json_t *json, RunWindow *window, GError **error)
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        if (!read_number(json_object_get(json, "breakdown"), cause_name(cause), FALSE,
                         &window->cause_ns[cause], error))
            return FALSE;
        window->cause_ns[cause] /= MAX(window->count, 1);
    }
    return TRUE;
}

static gboolean read_functions(Run *run, const json_t *json, RunWindow *window, GError **error)
{
    if (!json || json_is_null(json))
        return TRUE;
    const json_t *rows = json_object_get(json, "too_few");
    rows = rows ? rows : json_object_get(json, "rows");
    Profile *profile = window->functions =
        g_malloc0(sizeof(Profile) + json_array_size(rows) * sizeof(FunctionRow));
    for (; profile->row_count < json_array_size(rows); profile->row_count++) {
        const json_t *row = json_array_get(rows, profile->row_count);
        double samples;
        if (!read_number(row, "samples", TRUE, &samples, error))
            return FALSE;
        profile->rows[profile->row_count] = (FunctionRow){
            .name = g_intern_string(json_string_value(json_object_get(row, "name"))),
            .module = g_intern_string(json_string_value(json_object_get(row, "module"))),
            .samples = (guint64)samples};
    }
    return read_string(run, json, "source", &profile->source, error);
}

static gboolean read_window(Run *run, const json_t *json, GError **error)
{
    json_t *metrics = json_object_get(json, "metrics");
    g_autoptr(RunWindow) window =
        g_malloc0(sizeof(RunWindow) + json_object_size(metrics) * sizeof(RunFigure));
    if (!read_string(run, json, "name", &window->name, error) ||
        !read_number(json, "count", TRUE, &window->count, error) ||
        !read_number(json, "unclosed", FALSE, &window->unclosed, error) ||
        !read_breakdown(json, window, error) ||
        !read_functions(run, json_object_get(json, "functions"), window, error))
        return FALSE;
    window->unclosed = isnan(window->unclosed) ? 0 : window->unclosed;
    run->knows_children |= json_object_get(json_object_get(json, "breakdown"), "gc_sync") != NULL;
    if (!json_is_object(metrics))
        return FAIL(error, INPUT, "\"metrics\" should be an object");
    if (g_hash_table_contains(run->windows, window->name))
        return FAIL(error, INPUT, "its name, \"%s\", is there twice", window->name);

    const char *metric;
    const json_t *stats;
    json_object_foreach (metrics, metric, stats) {
        if (json_is_null(stats))
            continue;
        RunFigure *figure = &window->figures[window->figure_count++];
        figure->metric = g_string_chunk_insert_const(run->strings, metric);
        if (!read_figure(run, stats, figure, error)) {
            g_prefix_error(error, "%s: ", metric);
            return FALSE;
        }
    }
    run_add_window(run, g_steal_pointer(&window));
    return TRUE;
}

/* The texts stay the JSON's. */
static char **borrow_texts(const json_t *json, const char *key)
{
    const json_t *array = json_object_get(json, key);
    char **texts = g_new0(char *, json_array_size(array) + 1);
    for (gsize i = 0; i < json_array_size(array); i++)
        texts[i] = (char *)json_string_value(json_array_get(array, i));
    return texts;
}

static gboolean read_filters(Run *run, const json_t *json, GError **error)
{
    double from_ns, to_ns;
    if (!read_number(json, "from", FALSE, &from_ns, error) ||
        !read_number(json, "to", FALSE, &to_ns, error))
        return FALSE;
    g_autofree char **globs = borrow_texts(json, "threads");
    g_autofree char **renames = borrow_texts(json, "renames");
    g_autofree char **relabels = borrow_texts(json, "relabels");
    run_set_filters(run, &(Filters){.thread_globs = globs,
                                    .renames = renames,
                                    .relabels = relabels,
                                    .from_ns = isnan(from_ns) ? 0 : (guint64)from_ns,
                                    .to_ns = isnan(to_ns) ? UNBOUNDED : (guint64)to_ns});
    return TRUE;
}

static gboolean read_whole_run(Run *run, const json_t *report, GError **error)
{
    const json_t *log = json_object_get(report, "log");
    const json_t *warnings = json_object_get(report, "warnings");
    for (gsize i = 0; i < json_array_size(warnings); i++) {
        const char *code, *message;
        if (json_unpack(json_array_get(warnings, i), "{ss ss}", "code", &code, "message",
                        &message) == 0)
            run_add_warning(run, code, message);
    }
    run->knows_children = json_object_get(log, "started") != NULL;

    const json_t *busiest = json_array_get(json_object_get(report, "threads"), 0);
    const json_t *busiest_cpu = json_is_number(json_object_get(busiest, "tid"))
                                    ? json_object_get(json_object_get(busiest, "metrics"), "cpu")
                                    : NULL;
    return read_number(log, "capabilities", FALSE, &run->capabilities, error) &&
           read_number(log, "duration", FALSE, &run->duration_ns, error) &&
           read_number(json_object_get(log, "cpu"), "total", FALSE, &run->cpu_ns, error) &&
           read_number(busiest_cpu, "total", FALSE, &run->busiest_thread_ns, error);
}

static gboolean read_report(Run *run, const json_t *report, GError **error)
{
    const json_t *complete = json_object_get(json_object_get(report, "log"), "complete");
    const json_t *windows = json_object_get(report, "windows");
    if (!json_is_boolean(complete))
        return FAIL(error, INPUT, "\"log\" should hold \"complete\", true or false");
    if (!json_is_array(windows))
        return FAIL(error, INPUT, "\"windows\" should be an array");
    run->is_complete = json_is_true(complete);
    if (!read_whole_run(run, report, error))
        return FALSE;
    for (gsize i = 0; i < json_array_size(windows); i++) {
        if (!read_window(run, json_array_get(windows, i), error)) {
            g_prefix_error(error, "window %zu: ", i + 1);
            return FALSE;
        }
    }
    return read_filters(run, json_object_get(report, "filters"), error);
}

static Run *run_from_json(const json_t *report, GError **error)
{
    const char *schema = json_string_value(json_object_get(report, "schema"));
    if (!schema || !g_str_has_prefix(schema, REPORT_SCHEMA_PREFIX)) {
        (void)FAIL(error, INPUT, "not an evstats report: its \"schema\" is not \"%s\"",
                   REPORT_SCHEMA);
        return NULL;
    }
    if (!g_str_equal(schema, REPORT_SCHEMA)) {
        (void)FAIL(error, INPUT, "its schema, %s, needs a newer evstats; this one reads %s", schema,
                   REPORT_SCHEMA);
        return NULL;
    }

    g_autoptr(Run) run = run_new();
    if (read_report(run, report, error))
        return g_steal_pointer(&run);
    g_prefix_error(error, "a broken report: ");
    return NULL;
}

/* Windows PowerShell's > writes UTF-16. */
static char *decode(const char *bytes, gsize length, gsize *decoded_length, GError **error)
{
    gboolean is_wide =
        length >= 2 && (memcmp(bytes, "\xff\xfe", 2) == 0 || memcmp(bytes, "\xfe\xff", 2) == 0);
    return g_convert(length ? bytes : "", (gssize)length, "UTF-8", is_wide ? "UTF-16" : "UTF-8",
                     NULL, decoded_length, error);
}

gboolean run_is_claimed_by(const char *bytes, gsize length)
{
    g_autofree char *text = decode(bytes, length, &length, NULL);
    const char *start = text ? text : bytes;
    const char *brace = length ? memchr(start, '{', MIN(length, 64)) : NULL;
    if (!brace || (gsize)(brace - start) != strspn(start, UTF8_MARK " \t\r\n"))
        return FALSE;
    return g_regex_match_simple("\"schema\"\\s*:\\s*\"evstats\\.report", start, G_REGEX_RAW, 0);
}

Run *run_parse(const char *bytes, gsize length, GError **error)
{
    g_autofree char *text = decode(bytes, length, &length, NULL);
    if (!text) {
        (void)FAIL(error, INPUT, "neither an eventlog nor a JSON report in UTF-8 or UTF-16");
        return NULL;
    }
    gsize mark_bytes = g_str_has_prefix(text, UTF8_MARK) ? strlen(UTF8_MARK) : 0;
    json_error_t fault;
    g_autoptr(json_t) report = json_loadb(text + mark_bytes, length - mark_bytes,
                                          JSON_DECODE_INT_AS_REAL | JSON_REJECT_DUPLICATES, &fault);
    if (report)
        return run_from_json(report, error);
    (void)FAIL(error, INPUT, "neither an eventlog nor a whole JSON report: line %d, column %d: %s",
               fault.line, fault.column, fault.text);
    return NULL;
}
