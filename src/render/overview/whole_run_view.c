#include "whole_run_view.h"

#include "render/numbers.h"
#include "render/views.h"

static void add_pauses(Table *table, const Report *report)
{
    const Figure *pauses = &report->pauses;
    table_add(table, "GC pauses");
    add_amount(table, pauses, KNOWS_TOTAL, (double)pauses->total);
    add_count(table, pauses->count);
    add_amount(table, pauses, KNOWS_SHAPE, (double)pauses->p50);
    add_amount(table, pauses, KNOWS_SHAPE, (double)pauses->p99);
    add_amount(table, pauses, KNOWS_SPREAD, (double)pauses->max);
}

static void add_total(Table *table, const char *name, guint64 total, Unit unit)
{
    table_add(table, "%s", name);
    table_add(table, "%s", amount_text((double)total, unit).text);
    table_end_row(table);
}

Table *totals_table(const Report *report)
{
    Table *table = table_new("n:whole run|r:total|r:count|r:p50|r:p99|r:max");
    if (report->has_cpu)
        add_total(table, "cpu", report->cpu_ns, UNIT_NS);
    if (report->has_allocated)
        add_total(table, "allocated", report->allocated_bytes, UNIT_BYTES);
    if (report->pauses.knows)
        add_pauses(table, report);
    return table;
}

static void add_waits(Table *table, const LabelReport *row)
{
    Breakdown waits = row->breakdown;
    waits.ns[CAUSE_RUNNING] = 0;
    double waited_ns = breakdown_total_ns(&waits);
    if (waits.is_known && row->is_of_runtime) {
        table_add(table, "%s", "");
        table_add(table, "(the runtime's own thread)")->style = STYLE_DIM;
    } else if (waits.is_known && waited_ns > 0) {
        table_add(table, "%s", amount_text(waited_ns, UNIT_NS).text);
        add_causes(table, &waits, 3);
    }
    table_end_row(table);
}

Table *labels_table(const Report *report)
{
    Table *table = table_new("n:thread label|r:threads|r:cpu|r:waited|l:for");
    double most_cpu_ns = 1;
    for (gsize i = 0; i < report->label_count; i++)
        most_cpu_ns = MAX(most_cpu_ns, (double)report->labels[i].cpu_ns);
    for (gsize i = 0; i < report->label_count; i++) {
        const LabelReport *row = &report->labels[i];
        g_autofree char *label = row->label ? visible_text(row->label) : NULL;
        const char *stand_in = row->is_folded ? "(others)" : "(no label)";
        table_add(table, "%s", label ? label : stand_in)->note = row->is_family ? "*" : NULL;
        add_count(table, row->thread_count);
        table_add(table, "%s", amount_text((double)row->cpu_ns, UNIT_NS).text)->share =
            (double)row->cpu_ns / most_cpu_ns;
        add_waits(table, row);
    }
    return table;
}

const char *whole_run_remark(const Report *report)
{
    if (report->filters->from_ns > 0 || report->filters->to_ns != UNBOUNDED)
        return "--from and --to pick samples of windows. These figures are of the whole run.";
    if (!report->is_complete && report->label_count)
        return "These are the threads as far as the log goes. It cannot give totals of the run.";
    for (gsize i = 0; i < report->label_count; i++)
        if (report->labels[i].label && !report->labels[i].is_of_runtime)
            return NULL;
    return report->label_count ? "GHC.Conc.labelThread gives threads names to tell them apart by."
                               : NULL;
}
