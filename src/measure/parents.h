/* How windows nest. A sample's parent is the newest START that was open on its thread when it
 * began. One that has outlasted an older sample has most likely lost its END, and is no parent any
 * more. */
#pragma once

#include "base/chain.h"
#include "base/idmap.h"
#include "windows/sample.h"
#include "windows/windows.h"

/* The samples of one window inside another. */
typedef struct Nesting {
    const Window *parent;
    guint64 count;
    guint64 cpu_count, cpu_ns;
    struct Nesting *next; /* of the same inner window */
} Nesting;

/* The parts start as zeros. */
typedef struct {
    Nesting *recent;
    Nesting *first;
} WindowParents;

typedef struct {
    Link *innermost; /* of the STARTs that can be parents */
} ThreadParents;

typedef struct {
    Link link;
    const Window *window; /* NULL once it can be no parent */
    const Window *parent; /* or NULL */
} StartParent;

typedef struct {
    IdMap nestings; /* by both windows' ids */
} Parents;

/* No START can be a parent in a log without threads. */
static inline void parents_open(ThreadParents *thread, StartParent *start, const Window *window,
                                gboolean can_be_parent)
{
    start->window = can_be_parent ? window : NULL;
    start->parent = thread->innermost ? LINKED(thread->innermost, StartParent, link)->window : NULL;
    if (can_be_parent)
        chain_push(&thread->innermost, &start->link);
}

static inline void parents_release(ThreadParents *thread, StartParent *start)
{
    if (start->window)
        chain_remove(&thread->innermost, &start->link);
    start->window = NULL;
}

/* For an END on the START's own thread: the newer STARTs outlast it. It needs no release then. */
static inline void parents_close(ThreadParents *thread, StartParent *start)
{
    while (G_UNLIKELY(thread->innermost != &start->link) && start->window)
        parents_release(thread, LINKED(thread->innermost, StartParent, link));
    parents_release(thread, start);
}

void parents_find(Parents *all, Pool *pool, WindowParents *parents, const Window *window,
                  const Window *parent);

static inline void parents_add(Parents *all, Pool *pool, WindowParents *parents,
                               const Window *window, const StartParent *start,
                               const ClosedSample *sample)
{
    if (!start->parent)
        return;
    if (G_UNLIKELY(!parents->recent || parents->recent->parent != start->parent))
        parents_find(all, pool, parents, window, start->parent);
    parents->recent->count++;
    if (G_LIKELY(sample_has(sample, METRIC_CPU))) {
        parents->recent->cpu_count++;
        parents->recent->cpu_ns += sample->values[METRIC_CPU];
    }
}

/* Takes all samples so far out. */
void parents_restart(WindowParents *parents);

/* After the window's figures. */
void parents_describe(const WindowParents *parents, Report *report, WindowReport *window);
