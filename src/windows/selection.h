/* Which samples --thread, --from and --to keep, and a few words on those that they do not. */
#pragma once

#include "runtime/labels.h"

#define MAX_DROPPED_THREADS 8

typedef struct {
    const Filters *filters; /* NULL if every sample is kept */
    guint64 kept_count, dropped_count;
    char *dropped_threads[MAX_DROPPED_THREADS + 1]; /* "7 worker-3", ended by NULL */
} Selection;

void selection_init(Selection *selection, const Filters *filters);
void selection_clear(Selection *selection);

gboolean selection_judge(Selection *selection, const ThreadTag *thread, guint64 start_ns);

static inline gboolean selection_keeps(Selection *selection, const ThreadTag *thread,
                                       guint64 start_ns)
{
    return G_LIKELY(!selection->filters) || selection_judge(selection, thread, start_ns);
}
