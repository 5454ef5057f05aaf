/* How windows nest. A sample's parent is the newest START that was open on its thread when it
 * began.
 */
#pragma once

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
    const Window *parent; /* or NULL */
} StartParent;

typedef struct {
    IdMap nestings; /* by both windows' ids */
} Parents;

static inline void parents_open(StartParent *start, const Window *parent)
{
    start->parent = parent;
}

void parents_find(Parents *all, Pool *pool, WindowParents *parents, const Window *window,
                  const Window *parent);

static inline void parents_add(Parents *all, Pool *pool, WindowParents *parents,
                               const Window *window, StartParent start, const ClosedSample *sample)
{
    if (!start.parent)
        return;
    if (G_UNLIKELY(!parents->recent || parents->recent->parent != start.parent))
        parents_find(all, pool, parents, window, start.parent);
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
