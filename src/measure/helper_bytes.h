/* Bytes that withWindow or GHC read from the allocation counter. They are exact, unless the program
 * sets that counter; once a sample shows that it does, none of its window's can be trusted. */
#pragma once

#include "runtime/traits.h"
#include "windows/messages.h"
#include "windows/sample.h"

#include <stdbool.h>

/* withWindow hides what its own markers allocate, and the runtime counts that. */
#define HIDDEN_BYTES_PER_START 4096

/* A window's. */
typedef struct {
    bool is_used;
    bool is_contradicted;
} WindowHelperBytes;

/* low_bytes is the least that the sample allocated by the runtime's totals, and inner_starts is at
 * least the number of STARTs inside it. */
static inline void helper_bytes_check(WindowHelperBytes *window, HelperBytes helper,
                                      gint64 low_bytes, guint64 inner_starts)
{
    gint64 hidden_bytes = (gint64)((inner_starts + 16) * HIDDEN_BYTES_PER_START);
    if (helper.kind == EXACT_BYTES &&
        low_bytes - low_bytes / 8 - hidden_bytes > (gint64)helper.bytes)
        window->is_contradicted = TRUE;
}

/* The probe's figure is better, since it sees the counter being set. */
static inline void helper_bytes_apply(WindowHelperBytes *window, HelperBytes helper,
                                      const LogTraits *traits, ClosedSample *sample)
{
    if (helper.kind == NO_BYTES ||
        (sample_has(sample, METRIC_ALLOC) && !traits->counts_markers_bytes))
        return;
    if (helper.kind == COUNTER_WAS_SET && !traits->counts_markers_bytes)
        window->is_contradicted = TRUE;
    if (helper.kind == EXACT_BYTES && !window->is_contradicted) {
        window->is_used = TRUE;
        sample_set(sample, METRIC_ALLOC, helper.bytes);
    }
}

/* Whether the window's bytes in all are more than the runtime's totals allow. */
static inline gboolean helper_bytes_exceed(guint64 total_bytes, guint64 high_bytes)
{
    return total_bytes - total_bytes / 8 > high_bytes;
}
