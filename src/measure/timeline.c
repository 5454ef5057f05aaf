#include "timeline.h"

#include "report/builder.h"

typedef struct Span {
    guint64 offset_ns;
    guint64 length_ns;
} Span;

#define MAX_SPANS (TIMELINE_SLOTS * sizeof(Slot) / sizeof(Span))

static inline void merge_slot(Slot *into, const Slot *from)
{
    if (!from->count)
        return;
    into->min_ns = into->count ? MIN(into->min_ns, from->min_ns) : from->min_ns;
    into->max_ns = MAX(into->max_ns, from->max_ns);
    into->total_ns += from->total_ns;
    into->count += from->count;
}

static inline void add_span(Slot *slots, guint slot_bits, Span span)
{
    merge_slot(&slots[span.offset_ns >> slot_bits],
               &(Slot){1, span.length_ns, span.length_ns, (double)(gint64)span.length_ns});
}

/* Adds the whole series to `slots`, which are at least as wide as its own. */
static void add_series(Slot *slots, guint slot_bits, const Series *series)
{
    for (guint32 i = 0; i < series->count; i++)
        add_span(slots, slot_bits, series->spans[i]);
    for (guint64 i = 0; series->slots && i < TIMELINE_SLOTS; i++)
        merge_slot(&slots[i >> (slot_bits - series->slot_bits)], &series->slots[i]);
}

G_GNUC_NO_INLINE static void move_to_new_slots(const TimeScale *scale, Series *series)
{
    Slot *slots = pool_grow(scale->pool, NULL, 0, TIMELINE_SLOTS * sizeof(Slot));
    add_series(slots, scale->slot_bits, series);
    pool_give(scale->pool, series->spans, series->capacity * sizeof(Span));
    pool_give(scale->pool, series->slots, TIMELINE_SLOTS * sizeof(Slot));
    *series = (Series){.slots = slots, .slot_bits = scale->slot_bits};
}

void series_add(TimeScale *scale, Series *series, guint64 start_ns, guint64 length_ns)
{
    Span span = {start_ns - scale->first_ns, length_ns};
    while (G_UNLIKELY(span.offset_ns >> scale->slot_bits >= TIMELINE_SLOTS))
        scale->slot_bits++;
    if (series->slots ? series->slot_bits != scale->slot_bits : series->count == MAX_SPANS)
        move_to_new_slots(scale, series);
    if (series->slots) {
        add_span(series->slots, series->slot_bits, span);
    } else {
        POOL_MAKE_ROOM(scale->pool, series->spans, series->count, series->capacity);
        series->spans[series->count++] = span;
    }
}

Timeline series_describe(const TimeScale *scale, const Series *series, Report *report)
{
    Slot *slots = report_allocate(report, TIMELINE_SLOTS * sizeof(Slot));
    add_series(slots, scale->slot_bits, series);
    return (Timeline){scale->first_ns, scale->slot_bits, slots};
}
