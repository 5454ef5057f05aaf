#include "prefetch.h"

#define STRIDE_EVENTS 8L
#define CACHE_LINE_BYTES 64

static inline void prefetch_bytes(const void *memory, gsize bytes)
{
    for (gsize offset = 0; offset < bytes; offset += CACHE_LINE_BYTES)
        __builtin_prefetch((const char *)memory + offset);
    __builtin_prefetch((const char *)memory + bytes - 1);
    __asm__ volatile(""); /* GCC drops a call to a function that only prefetches */
}

static inline void prefetch_for_sample(const WindowParts *window)
{
    const Distribution *times = &window->totals.never_waited;
    if (window->recent.entry)
        prefetch_bytes(window->recent.entry, offsetof(OwnParts, last_tag));
    if (window->totals.rows.live)
        prefetch_bytes(LINKED(window->totals.rows.live, LiveRow, link), offsetof(Row, thread));
    if (times->room)
        __builtin_prefetch(&times->newest->values[times->room - 1]);
    if (window->slowest.samples)
        prefetch_bytes(window->slowest.samples, SLOWEST_COUNT * sizeof(Slow));
}

/* Two strides ahead, the windows; one stride ahead, what those point to. */
G_GNUC_NO_INLINE const Event *prefetch_for_starts(const Engine *engine, const Event *event,
                                                  const Event *end)
{
    if (end - event < 3 * STRIDE_EVENTS)
        return end;
    for (const Event *soon = event + STRIDE_EVENTS; soon < event + 2 * STRIDE_EVENTS; soon++) {
        const Event *later = soon + STRIDE_EVENTS;
        if (later->kind == EVENT_START)
            prefetch_bytes(window_at(engine, later->name), offsetof(WindowParts, totals.times));
        if (soon->kind == EVENT_START)
            prefetch_for_sample(window_at(engine, soon->name));
    }
    return event + STRIDE_EVENTS;
}

/* Each step follows the pointers that the one before it asked for. */
void prefetch_for_describing(const RankedWindow *next, gsize count)
{
    if (count < 4)
        return;
    prefetch_bytes(next[3].window, sizeof(WindowParts));

    const WindowParts *window = next[2].window;
    __builtin_prefetch(window->window.name);
    __builtin_prefetch(window->totals.rows.finished.kept);
    if (window->totals.never_waited.newest)
        prefetch_bytes(window->totals.never_waited.newest, sizeof(Chunk));
    if (window->slowest.samples)
        prefetch_bytes(window->slowest.samples, SLOWEST_COUNT * sizeof(Slow));

    const RowSet *rows = &next[1].window->totals.rows.finished;
    if (rows->count)
        prefetch_bytes(rows->kept[0].row, sizeof(Row));
}
