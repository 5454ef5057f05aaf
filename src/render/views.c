#include "views.h"

#include "numbers.h"

#define MIN_SHOWN_SHARE 0.005
#define MAX_THREAD_COLUMNS 40
/* Outliers mislead once they raise the avg by this factor. */
#define MISLEADING_FACTOR 1.25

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
    if (report->has_cpu && report->window_count && !report->is_interval)
        add_item(text, "%s in no window",
                 share_text((double)report->cpu_outside_windows_ns, (double)report->cpu_ns).text);
    if (!report->is_complete)
        add_item(text, "cut or damaged");
    return g_string_free(text, FALSE);
}

char *describe_filtering(const Filters *filters)
{
    g_autofree char *options = describe_filters(filters);
    g_autofree char *visible = options ? visible_text(options) : NULL;
    return visible ? g_strconcat("Filtered by ", visible, NULL) : NULL;
}

const char *describe_limits(const Report *report)
{
    if (report->is_timed)
        return NULL;
    return "A patched GHC's log has no timestamps, so there is no wall time, and no waits.";
}

char *describe_threads(const Report *report, const WindowReport *window)
{
    RowReport row = {0};
    guint64 thread_count = 0;
    for (gsize i = 0; i < rows_count(window->threads); i++) {
        rows_get(window->threads, i, &row);
        thread_count += row.thread_count;
    }
    gsize row_count = rows_count(window->threads);
    g_autofree char *thread = row_count == 1 ? visible_thread(&row.thread) : NULL;
    g_autofree char *short_thread = thread ? shorten(thread, MAX_THREAD_COLUMNS) : NULL;
    if (thread)
        return g_strdup_printf("on %s %s", report->is_by_label ? "label" : "thread", short_thread);
    if (report->is_by_label && row_count > 1)
        return g_strdup_printf("on %s%s labels", row.is_folded ? "over " : "",
                               count_text(row_count - (row.is_folded != 0)).text);
    if (report->is_by_label || !thread_count)
        return NULL;
    return g_strdup_printf("on %s", plural_text(thread_count, "thread").text);
}

char *describe_window(const Report *report, const WindowReport *window)
{
    GString *text = g_string_new(plural_text(window->count, "sample").text);
    g_autofree char *threads = describe_threads(report, window);
    if (threads)
        g_string_append_printf(text, " %s", threads);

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

const char *cause_phrase(Cause cause)
{
    static const char *const phrases[CAUSE_COUNT] = {
        [CAUSE_EVENTLOG] = "is held up while the runtime writes this log",
        [CAUSE_GC] = "waits for the garbage collector",
        [CAUSE_GC_SYNC] = "waits for threads to stop for a GC",
        [CAUSE_RUNNABLE] = "waits for its turn on a core",
        [CAUSE_FOREIGN] = "is in a safe foreign call",
        [CAUSE_SLEEP] = "waits for a timer",
        [CAUSE_IO] = "waits for a socket or a pipe",
        [CAUSE_MVAR] = "waits for a lock or another thread",
        [CAUSE_STM] = "waits for a TVar to change",
        [CAUSE_BLACKHOLE] = "waits for a thunk that another thread evaluates",
        [CAUSE_OTHER] = "waits, and the log cannot say why",
        [CAUSE_RUNNING] = "runs Haskell code"};
    return phrases[cause];
}

static gboolean holds_for_any(const Report *report, gboolean (*test)(const WindowReport *))
{
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        if (test(&window))
            return TRUE;
    }
    return FALSE;
}

static gboolean has_foreign_calls(const WindowReport *window)
{
    return (double)window->breakdown.ns[CAUSE_FOREIGN] >
           MIN_SHOWN_SHARE * breakdown_total_ns(&window->breakdown);
}

const char *foreign_remark(const Report *report)
{
    if (report->has_call_waits || !holds_for_any(report, has_foreign_calls))
        return NULL;
    return "\"foreign\" includes the wait for a capability after each call; the probe splits that "
           "off.";
}

static gboolean lacks_exact_bytes(const WindowReport *window)
{
    const Figure *alloc = &window->figures[METRIC_ALLOC];
    return window->count && (!alloc->knows || alloc->is_range);
}

const char *allocation_advice(const Report *report)
{
    if (!holds_for_any(report, lacks_exact_bytes))
        return NULL;
    return "For exact bytes, mark windows with withWindow: run \"evstats instrument DIR\".";
}

gboolean is_telling(const Figure *figure)
{
    return figure->knows >= KNOWS_TOTAL || (figure->knows && figure->is_range && figure->low > 0);
}

gboolean is_misled(const Figure *figure)
{
    return figure->knows == KNOWS_SHAPE && figure->outliers.count &&
           figure->avg > MISLEADING_FACTOR * figure->outliers.avg_without;
}

static const Figure *figure_in_order(const Figure *figures, guint place)
{
    return &figures[place < G_N_ELEMENTS(shown_order) ? shown_order[place] : place];
}

GPtrArray *describe_outliers(const WindowReport *window)
{
    GPtrArray *lines = g_ptr_array_new_with_free_func(g_free);
    for (guint i = 0; i < METRIC_COUNT; i++) {
        const Figure *figure = figure_in_order(window->figures, i);
        const char *mark = figure->is_range ? "~" : "";
        if (is_misled(figure))
            g_ptr_array_add(
                lines,
                g_strdup_printf("! %s avg is %s%s, but %s%s without %s above %s%s", figure->metric,
                                mark, amount_text(figure->avg, figure->unit).text, mark,
                                amount_text(figure->outliers.avg_without, figure->unit).text,
                                plural_text(figure->outliers.count, "outlier").text, mark,
                                amount_text((double)figure->outliers.fence, figure->unit).text));
    }
    return lines;
}

Cell *add_amount(Table *table, const Figure *figure, Knowledge needed, double value)
{
    if (figure->knows < needed)
        return table_add(table, "%s", "");
    Cell *cell = table_add(table, "%s%s", figure->is_range ? "~" : "",
                           amount_text(value, figure->unit).text);
    cell->sort_key = value;
    return cell;
}

Cell *add_count(Table *table, guint64 count)
{
    Cell *cell = table_add(table, "%s", count_text(count).text);
    cell->sort_key = (double)count;
    return cell;
}

void add_causes(Table *table, const Breakdown *breakdown, guint max_count)
{
    g_autofree char *causes = describe_causes(breakdown, max_count, TRUE);
    Cell *cell = table_add(table, "%s", causes);
    if (!*causes)
        return;
    cell->sort_key = 1 - (double)breakdown->ns[CAUSE_RUNNING] / breakdown_total_ns(breakdown);
    cell->breakdown = g_memdup2(breakdown, sizeof *breakdown);
}

void add_statistics_cells(Table *table, const Figure *figure)
{
    add_count(table, figure->count);
    if (figure->knows < KNOWS_TOTAL && is_telling(figure))
        table_add(table, "%s in total", range_text(figure).text)->spans = TRUE;
    else
        add_amount(table, figure, KNOWS_TOTAL, (double)figure->total);
    add_amount(table, figure, KNOWS_TOTAL, figure->avg);
    add_amount(table, figure, KNOWS_SPREAD, (double)figure->min);
    add_amount(table, figure, KNOWS_SPREAD, (double)figure->max);
    add_amount(table, figure, KNOWS_SPREAD, figure->stddev);
}

static char *name_row(const Report *report, const RowReport *row)
{
    if (row->is_folded && report->is_by_label)
        return g_strdup("(others)");
    if (row->is_folded)
        return g_strdup_printf("(%s more)", count_text(row->thread_count).text);
    g_autofree char *thread = visible_thread(&row->thread);
    if (row->thread.has_tid && !row->thread.label)
        return g_strconcat("thread ", thread, NULL);
    return thread ? g_steal_pointer(&thread) : g_strdup("(no label)");
}

/* Threads cannot differ in a figure of which all samples read the same. */
static gboolean has_spread(const Figure *figure)
{
    return figure->knows < KNOWS_SPREAD ||
           !g_str_equal(amount_text((double)figure->min, figure->unit).text,
                        amount_text((double)figure->max, figure->unit).text);
}

/* is_minor: they stand under the row of all threads. Returns whether any has a total. */
static gboolean add_thread_rows(Table *table, const Report *report, const Rows *rows, Metric metric,
                                gboolean is_minor)
{
    gboolean has_total = FALSE;
    for (gsize i = 0; i < rows_count(rows); i++) {
        RowReport row;
        rows_get(rows, i, &row);
        if (!is_telling(&row.figures[metric]))
            continue;
        g_autofree char *name = name_row(report, &row);
        guint first_cell = table->cells->len;
        table_add(table, "%s", name)->branch = is_minor ? g_strdup("  ") : NULL;
        add_statistics_cells(table, &row.figures[metric]);
        table_end_row(table);
        for (guint cell = first_cell; cell < table->cells->len && is_minor; cell++)
            g_array_index(table->cells, Cell, cell).style = STYLE_DIM;
        has_total |= row.figures[metric].knows >= KNOWS_TOTAL;
    }
    return has_total;
}

Table *figures_table(const Report *report, const WindowReport *window, gboolean has_threads)
{
    Table *table = table_new("n:|" STATISTICS_COLUMNS "|r:p50|r:p99");
    gboolean has_cpu = is_telling(&window->figures[METRIC_CPU]);
    for (guint i = 0; i < METRIC_COUNT; i++) {
        const Figure *figure = figure_in_order(window->figures, i);
        Metric metric = (Metric)(figure - window->figures);
        if (!is_telling(figure))
            continue;
        table_add(table, "%s", figure->metric);
        add_statistics_cells(table, figure);
        add_amount(table, figure, KNOWS_SHAPE, (double)figure->p50);
        add_amount(table, figure, KNOWS_SHAPE, (double)figure->p99);
        if (has_threads && rows_count(window->threads) > 1 &&
            (metric == (has_cpu ? METRIC_CPU : METRIC_WALL) ||
             (metric == METRIC_ALLOC && has_spread(figure))))
            add_thread_rows(table, report, window->threads, metric, TRUE);
    }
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
        table_add(table, "%s", report->is_timed ? moment_text(sample->start_ns).text : "");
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
        g_strdup_printf("n:%s|" STATISTICS_COLUMNS, report->metrics.names[metric]);
    g_autoptr(Table) table = table_new(columns);
    return add_thread_rows(table, report, rows, metric, FALSE) ? g_steal_pointer(&table) : NULL;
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
