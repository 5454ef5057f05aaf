#include "views.h"

#include "numbers.h"

#define MIN_SHOWN_SHARE 0.005
#define MAX_THREAD_COLUMNS 40

static const Metric shown_order[] = {METRIC_CPU, METRIC_ALLOC, METRIC_WALL};

G_GNUC_PRINTF(2, 3) static void add_item(GString *list, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (list->len)
        g_string_append(list, ", ");
    g_string_append_vprintf(list, format, arguments);
    va_end(arguments);
}

char *describe_log(const Report *report)
{
    const LogInfo *log = &report->log;
    GString *text = g_string_new(NULL);
    if (log->rts) {
        g_autofree char *rts = visible_text(log->rts);
        add_item(text, "%.*s", (int)strcspn(rts, " "), rts);
    }
    if (log->capabilities)
        add_item(text, "%u %s", log->capabilities,
                 log->capabilities == 1 ? "capability" : "capabilities");
    if (log->duration_ns)
        add_item(text, "%s", amount_text((double)log->duration_ns, UNIT_NS).text);
    if (report->has_gc && report->gc_total_ns <= log->duration_ns)
        add_item(text, "GC %s",
                 share_text((double)report->gc_total_ns, (double)log->duration_ns).text);
    if (report->has_gc && report->gc_sync_ns <= log->duration_ns &&
        (double)report->gc_sync_ns > MIN_SHOWN_SHARE * (double)log->duration_ns)
        add_item(text, "GC sync %s",
                 share_text((double)report->gc_sync_ns, (double)log->duration_ns).text);
    if (report->has_threads)
        add_item(text, "cpu is %s", report->has_true_cpu ? "true CPU time" : "scheduled time");
    if (report->has_cpu && report->window_count)
        add_item(text, "%s in no window",
                 share_text((double)report->cpu_outside_windows_ns, (double)report->cpu_ns).text);
    if (!report->is_complete)
        add_item(text, "cut or damaged");
    return g_string_free(text, FALSE);
}

char *describe_window(const Report *report, const WindowReport *window)
{
    GString *text = g_string_new(plural_text(window->count, "sample").text);
    RowReport row = {0};
    guint64 thread_count = 0;
    for (gsize i = 0; i < rows_count(window->threads); i++) {
        rows_get(window->threads, i, &row);
        thread_count += row.thread_count;
    }
    g_autofree char *thread = rows_count(window->threads) == 1 ? visible_thread(&row.thread) : NULL;
    g_autofree char *short_thread = thread ? shorten(thread, MAX_THREAD_COLUMNS) : NULL;
    if (thread)
        g_string_append_printf(text, " on %s %s", report->is_by_label ? "label" : "thread",
                               short_thread);
    else if (thread_count && !report->is_by_label)
        g_string_append_printf(text, " on %s", plural_text(thread_count, "thread").text);

    guint64 own_count = window->figures[METRIC_CPU].count;
    if (report->has_threads && report->is_timed && own_count < window->count)
        add_item(text, "%s with wall time only", count_text(window->count - own_count).text);
    const Figure *alloc = &window->figures[METRIC_ALLOC];
    if (alloc->knows && alloc->count < own_count)
        add_item(text, "%s with exact bytes", count_text(alloc->count).text);
    if (window->unclosed)
        add_item(text, "%s unclosed", count_text(window->unclosed).text);
    if (window->unopened)
        add_item(text, "%s unopened", count_text(window->unopened).text);
    return g_string_free(text, FALSE);
}

double breakdown_total_ns(const Breakdown *breakdown)
{
    double total_ns = 0;
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        total_ns += (double)breakdown->ns[cause];
    return total_ns;
}

void rank_causes(const Breakdown *breakdown, Cause *causes)
{
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++) {
        guint place = cause;
        for (; place > 0 && breakdown->ns[causes[place - 1]] <= breakdown->ns[cause]; place--)
            causes[place] = causes[place - 1];
        causes[place] = cause;
    }
}

static char *describe_causes(const Breakdown *breakdown, guint max_count, gboolean as_shares)
{
    Cause causes[CAUSE_COUNT];
    rank_causes(breakdown, causes);
    double total_ns = breakdown_total_ns(breakdown);

    GString *text = g_string_new(NULL);
    for (guint i = 0; i < max_count && breakdown->is_known; i++) {
        double part_ns = (double)breakdown->ns[causes[i]];
        if (part_ns > MIN_SHOWN_SHARE * total_ns)
            add_item(
                text, "%s %s",
                (as_shares ? share_text(part_ns, total_ns) : amount_text(part_ns, UNIT_NS)).text,
                cause_name(causes[i]));
    }
    return g_string_free(text, FALSE);
}

char *describe_breakdown(const Breakdown *breakdown)
{
    return describe_causes(breakdown, CAUSE_COUNT, TRUE);
}

char *describe_omitted(const Report *report, gsize listed, gsize shown)
{
    gsize count = report->window_count + report->omitted_window_count;
    if (shown == count)
        return NULL;
    g_autofree char *unlisted =
        listed < count ? g_strdup_printf("%s are not listed. ",
                                         plural_text(count - listed, "cheaper window").text)
                       : g_strdup("");
    return g_strdup_printf("%sDetails follow for the %zu costliest; --window picks others.",
                           unlisted, shown);
}

const char *foreign_remark(const Report *report, const WindowReport *window)
{
    const Breakdown *breakdown = &window->breakdown;
    if (report->has_call_waits ||
        (double)breakdown->ns[CAUSE_FOREIGN] <= MIN_SHOWN_SHARE * breakdown_total_ns(breakdown))
        return NULL;
    return "\"foreign\" includes the wait for a capability after each call; the probe splits that "
           "off.";
}

const char *allocation_advice(const WindowReport *window)
{
    const Figure *alloc = &window->figures[METRIC_ALLOC];
    if (!window->count || (alloc->knows && !alloc->is_range))
        return NULL;
    return "For exact bytes, mark windows with withWindow: run \"evstats instrument DIR\".";
}

static Cell *add_amount(Table *table, const Figure *figure, Knowledge needed, double value)
{
    if (figure->knows < needed)
        return table_add(table, "%s", "");
    Cell *cell = table_add(table, "%s%s", figure->is_range ? "~" : "",
                           amount_text(value, figure->unit).text);
    cell->sort_key = value;
    return cell;
}

static void add_count(Table *table, guint64 count)
{
    table_add(table, "%s", count_text(count).text)->sort_key = (double)count;
}

static void add_noisy(Table *table, const Figure *figure)
{
    if (figure->knows >= KNOWS_SPREAD && figure->is_noisy)
        table_add(table, "! noisy")->style = STYLE_WARNING;
    table_end_row(table);
}

/* Avg, min, max and stddev. */
static void add_spread(Table *table, const Figure *figure)
{
    add_amount(table, figure, KNOWS_TOTAL, figure->avg);
    add_amount(table, figure, KNOWS_SPREAD, (double)figure->min);
    add_amount(table, figure, KNOWS_SPREAD, (double)figure->max);
    add_amount(table, figure, KNOWS_SPREAD, figure->stddev);
}

Table *overview_table(const Report *report, gsize listed, gsize shown)
{
    Table *table = table_new("n:window|r:count|r:cpu total|r:self|r:cpu avg|r:alloc avg|r:wall avg|"
                             "r:wall p99|l:mostly");
    for (gsize i = 0; i < listed; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        const Figure *cpu = &window.figures[METRIC_CPU];
        const Figure *alloc = &window.figures[METRIC_ALLOC];
        const Figure *wall = &window.figures[METRIC_WALL];
        g_autofree char *name = visible_name(window.name);
        g_autofree char *cause = describe_causes(&window.breakdown, 1, TRUE);
        table_add(table, "%s", name)->link = i < shown ? g_strdup_printf("window-%zu", i) : NULL;
        add_count(table, window.count);
        add_amount(table, cpu, KNOWS_TOTAL, (double)cpu->total);
        add_amount(table, cpu, KNOWS_TOTAL, (double)window.self_ns);
        add_amount(table, cpu, KNOWS_TOTAL, cpu->avg);
        add_amount(table, alloc, KNOWS_TOTAL, alloc->avg);
        add_amount(table, wall, KNOWS_TOTAL, wall->avg);
        add_amount(table, wall, KNOWS_SHAPE, (double)wall->p99);
        table_add(table, "%s", cause);
    }
    return table;
}

static void add_figure_row(Table *table, const Figure *figure)
{
    if (!figure->knows)
        return;
    table_add(table, "%s", figure->metric);
    if (figure->knows < KNOWS_TOTAL) {
        gboolean is_bounded = figure->is_range && (figure->low || figure->high != UNBOUNDED);
        table_add(table, is_bounded ? "%s in total" : "%s",
                  is_bounded ? range_text(figure).text : "unknown")
            ->spans = TRUE;
        table_end_row(table);
        return;
    }
    add_amount(table, figure, KNOWS_TOTAL, (double)figure->total);
    add_spread(table, figure);
    add_amount(table, figure, KNOWS_SHAPE, (double)figure->p50);
    add_amount(table, figure, KNOWS_SHAPE, (double)figure->p99);
    table_add(table, "%s",
              figure->knows == KNOWS_SHAPE ? count_text(figure->outliers.count).text : "");
    add_noisy(table, figure);
}

Table *figures_table(const WindowReport *window)
{
    Table *table = table_new("n:|r:total|r:avg|r:min|r:max|r:stddev|r:p50|r:p99|r:outliers|l:");
    for (guint i = 0; i < METRIC_COUNT; i++)
        add_figure_row(table, &window->figures[i < G_N_ELEMENTS(shown_order) ? shown_order[i] : i]);
    return table;
}

Table *slowest_table(const Report *report, const WindowReport *window, guint max_rows)
{
    Table *table = table_new("r:slowest|r:at|n:on thread|l:spent on");
    for (guint i = 0; i < MIN(window->slowest_count, max_rows); i++) {
        const Measurement *sample = &window->slowest[i].measurement;
        g_autofree char *thread = visible_thread(&sample->thread);
        g_autofree char *causes = describe_causes(&window->slowest[i].breakdown, 3, FALSE);
        Metric metric = report->is_timed ? METRIC_WALL : METRIC_CPU;
        table_add(table, "%s", amount_text((double)sample->values[metric], UNIT_NS).text);
        if (report->is_timed) /* rounded down, so that --from takes it */
            table_add(table, "%" G_GUINT64_FORMAT ".%06u s", sample->start_ns / 1000000000,
                      (guint)(sample->start_ns % 1000000000 / 1000));
        else
            table_add(table, "%s", "");
        table_add(table, "%s", thread ? thread : "");
        table_add(table, "%s", causes);
    }
    return table;
}

void add_thread_cells(Table *table, const Report *report, const RowReport *row)
{
    g_autofree char *label = row->thread.label ? visible_text(row->thread.label) : NULL;
    if (row->thread.has_tid)
        table_add(table, "%u", row->thread.tid)->sort_key = row->thread.tid;
    else
        table_add(table, "%s", report->is_by_label ? "" : "-");
    if (!row->is_folded)
        table_add(table, "%s", label ? label : "-");
    else if (report->is_by_label)
        table_add(table, "(others)");
    else
        table_add(table, "(%s more)", count_text(row->thread_count).text);
}

static Table *rows_table(const Report *report, const Rows *rows, Metric metric)
{
    g_autofree char *columns =
        g_strdup_printf("r:tid|n:label|r:%s total|r:count|r:avg|r:min|r:max|r:stddev|l:",
                        report->metrics.names[metric]);
    g_autoptr(Table) table = table_new(columns);
    gboolean has_total = FALSE;
    for (gsize i = 0; i < rows_count(rows); i++) {
        RowReport row;
        rows_get(rows, i, &row);
        const Figure *figure = &row.figures[metric];
        if (!figure->knows)
            continue;
        add_thread_cells(table, report, &row);
        if (figure->knows < KNOWS_TOTAL && figure->is_range) {
            table_add(table, "%s", range_text(figure).text)->spans = TRUE;
        } else {
            add_amount(table, figure, KNOWS_TOTAL, (double)figure->total);
            add_count(table, figure->count);
            add_spread(table, figure);
        }
        has_total |= figure->knows >= KNOWS_TOTAL;
        add_noisy(table, figure);
    }
    return has_total ? g_steal_pointer(&table) : NULL;
}

GPtrArray *rows_tables(const Report *report, const Rows *rows)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    for (gsize i = 0; i < G_N_ELEMENTS(shown_order); i++) {
        Table *table = shown_order[i] == METRIC_WALL && tables->len
                           ? NULL
                           : rows_table(report, rows, shown_order[i]);
        if (table)
            g_ptr_array_add(tables, table);
    }
    return tables;
}
