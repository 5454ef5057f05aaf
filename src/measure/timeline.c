#include "timeline.h"

#include "report/builder.h"

typedef struct Span {
    guint64 start_ns, length_ns;
    guint64 pause_ns;
} Span;

typedef struct Pause {
    guint64 end_ns, length_ns;
} Pause;

/* Slots are 2^bits ns wide, and begin at multiples of that. They go round the array, so that
 * earlier ones can be added as well as later ones. */
typedef struct Grid {
    guint64 first_ns, last_ns; /* of the starts */
    guint bits;
    Slot slots[TIMELINE_SLOTS];
} Grid;

#define MAX_SPANS 128

static inline void merge_slot(Slot *into, const Slot *from)
{
    if (!into->count || from->max_ns > into->max_ns) {
        into->max_ns = from->max_ns;
        into->max_at_ns = from->max_at_ns;
    }
    into->min_ns = into->count ? MIN(into->min_ns, from->min_ns) : from->min_ns;
    into->pause_ns = MAX(into->pause_ns, from->pause_ns);
    into->total_ns += from->total_ns;
    into->count += from->count;
}

static inline void put_slot(Grid *grid, const Slot *slot)
{
    merge_slot(&grid->slots[(slot->max_at_ns >> grid->bits) % TIMELINE_SLOTS], slot);
}

static inline gboolean is_wide_enough(const Grid *grid)
{
    return (grid->last_ns >> grid->bits) - (grid->first_ns >> grid->bits) < TIMELINE_SLOTS;
}

G_GNUC_NO_INLINE static void widen(Grid *grid)
{
    Grid narrow = *grid;
    memset(grid->slots, 0, sizeof grid->slots);
    while (!is_wide_enough(grid))
        grid->bits++;
    for (guint i = 0; i < TIMELINE_SLOTS; i++)
        if (narrow.slots[i].count)
            put_slot(grid, &narrow.slots[i]);
}

static inline void add_span(Grid *grid, Span span)
{
    grid->first_ns = MIN(grid->first_ns, span.start_ns);
    grid->last_ns = MAX(grid->last_ns, span.start_ns);
    if (G_UNLIKELY(!is_wide_enough(grid)))
        widen(grid);
    put_slot(grid, &(Slot){.count = 1,
                           .min_ns = span.length_ns,
                           .max_ns = span.length_ns,
                           .total_ns = (double)(gint64)span.length_ns,
                           .max_at_ns = span.start_ns,
                           .pause_ns = span.pause_ns});
}

static void fill_from_spans(Grid *grid, const Series *series)
{
    *grid = (Grid){.first_ns = G_MAXUINT64};
    for (guint32 i = 0; i < series->count; i++)
        add_span(grid, series->spans[i]);
}

G_GNUC_NO_INLINE static void move_to_grid(const Timelines *timelines, Series *series)
{
    Grid *grid = pool_take(timelines->pool, sizeof(Grid));
    fill_from_spans(grid, series);
    series_restart(timelines, series);
    series->grid = grid;
}

void timelines_note_pause(Timelines *timelines, guint64 start_ns, guint64 end_ns)
{
    Pause pause = {end_ns, end_ns - start_ns};
    while (timelines->pause_count &&
           timelines->pauses[timelines->pause_count - 1].length_ns <= pause.length_ns)
        timelines->pause_count--;
    POOL_MAKE_ROOM(timelines->pool, timelines->pauses, timelines->pause_count,
                   timelines->pause_capacity);
    timelines->pauses[timelines->pause_count++] = pause;
}

static inline guint64 longest_pause_since(const Timelines *timelines, guint64 start_ns)
{
    const Pause *pauses = timelines->pauses;
    guint32 high = timelines->pause_count;
    if (G_LIKELY(!high || pauses[high - 1].end_ns <= start_ns))
        return 0;
    for (guint32 low = 0; low < high;) {
        guint32 middle = low + (high - low) / 2;
        if (pauses[middle].end_ns > start_ns)
            high = middle;
        else
            low = middle + 1;
    }
    return pauses[high].length_ns;
}

void series_add(const Timelines *timelines, Series *series, guint64 start_ns, guint64 length_ns)
{
    /* A sample can begin while a collection still waits for its thread to stop. */
    Span span = {start_ns, length_ns, MIN(longest_pause_since(timelines, start_ns), length_ns)};
    if (G_UNLIKELY(series->count == MAX_SPANS))
        move_to_grid(timelines, series);
    if (series->grid) {
        add_span(series->grid, span);
    } else {
        POOL_MAKE_ROOM(timelines->pool, series->spans, series->count, series->capacity);
        series->spans[series->count++] = span;
    }
}

void series_restart(const Timelines *timelines, Series *series)
{
    pool_give(timelines->pool, series->spans, series->capacity * sizeof(Span));
    POOL_FREE(timelines->pool, series->grid);
    *series = (Series){0};
}

Timeline series_describe(const Series *series, Report *report)
{
    Grid made;
    const Grid *grid = series->grid ? series->grid : &made;
    if (!series->grid)
        fill_from_spans(&made, series);
    guint used_count = 0;
    for (guint i = 0; i < TIMELINE_SLOTS; i++)
        used_count += grid->slots[i].count > 0;

    Slot *slots = report_allocate(report, used_count * sizeof(Slot));
    Timeline timeline = {grid->first_ns, grid->last_ns, slots, 0};
    for (guint64 i = grid->first_ns >> grid->bits; timeline.slot_count < used_count; i++)
        if (grid->slots[i % TIMELINE_SLOTS].count)
            slots[timeline.slot_count++] = grid->slots[i % TIMELINE_SLOTS];
    return timeline;
}
