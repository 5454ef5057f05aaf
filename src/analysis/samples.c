#include "samples.h"

#include "bounds.h"
#include "concurrent.h"
#include "counters.h"
#include "self.h"
#include "slowest.h"
#include "threads.h"
#include "tracks.h"
#include "waits.h"
#include "windows.h"

#define TIMES_MASK (1U << METRIC_WALL | 1U << METRIC_CPU)

static void remember_dropped_thread(Analysis *analysis, const Track *track)
{
    GPtrArray *examples = analysis->dropped_threads;
    const char *label = label_text(track_label(track));
    if (!track->row.thread_count || examples->len == MAX_FILTER_EXAMPLES ||
        analysis->dropped_samples > 10000)
        return;
    g_autofree char *name =
        g_strdup_printf("%u%s%s", track->row.tid, label ? " " : "", label ? label : "");
    if (!g_ptr_array_find_with_equal_func(examples, name, g_str_equal, NULL))
        g_ptr_array_add(examples, g_steal_pointer(&name));
}

G_GNUC_NO_INLINE static gboolean passes_filters(Analysis *analysis, const Open *open)
{
    const Filters *filters = &analysis->options->filters;
    const Track *track = open->track;
    if (open->start_ns >= filters->from_ns && open->start_ns < filters->to_ns &&
        thread_is_selected(analysis, &track->row, track_label(track))) {
        analysis->kept_samples++;
        return TRUE;
    }
    analysis->dropped_samples++;
    remember_dropped_thread(analysis, track);
    return FALSE;
}

static inline gboolean is_kept(Analysis *analysis, const Open *open)
{
    return open->track->window->is_selected &&
           (G_LIKELY(!analysis->has_sample_filter) || passes_filters(analysis, open));
}

void samples_begin_observing(Analysis *analysis)
{
    const Observer *observer = &analysis->options->observer;
    if (!analysis->has_begun_observing && observer->begin)
        observer->begin(observer->data, analysis->report);
    analysis->has_begun_observing = TRUE;
}

G_GNUC_NO_INLINE static void observe(Analysis *analysis, const Open *open, Sample *sample)
{
    const Observer *observer = &analysis->options->observer;
    const Track *track = open->track;
    sample->measurement.thread =
        (ThreadName){track->row.thread_count > 0, track->row.tid, label_text(track_label(track))};
    sample->window_id = track->window->id;
    sample->window = window_name(analysis, track->window);
    if (analysis->is_untimed)
        sample->measurement.known &= ~(1U << METRIC_ALL_THREADS_CPU);
    samples_begin_observing(analysis);
    observer->sample(observer->data, sample);
}

static inline void add_value(Analysis *analysis, Window *window, Row *row, guint metric,
                             guint64 value)
{
    moments_add(row_moments(row, &analysis->pool, metric), value);
    distribution_add(window_distribution(window, &analysis->pool, metric), &analysis->pool, value);
}

static inline void add_times(Analysis *analysis, Track *track, guint64 wall_ns, guint64 cpu_ns)
{
    if (wall_ns == cpu_ns) {
        moments_add(&track->unbroken, wall_ns);
        distribution_add(&track->window->unbroken, &analysis->pool, wall_ns);
    } else {
        add_value(analysis, track->window, &track->row, METRIC_WALL, wall_ns);
        add_value(analysis, track->window, &track->row, METRIC_CPU, cpu_ns);
    }
}

/* Bytes that a helper inside the program read from the allocation counter. The probe's are
 * better, since it sees when the program sets that counter. */
static inline void take_exact_alloc(const Analysis *analysis, Window *window,
                                    Measurement *measurement, guint64 exact_alloc)
{
    if (!exact_alloc || (is_measured(measurement, METRIC_ALLOC) && !analysis->is_untimed))
        return;
    window->has_false_exact |= exact_alloc == COUNTER_WAS_SET && !analysis->is_untimed;
    if (window->has_false_exact || exact_alloc == COUNTER_WAS_SET)
        return;
    measurement->values[METRIC_ALLOC] = exact_alloc - 1;
    measurement->known |= 1U << METRIC_ALLOC;
}

/* waits is NULL for a sample that ran throughout. */
G_ALWAYS_INLINE static inline void book(Analysis *analysis, const Open *open, Sample *sample,
                                        const Waits *waits, guint64 exact_alloc)
{
    Track *track = open->track;
    Window *window = track->window;
    Measurement *measurement = &sample->measurement;
    Row *row = track_row(analysis, track, track_label(track));
    take_exact_alloc(analysis, window, measurement, exact_alloc);

    row->count++;
    guint rest = measurement->known;
    if (G_LIKELY((rest & TIMES_MASK) == TIMES_MASK)) {
        add_times(analysis, track, measurement->values[METRIC_WALL],
                  measurement->values[METRIC_CPU]);
        rest &= ~TIMES_MASK;
    }
    for (; rest; rest &= rest - 1) {
        guint metric = (guint)__builtin_ctz(rest);
        add_value(analysis, window, row, metric, measurement->values[metric]);
    }
    if (waits)
        waits_add(&window->waits, waits);

    if (G_UNLIKELY(slowness(analysis, measurement) >= window->slowest_floor))
        slowest_add(analysis, track, measurement, waits);
    if (G_UNLIKELY(analysis->is_observed))
        observe(analysis, open, sample);
}

struct HeldSample {
    Open open;
    Sample sample;
    Waits waits;
    guint64 alloc_counter;
};

void samples_release_held(Analysis *analysis, Thread *thread, const guint64 *alloc_counter)
{
    HeldSample *held = thread->held;
    if (G_LIKELY(!held))
        return;
    thread->held = NULL;
    guint64 bytes = alloc_counter ? held->alloc_counter - *alloc_counter : OVERFLOWED;
    book(analysis, &held->open, &held->sample, &held->waits, bytes < OVERFLOWED ? bytes + 1 : 0);
    POOL_FREE(&analysis->pool, held);
}

static inline void measure_wall(const Analysis *analysis, const Open *open, guint64 end_ns,
                                Sample *sample)
{
    Measurement *measurement = &sample->measurement;
    sample->is_guessed = open->is_guessed;
    sample->has_id = (open->marker_flags & MARKER_HAS_ID) != 0;
    sample->id = sample->has_id ? open->extra->id : 0;
    measurement->start_ns = open->start_ns;
    measurement->values[METRIC_WALL] = end_ns - open->start_ns;
    measurement->values[METRIC_CPU] = 0;
    measurement->known = analysis->is_untimed ? 0 : 1U << METRIC_WALL;
}

gboolean samples_add(Analysis *analysis, Thread *thread, Open *open, guint64 end_ns,
                     guint64 exact_alloc)
{
    Sample sample; /* large, so only what is known gets set */
    Measurement *measurement = &sample.measurement;
    sample.is_handed_off = FALSE;
    sample.is_crossed = open->is_crossed;
    measure_wall(analysis, open, end_ns, &sample);
    if (G_UNLIKELY(analysis->has_counted_cpu)) {
        counters_measure(thread, open, measurement);
    } else {
        measurement->values[METRIC_CPU] = thread->cpu_ns - open->cpu_ns;
        measurement->known |= 1U << METRIC_CPU;
    }
    gboolean is_counted = is_kept(analysis, open);
    self_close(analysis, thread, open,
               is_counted && is_measured(measurement, METRIC_CPU) ? &open->track->window->self_ns
                                                                  : NULL);
    if (!is_counted)
        return FALSE;

    if (G_UNLIKELY(analysis->wants_visits))
        concurrent_close(analysis, open, end_ns, measurement);
    Waits waits = {0};
    if (open->waits)
        waits_since(thread, open, &waits);
    if (!is_measured(measurement, METRIC_ALLOC))
        bounds_close(analysis, thread, open, exact_alloc,
                     track_row(analysis, open->track, thread->row.label));
    if (G_UNLIKELY(open->extra && open->extra->has_alloc_counter)) {
        thread->held = pool_take(&analysis->pool, sizeof(HeldSample));
        *thread->held = (HeldSample){*open, sample, waits, open->extra->alloc_counter};
    } else {
        book(analysis, open, &sample, open->waits ? &waits : NULL, exact_alloc);
    }
    return TRUE;
}

void samples_add_ordinary(Analysis *analysis, Thread *thread, const Open *open, guint64 end_ns,
                          guint64 exact_alloc)
{
    Track *track = open->track;
    Window *window = track->window;
    self_close(analysis, thread, open, &window->self_ns);
    track->row.count++;
    if (open->waits) {
        Waits waits;
        waits_since(thread, open, &waits);
        waits_add(&window->waits, &waits);
    }
    bounds_close(analysis, thread, open, exact_alloc, &track->row);
    window->has_false_exact |= exact_alloc == COUNTER_WAS_SET;
    if (exact_alloc && !window->has_false_exact)
        add_value(analysis, window, &track->row, METRIC_ALLOC, exact_alloc - 1);
    add_times(analysis, track, end_ns - open->start_ns, thread->cpu_ns - open->cpu_ns);
}

void samples_add_wall_only(Analysis *analysis, const Open *open, guint64 end_ns,
                           guint64 exact_alloc)
{
    Window *window = open->track->window;
    window->has_guesses |= open->is_guessed;
    if (!is_kept(analysis, open)) {
        window->has_guess_filtered_out |= open->is_guessed;
        return;
    }
    Sample sample = {.is_handed_off = TRUE};
    Waits waits = {.ns[CAUSE_OTHER] = end_ns - open->start_ns};
    measure_wall(analysis, open, end_ns, &sample);
    book(analysis, open, &sample, &waits, exact_alloc);
}
