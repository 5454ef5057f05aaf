#include "parents.h"

#include "report/builder.h"

#include <stdlib.h>

G_GNUC_NO_INLINE void parents_find(Parents *all, Pool *pool, WindowParents *parents,
                                   const Window *window, const Window *parent)
{
    guint64 key = (guint64)parent->id << 32 | window->id;
    parents->recent = idmap_get(&all->nestings, key);
    if (parents->recent)
        return;
    parents->recent = pool_keep(pool, sizeof(Nesting));
    *parents->recent = (Nesting){.parent = parent, .next = parents->first};
    parents->first = parents->recent;
    idmap_set(&all->nestings, pool, key, parents->recent);
}

void parents_restart(WindowParents *parents)
{
    for (Nesting *nesting = parents->first; nesting; nesting = nesting->next)
        nesting->count = nesting->cpu_count = nesting->cpu_ns = 0;
}

static int by_falling_cost(const void *a, const void *b)
{
    const WindowParent *first = a;
    const WindowParent *second = b;
    if (first->cpu_ns != second->cpu_ns)
        return first->cpu_ns < second->cpu_ns ? 1 : -1;
    if (first->count != second->count)
        return first->count < second->count ? 1 : -1;
    return strcmp(first->name, second->name);
}

void parents_describe(const WindowParents *parents, Report *report, WindowReport *window)
{
    guint count = 0;
    for (const Nesting *nesting = parents->first; nesting; nesting = nesting->next)
        count += nesting->count > 0;
    if (!count || !window->count)
        return;
    WindowParent *shown = report_allocate(report, count * sizeof(WindowParent));
    window->parents = shown;
    for (const Nesting *nesting = parents->first; nesting; nesting = nesting->next) {
        gboolean has_cpu = nesting->cpu_count && window->figures[METRIC_CPU].knows >= KNOWS_TOTAL;
        if (nesting->count)
            shown[window->parent_count++] =
                (WindowParent){report_keep_text(report, nesting->parent->name), nesting->count,
                               has_cpu, has_cpu ? nesting->cpu_ns : 0};
    }
    qsort(shown, count, sizeof(WindowParent), by_falling_cost);
}
