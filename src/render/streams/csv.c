/* -f samples: a CSV row per sample, as each one ends. */
#include "render/formats.h"
#include "render/numbers.h"
#include "render/visible.h"
#include "stream.h"

#include <stdbool.h>

typedef struct {
    Stream stream;
    guint metric_count;
} Csv;

/* A leading apostrophe keeps a spreadsheet from taking the cell for a formula. */
static gboolean needs_apostrophe(const char *text)
{
    text += strspn(text, " \n");
    return *text && strchr("=+-@'", *text);
}

G_GNUC_NO_INLINE static GString *encode_cell(const char *text)
{
    static const Substitute quotable[] = {{'\n', '\n'}, {0}};
    GString *cell = g_string_new(needs_apostrophe(text) ? "'" : "");
    append_visible(cell, text, quotable);
    /* Some locales' spreadsheets split at semicolons. */
    if (strpbrk(cell->str, ",;\"\n")) {
        g_string_replace(cell, "\"", "\"\"", 0);
        g_string_prepend_c(cell, '"');
        g_string_append_c(cell, '"');
    }
    return cell;
}

/* Its length if the label is its own cell, which saves encoding the usual ones; else -1. */
static gssize plain_length(const char *label)
{
    /* Printable ASCII but for the quote, the comma and the semicolon. */
    static const bool is_plain[256] = {
        [' ' ... '!'] = true, ['#' ... '+'] = true, ['-' ... ':'] = true, ['<' ... '~'] = true};
    const char *end = label;
    while (is_plain[(guint8)*end])
        end++;
    return !*end && (end == label || g_ascii_isalnum(*label)) ? end - label : -1;
}

static void write_header(gpointer data, const MetricTable *metrics)
{
    static const char *const suffixes[] = {"_ns", "_bytes", ""};
    Csv *csv = data;
    stream_put(&csv->stream, "window,tid,label,start_ns");
    for (; csv->metric_count < METRIC_CHILDREN_CPU; csv->metric_count++) {
        const char *name = metrics->names[csv->metric_count];
        if (!name || g_str_equal(name, "rts_cpu")) /* which is known only in total */
            break;
        g_autofree char *column =
            g_strconcat(",", name, suffixes[metrics->units[csv->metric_count]], NULL);
        stream_put(&csv->stream, column);
    }
    stream_put(&csv->stream, ",parent,id");
    for (guint i = 0; i < CAUSE_COUNT; i++) {
        g_autofree char *column =
            g_strconcat(",", cause_name((CAUSE_RUNNING + i) % CAUSE_COUNT), "_ns", NULL);
        stream_put(&csv->stream, column);
    }
    stream_put(&csv->stream, "\n");
}

static char *put_breakdown(char *out, const Sample *sample)
{
    const guint64 *waits_ns = sample->waits_ns;
    if (!sample->has_breakdown || sample->is_guessed)
        return (char *)memset(out, ',', CAUSE_COUNT) + CAUSE_COUNT;
    guint64 running_ns = sample->measurement.values[METRIC_WALL];
    for (Cause cause = 0; cause < CAUSE_RUNNING; cause++)
        running_ns -= waits_ns[cause];
    out = put_decimal(PUT_LITERAL(out, ","), running_ns);
#pragma GCC unroll 16
    for (Cause cause = 0; cause < CAUSE_RUNNING; cause++)
        out = waits_ns[cause] ? put_decimal(PUT_LITERAL(out, ","), waits_ns[cause])
                              : PUT_LITERAL(out, ",0");
    return out;
}

__attribute__((flatten)) static void write_sample(gpointer data, const Sample *sample)
{
    Csv *csv = data;
    const Measurement *measurement = &sample->measurement;
    const GString *window = stream_window_name(&csv->stream, sample->window_id, sample->window);
    const GString *parent =
        sample->parent ? stream_window_name(&csv->stream, sample->parent_id, sample->parent) : NULL;
    const char *label = measurement->thread.label ? measurement->thread.label : "";
    gssize plain_bytes = plain_length(label);
    g_autoptr(GString) encoded = plain_bytes < 0 ? encode_cell(label) : NULL;
    gsize label_bytes = encoded ? encoded->len : (gsize)plain_bytes;
    guint known = measurement->known & ~((guint)sample->is_guessed << METRIC_WALL);

    char *out = stream_reserve(&csv->stream,
                               window->len + label_bytes + (parent ? parent->len : 0) +
                                   (METRIC_COUNT + CAUSE_COUNT + 4UL) * (MAX_DECIMAL_BYTES + 1));
    out = put_bytes(out, window->str, window->len);
    *out++ = ',';
    if (measurement->thread.has_tid)
        out = put_decimal(out, measurement->thread.tid);
    *out++ = ',';
    out = put_bytes(out, encoded ? encoded->str : label, label_bytes);
    *out++ = ',';
    if (known >> METRIC_WALL & 1)
        out = put_decimal(out, measurement->start_ns);
    for (guint metric = 0; metric < csv->metric_count; metric++) {
        *out++ = ',';
        if (known >> metric & 1)
            out = put_decimal(out, measurement->values[metric]);
    }
    *out++ = ',';
    if (parent)
        out = put_bytes(out, parent->str, parent->len);
    *out++ = ',';
    if (sample->has_id)
        out = put_decimal(out, sample->id);
    out = put_breakdown(out, sample);
    *out++ = '\n';
    csv->stream.next = out;
}

Observer samples_listen(G_GNUC_UNUSED const Filters *filters, const RenderOptions *options)
{
    Csv *csv = g_new0(Csv, 1);
    stream_init(&csv->stream, options->out, encode_cell);
    return (Observer){.data = csv, .begin = write_header, .sample = write_sample};
}

void samples_stop(gpointer data, G_GNUC_UNUSED gboolean is_whole)
{
    Csv *csv = data;
    stream_flush(&csv->stream);
    stream_clear(&csv->stream);
    g_free(csv);
}
