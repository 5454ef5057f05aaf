/* Asks for windows ahead of their markers, where there are too many for the cache. */
#pragma once

#include "replay.h"
#include "slowest.h"
#include "windows.h"

/* With this many windows, they no longer fit the processor's cache. */
#define MANY_WINDOWS 2000
#define PREFETCH_STRIDE 8

G_ALWAYS_INLINE static inline void prefetch_bytes(const void *memory, gsize bytes)
{
    /* The last step covers memory that starts within a line. */
    for (gsize offset = 0; memory && offset < bytes + 48; offset += 64)
        __builtin_prefetch((const char *)memory + offset, 1);
}

/* Two strides ahead, the markers' windows; one stride ahead, what those point to. GCC would drop a
 * call to a function that only prefetches. */
G_ALWAYS_INLINE static inline void prefetch_windows(const Replay *replay, const Event *event)
{
    if (replay->end - event < 3L * PREFETCH_STRIDE)
        return;
    for (const Event *soon = event + PREFETCH_STRIDE; soon < event + 2L * PREFETCH_STRIDE; soon++) {
        const Event *later = soon + PREFETCH_STRIDE;
        if (later->kind == EVENT_START)
            prefetch_bytes(window_at(replay->analysis, later->tid), offsetof(Window, times));
        const Window *window =
            soon->kind == EVENT_START ? window_at(replay->analysis, soon->tid) : NULL;
        if (window && window->last_track && window->slowest) {
            prefetch_bytes(window->last_track, offsetof(Track, row.times));
            prefetch_bytes(window->slowest, SLOWEST_BYTES);
            prefetch_bytes(window->unbroken.newest, sizeof(Chunk));
        }
    }
}
