#include "counters.h"

#include "concurrent.h"
#include "threads.h"

#define MAX_COUNTER_NAME_BYTES 40

struct Counters {
    guint fresh;            /* bit n: counter n was read for the coming message */
    gboolean has_log_write; /* since the last record */
    guint64 read_ns;        /* how far into the slice that was */
    guint64 used[COUNTER_COUNT];
    guint64 used_before_slice[COUNTER_COUNT];
    guint64 last_unknown_ordinal[COUNTER_COUNT]; /* STARTs up to this one miss a part */
};

void counters_take_over(Analysis *analysis)
{
    analysis->has_counted_cpu = analysis->wants_extras = analysis->inspects_samples = TRUE;
}

void counters_use_patched_names(Report *report)
{
    static const char *const names[] = {"process_cpu", "process_user", "process_system", "gc_cpu",
                                        "rts_cpu"};
    for (guint i = 0; i < G_N_ELEMENTS(names); i++) {
        report->metric_names[METRIC_NAMED + i] = names[i];
        report->metric_units[METRIC_NAMED + i] = UNIT_NS;
    }
}

static gboolean is_usable_name(const Report *report, const char *name)
{
    for (guint metric = 0; metric < METRIC_COUNT; metric++)
        if (g_strcmp0(name, report->metric_names[metric]) == 0)
            return FALSE;
    gsize length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return length > 0 && length <= MAX_COUNTER_NAME_BYTES && !name[length];
}

void counters_set_names(Analysis *analysis, const char *names, gsize length)
{
    Report *report = analysis->report;
    if (report->metric_names[METRIC_NAMED] || analysis->start_count)
        return;
    char *name = memcpy(pool_keep(&analysis->pool, length + 1), names, length);
    for (guint metric = METRIC_NAMED; metric < METRIC_COUNT && name; metric++) {
        char *space = strchr(name, ' ');
        if (space)
            *space = '\0';
        if (!is_usable_name(report, name))
            return;
        report->metric_names[metric] = name;
        report->metric_units[metric] = g_str_has_suffix(name, "_clock") ? UNIT_NS : UNIT_COUNT;
        name = space ? space + 1 : NULL;
    }
}

/* withWindow sets the allocation counter back, at times in a later slice than the one whose
 * bytes it hides. That slice counts as 0, and the next makes up for it. */
static void end_slice(Analysis *analysis, Thread *thread, Counter counter)
{
    Counters *counters = thread->counters;
    gint64 used = (gint64)(counters->used[counter] - counters->used_before_slice[counter]);
    guint64 amount = (guint64)MAX(used, 0);
    counters->used_before_slice[counter] += amount;
    if (!thread->is_slice_partial)
        moments_add(row_moments(&thread->row, &analysis->pool, METRIC_CPU + counter), amount);
    if (G_UNLIKELY(analysis->wants_visits) && counter <= COUNTER_ALLOC)
        concurrent_end_slice(analysis, thread, counter, amount);
}

/* Sources never mix, so counters are taken up only before the first window. A log that was
 * started in mid-run has a few slices before the probe's first record. */
G_GNUC_NO_INLINE static gboolean take_up_counters(Analysis *analysis)
{
    if (analysis->start_count)
        return FALSE;
    threads_forget_slices(analysis);
    counters_take_over(analysis);
    return TRUE;
}

void counters_note_log_write(Thread *thread)
{
    if (thread->counters)
        thread->counters->has_log_write = TRUE;
}

/* The probe's clock runs on when an event of the runtime's own fills the buffer. The thread has
 * used no more than the time that it ran apart from that write. */
static guint64 without_log_write(Thread *thread, const Event *usage)
{
    Counters *counters = thread->counters;
    guint64 slice_ns = usage->time_ns - thread->since_ns;
    guint64 used_ns = usage->value;
    if (G_UNLIKELY(counters->has_log_write) && !thread->is_back_from_call)
        used_ns = MIN(used_ns, slice_ns - counters->read_ns);
    counters->read_ns = usage->detail & USAGE_ENDS_SLICE ? 0 : slice_ns;
    counters->has_log_write = thread->is_back_from_call = FALSE;
    return used_ns;
}

void counters_add(Analysis *analysis, const Event *usage)
{
    Thread *thread = G_UNLIKELY(usage->detail & USAGE_OF_TID)
                         ? thread_find(analysis, usage->tid)
                         : analysis->capabilities[usage->stream].running;
    Counter counter = usage->detail & USAGE_COUNTER_MASK;
    if (!thread || !analysis->report->metric_names[METRIC_CPU + counter] ||
        (!analysis->has_counted_cpu && !take_up_counters(analysis)))
        return;
    if (G_UNLIKELY(!thread->counters))
        thread->counters = POOL_NEW0(&analysis->pool, Counters);
    Counters *counters = thread->counters;

    if (G_UNLIKELY(usage->detail & USAGE_UNKNOWN ||
                   (usage->value & OVERFLOWED && counter != COUNTER_ALLOC))) {
        if (usage->detail & USAGE_OF_TID) {
            analysis->untimed_calls++;
            return;
        }
        counters->last_unknown_ordinal[counter] = analysis->start_count;
        thread->row.unknown_metrics |= (guint16)(1 << (METRIC_CPU + counter));
    } else if (usage->detail & USAGE_TOTAL) {
        counters->used[counter] = usage->value;
    } else {
        counters->used[counter] +=
            counter == COUNTER_CPU ? without_log_write(thread, usage) : usage->value;
    }
    thread->cpu_ns = counters->used[COUNTER_CPU];
    if (usage->detail & USAGE_ENDS_SLICE)
        end_slice(analysis, thread, counter);
    else
        counters->fresh |= 1U << counter;
}

void counters_open(Thread *thread, OpenExtra *extra)
{
    Counters *counters = thread->counters;
    extra->known_counters = counters ? counters->fresh : 0;
    if (!counters)
        return;
    memcpy(extra->counters, counters->used, sizeof extra->counters);
    counters->fresh = 0;
}

void counters_measure(Thread *thread, const Open *open, Measurement *measurement)
{
    Counters *counters = thread->counters;
    if (!counters)
        return;
    for (guint rest = counters->fresh & open->extra->known_counters; rest; rest &= rest - 1) {
        guint counter = (guint)__builtin_ctz(rest);
        guint64 used = counters->used[counter] - open->extra->counters[counter];
        measurement->values[METRIC_CPU + counter] = used;
        if (!(used & OVERFLOWED) && counters->last_unknown_ordinal[counter] < open->ordinal)
            measurement->known |= 1U << (METRIC_CPU + counter);
    }
    counters->fresh = 0;
}

void counters_interrupt(Thread *thread)
{
    Counters *counters = thread->counters;
    if (counters) {
        memcpy(counters->used_before_slice, counters->used, sizeof counters->used);
        counters->fresh = 0;
    }
}

void counters_finish(Analysis *analysis, Thread *thread)
{
    POOL_FREE(&analysis->pool, thread->counters);
}
