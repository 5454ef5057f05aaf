/* Ends an interval: reports on it, then takes its samples out. Only the windows that had news in it
 * cost time. */
#include "figures.h"
#include "report/builder.h"

typedef struct {
    Engine *engine;
    guint64 end_ns;
    guint64 cpu_ns;
    guint64 open_count;
    OpenStart *oldest[LONGEST_OPEN_COUNT + 1];
    guint oldest_count;
} Census;

static void note_open_start(Census *census, OpenStart *start)
{
    const OwnParts *own = own_parts(start);
    if (!own->window->window.is_selected ||
        !thread_tag_matches(own->tag, census->engine->options.filters.thread_globs))
        return;
    guint place = census->oldest_count;
    for (; place > 0 && census->oldest[place - 1]->ordinal > start->ordinal; place--)
        census->oldest[place] = census->oldest[place - 1];
    census->oldest[place] = start;
    census->oldest_count = MIN(census->oldest_count + 1, LONGEST_OPEN_COUNT);
    census->open_count++;
}

static void visit_thread(gpointer thread_data, gpointer census_data)
{
    ThreadParts *thread = thread_data;
    Census *census = census_data;
    Engine *engine = census->engine;
    gboolean is_amid_slice = thread->thread.state == THREAD_RUNNING && !engine->traits.has_true_cpu;
    census->cpu_ns =
        add_totals(census->cpu_ns,
                   is_amid_slice ? clock_peek(&thread->clock, MAX(census->end_ns, engine->now_ns))
                                 : thread_cpu_ns(engine, thread));
    self_end_interval(&engine->self, &thread->self, newest_start(&thread->starts));
    for (OpenStart *start = newest_start(&thread->starts); start; start = older_start(start))
        note_open_start(census, start);
}

static void describe_open(const Census *census, Report *report)
{
    report->open_count = census->open_count;
    report->longest_open_count = census->oldest_count;
    for (guint i = 0; i < census->oldest_count; i++) {
        const OwnParts *own = own_parts(census->oldest[i]);
        OpenWindow *open = &report->longest_open[i];
        *open = (OpenWindow){report_keep_text(report, own->window->window.name),
                             thread_tag_name(own->tag), census->oldest[i]->start_ns};
        open->thread.label = report_keep_text(report, open->thread.label);
    }
}

/* The report has the totals of the run so far, which only go up. */
static void keep_own_totals(Engine *engine, const Census *census, Report *report)
{
    RunTotals earlier = engine->reported;
    engine->reported = (RunTotals){report->gc_count, report->gc_total_ns, report->gc_sync_ns,
                                   report->allocated_bytes, MAX(census->cpu_ns, earlier.cpu_ns)};
    report->gc_count -= earlier.gc_count;
    report->gc_total_ns -= earlier.gc_total_ns;
    report->gc_sync_ns -= earlier.gc_sync_ns;
    report->allocated_bytes -= earlier.allocated_bytes;
    /* Only a collection tells of bytes, and the first in a log joined late tells of all so far. */
    report->has_allocated &=
        report->allocated_bytes && (earlier.allocated_bytes || !engine->is_joined_late);
    report->cpu_ns = engine->reported.cpu_ns - earlier.cpu_ns;
    report->has_cpu &= census->cpu_ns < OVERFLOWED;
    report->cpu_outside_windows_ns = 0;
}

Report *engine_end_interval(Engine *engine, guint64 from_ns, guint64 to_ns)
{
    Census census = {.engine = engine, .end_ns = to_ns};
    visit_thread(&engine->nobody, &census);
    census.cpu_ns = engine->self.finished.cpu_ns; /* nobody's clock tells no CPU time */
    thread_table_visit(&engine->threads.table, visit_thread, &census);
    engine->is_joined_late |= from_ns && !engine->has_ended_interval;
    engine->has_ended_interval = TRUE;

    Report *report = engine_snapshot(engine);
    report->is_interval = TRUE;
    report->from_ns = from_ns;
    report->to_ns = to_ns;
    report->log.duration_ns = to_ns - from_ns;
    keep_own_totals(engine, &census, report);
    describe_open(&census, report);

    figures_restart(engine);
    for (guint32 i = 0; i < engine->windows.news_count; i++) {
        WindowParts *window = (WindowParts *)engine->windows.with_news[i];
        figures_restart_window(engine, window);
        doubts_restart(&window->doubts);
        pairing_restart_window(&window->starts);
    }
    pairing_restart(&engine->pairing);
    windows_restart(&engine->windows);
    return report;
}
