#include "interval.h"

#include "render/formats.h"
#include "render/numbers.h"
#include "render/views.h"

#include <stdlib.h>

#define SHOWN_OPEN 3

static double length_ns(const Report *report)
{
    return (double)(report->to_ns - report->from_ns);
}

/* Exact, so that --from and --to take it. */
static void append_time(GString *text, guint64 time_ns)
{
    g_string_append_printf(text, "%" G_GUINT64_FORMAT ".%09u", time_ns / NS_PER_SECOND,
                           (guint)(time_ns % NS_PER_SECOND));
    while (text->str[text->len - 1] == '0')
        g_string_truncate(text, text->len - 1);
    g_string_truncate(text, text->len - (text->str[text->len - 1] == '.'));
    g_string_append(text, " s");
}

/* As top has it: 100% is one core. */
static NumberText load_text(const Report *report, guint64 cpu_ns)
{
    if ((double)cpu_ns < length_ns(report))
        return share_text((double)cpu_ns, length_ns(report));
    NumberText load;
    g_snprintf(load.text, sizeof load.text, "%.0f%%", 100 * (double)cpu_ns / length_ns(report));
    return load;
}

char *describe_interval(const Report *report)
{
    GString *text = g_string_new(NULL);
    append_time(text, report->from_ns);
    g_string_append(text, " to ");
    append_time(text, report->to_ns);
    if (report->has_cpu && length_ns(report) > 0)
        g_string_append_printf(text, ", cpu %s", load_text(report, report->cpu_ns).text);
    if (report->has_gc && (double)report->gc_total_ns < length_ns(report))
        g_string_append_printf(text, ", GC %s",
                               share_text((double)report->gc_total_ns, length_ns(report)).text);
    if (!report->window_count)
        g_string_append(text, ", no samples");
    g_autofree char *filters = describe_filters(report->filters);
    if (filters)
        g_string_append(text, ", filtered");
    if (!report->is_complete)
        g_string_append(text, ", cut or damaged");
    return g_string_free(text, FALSE);
}

Table *rates_table_new(void)
{
    return table_new(
        "n:window|r:calls/s|r:cpu|r:wall p50|r:wall p99|r:unclosed|l:mostly|l:p99 trend");
}

static void add_rate(Table *table, const Report *report, guint64 count)
{
    double rate = length_ns(report) > 0 ? (double)count * NS_PER_SECOND / length_ns(report) : -1;
    if (rate >= 100)
        table_add(table, "%s", count_text((guint64)MIN(rate + 0.5, 1e18)).text);
    else if (rate >= 0)
        table_add(table, "%.3g", rate);
    else
        table_add(table, "%s", "");
}

static void add_main_cause(Table *table, const Breakdown *breakdown)
{
    Cause causes[CAUSE_COUNT];
    rank_causes(breakdown, causes);
    double part_ns = (double)breakdown->ns[causes[0]];
    if (breakdown->is_known && part_ns > 0)
        table_add(table, "%s %s", share_text(part_ns, breakdown_total_ns(breakdown)).text,
                  cause_name(causes[0]));
    else
        table_add(table, "%s", "");
}

void rates_table_add(Table *table, const Report *report, const WindowReport *window)
{
    const Figure *cpu = &window->figures[METRIC_CPU];
    const Figure *wall = &window->figures[METRIC_WALL];
    gboolean has_load = cpu->knows >= KNOWS_TOTAL && length_ns(report) > 0;
    gboolean has_shape = wall->knows == KNOWS_SHAPE;
    g_autofree char *name = visible_name(window->name);
    table_add(table, "%s", name);
    add_rate(table, report, window->count);
    table_add(table, "%s", has_load ? load_text(report, cpu->total).text : "");
    table_add(table, "%s", has_shape ? amount_text((double)wall->p50, UNIT_NS).text : "");
    table_add(table, "%s", has_shape ? amount_text((double)wall->p99, UNIT_NS).text : "");
    table_add(table, "%s", window->unclosed ? count_text(window->unclosed).text : "")->style =
        STYLE_WARNING;
    add_main_cause(table, &window->breakdown);
}

Table *open_table(const Report *report, guint max_rows)
{
    if (!report->open_count || !max_rows)
        return NULL;
    g_autofree char *columns = g_strdup_printf("n:%s still open|r:open for|l:on thread",
                                               count_text(report->open_count).text);
    Table *table = table_new(columns);
    for (guint i = 0; i < MIN(report->longest_open_count, max_rows); i++) {
        const OpenWindow *open = &report->longest_open[i];
        g_autofree char *name = visible_name(open->name);
        g_autofree char *thread = visible_thread(&open->thread);
        g_autofree char *short_thread = shorten(thread ? thread : "", REPORT_COLUMNS / 3);
        table_add(table, "%s", name);
        table_add(table, "%s", amount_text((double)(report->to_ns - open->start_ns), UNIT_NS).text);
        table_add(table, "%s", short_thread);
    }
    return table;
}

static void write_rates(const Report *report, const RenderOptions *options)
{
    g_autoptr(Table) table = rates_table_new();
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        rates_table_add(table, report, &window);
        table_end_row(table);
    }
    table_write_text(table, options, 2);
    if (report->omitted_window_count)
        fprintf(options->out, "  and %s\n",
                plural_text(report->omitted_window_count, "cheaper window").text);
}

void write_interval_text(const Report *report, const RenderOptions *options)
{
    g_autofree char *heading = describe_interval(report);
    write_styled(options, STYLE_BOLD, heading);
    fputc('\n', options->out);
    if (report->window_count)
        (options->is_detailed ? write_detailed : write_rates)(report, options);
    g_autoptr(Table) open = open_table(report, SHOWN_OPEN);
    if (open)
        table_write_text(open, options, 2);
    fputc('\n', options->out);
}

/* JSON has line breaks only between its values, so those and their indents can go. */
void write_interval_json(const Report *report, const RenderOptions *options)
{
    char *text = NULL;
    size_t length = 0;
    RenderOptions to_memory = *options;
    to_memory.out = open_memstream(&text, &length);
    if (!to_memory.out)
        abort();
    write_json(report, &to_memory, NULL);
    if (fclose(to_memory.out) != 0)
        abort();
    for (const char *line = text; *line; line += strspn(line, "\n ")) {
        gsize line_length = strcspn(line, "\n");
        fwrite(line, 1, line_length, options->out);
        line += line_length;
    }
    fputc('\n', options->out);
    free(text);
}
