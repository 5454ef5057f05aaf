#include "builder.h"

#include "base/pool.h"

/* A window or a row has room for every metric, and is mostly zeros. A report may hold millions, so
 * it keeps only their other words, each group of 64 after a mask that says which they are. */
typedef guint64 __attribute__((may_alias)) Word;
#define GROUP_WORDS 64
#define RUN_WORDS 8 /* so many zeros are passed over at once */

typedef struct {
    Report report;
    Filters filters;
    Pool pool;
    GPtrArray *windows;
} StoredReport;

struct Rows {
    gsize count;
    const Word *packed[];
};

static inline gboolean are_zeros(const Word *run)
{
    Word bits = 0;
    for (guint i = 0; i < RUN_WORDS; i++)
        bits |= run[i];
    return !bits;
}

static const Word *pack(Report *report, const Word *words, gsize bytes)
{
    Word packed[2 * MAX(sizeof(WindowReport), sizeof(RowReport)) / sizeof(Word)];
    gsize count = bytes / sizeof(Word);
    gsize length = 0;
    for (gsize group = 0; group < count; group += GROUP_WORDS) {
        gsize mask_place = length++;
        Word mask = 0;
        for (gsize run = group; run < MIN(group + GROUP_WORDS, count); run += RUN_WORDS) {
            if (run + RUN_WORDS <= count && are_zeros(&words[run]))
                continue;
            for (gsize i = run; i < MIN(run + RUN_WORDS, count); i++) {
                packed[length] = words[i];
                mask |= (Word)(words[i] != 0) << (i - group);
                length += words[i] != 0;
            }
        }
        packed[mask_place] = mask;
    }
    return memcpy(report_allocate(report, length * sizeof(Word)), packed, length * sizeof(Word));
}

static void unpack(const Word *packed, Word *words, gsize bytes)
{
    memset(words, 0, bytes);
    for (gsize group = 0; group < bytes / sizeof(Word); group += GROUP_WORDS)
        for (Word mask = *packed++; mask; mask &= mask - 1)
            words[group + (gsize)__builtin_ctzll(mask)] = *packed++;
}

static void clear_warning(gpointer warning)
{
    g_free(((Warning *)warning)->message);
}

Report *report_new(const LogInfo *log, const Filters *filters, const MetricTable *metrics)
{
    StoredReport *stored = g_new0(StoredReport, 1);
    Report *report = &stored->report;
    stored->windows = g_ptr_array_new();
    stored->filters = *filters;
    stored->filters.window_globs = g_strdupv(filters->window_globs);
    stored->filters.thread_globs = g_strdupv(filters->thread_globs);
    stored->filters.renames = g_strdupv(filters->renames);
    stored->filters.relabels = g_strdupv(filters->relabels);
    report->filters = &stored->filters;
    log_info_copy(&report->log, log);
    report->metrics = *metrics;
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        report->metrics.names[metric] = report_keep_text(report, metrics->names[metric]);
    report->warnings = g_array_new(FALSE, FALSE, sizeof(Warning));
    g_array_set_clear_func(report->warnings, clear_warning);
    return report;
}

gpointer report_allocate(Report *report, gsize bytes)
{
    return pool_keep(&((StoredReport *)report)->pool, MAX(bytes, 1));
}

const char *report_keep_text(Report *report, const char *text)
{
    gsize bytes = text ? strlen(text) + 1 : 0;
    return text ? memcpy(report_allocate(report, bytes), text, bytes) : NULL;
}

void report_add_window(Report *report, const WindowReport *window)
{
    g_ptr_array_add(((StoredReport *)report)->windows,
                    (gpointer)pack(report, (const Word *)window, sizeof *window));
    report->window_count++;
}

void report_get_window(const Report *report, gsize index, WindowReport *window)
{
    unpack(((const StoredReport *)report)->windows->pdata[index], (Word *)window, sizeof *window);
}

Rows *report_new_rows(Report *report, gsize max_count)
{
    return report_allocate(report, sizeof(Rows) + max_count * sizeof(Word *));
}

void report_add_row(Report *report, Rows *rows, const RowReport *row)
{
    rows->packed[rows->count++] = pack(report, (const Word *)row, sizeof *row);
}

gsize rows_count(const Rows *rows)
{
    return rows->count;
}

void rows_get(const Rows *rows, gsize index, RowReport *row)
{
    unpack(rows->packed[index], (Word *)row, sizeof *row);
}

void report_warn(Report *report, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Warning warning = {code, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(report->warnings, warning);
}

void report_free(Report *report)
{
    StoredReport *stored = (StoredReport *)report;
    log_info_clear(&report->log);
    g_array_unref(report->warnings);
    g_strfreev(stored->filters.window_globs);
    g_strfreev(stored->filters.thread_globs);
    g_strfreev(stored->filters.renames);
    g_strfreev(stored->filters.relabels);
    g_ptr_array_unref(stored->windows);
    pool_clear(&stored->pool);
    g_free(stored);
}
