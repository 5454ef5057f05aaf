#include "children.h"

struct Family {
    Family *parent;
    guint64 references;
    gboolean is_open;     /* else it only leads to its parent */
    guint64 loss_changes; /* Losses.all_changes at its beginning */
    Use use;
    Use unsent;        /* the part of `use` that its parent lacks */
    gboolean is_owing; /* it or one below it has something unsent, so it is in the next list */
    Link *owing_children;
    Link in_parent;
};

static inline void add_use(Use *sum, const Use *use)
{
    sum->cpu_ns += use->cpu_ns;
    sum->bytes += use->bytes;
    sum->unknown_cpu += use->unknown_cpu;
    sum->unknown_bytes += use->unknown_bytes;
}

static inline Family *family_ref(Family *family)
{
    if (family)
        family->references++;
    return family;
}

static void family_unref(Pool *pool, Family *family)
{
    while (family && --family->references == 0) {
        Family *parent = family->parent;
        POOL_FREE(pool, family);
        family = parent;
    }
}

/* Moves a reference on to the nearest family that is open, and returns that. */
static inline Family *skip_closed(Pool *pool, Family **reference)
{
    Family *open = *reference;
    if (G_LIKELY(!open || open->is_open))
        return open;
    while (open && !open->is_open)
        open = open->parent;
    Family *closed = *reference;
    *reference = family_ref(open);
    family_unref(pool, closed);
    return open;
}

static Family *family_of(const Children *children, OpenStart *start, const ThreadChildren *thread)
{
    Family *innermost = NULL;
    Family **link = &innermost;
    for (; start && !children->part_of(start)->family; start = older_start(start)) {
        Family *family = POOL_NEW0(children->pool, Family);
        family->is_open = TRUE;
        family->loss_changes = children->losses->all_changes;
        children->part_of(start)->family = family_ref(family);
        *link = family_ref(family);
        link = &family->parent;
    }
    *link = family_ref(start ? children->part_of(start)->family : thread->family);
    return innermost;
}

void children_fork(const Children *children, ThreadChildren *child, const ThreadChildren *parent,
                   OpenStart *newest)
{
    child->family = family_of(children, newest, parent);
    skip_closed(children->pool, &child->family);
}

static inline void pay_into(Pool *pool, Family *family, const Use *use)
{
    add_use(&family->use, use);
    add_use(&family->unsent, use);
    for (Family *parent; !family->is_owing && (parent = skip_closed(pool, &family->parent));
         family = parent) {
        family->is_owing = TRUE;
        chain_push(&parent->owing_children, &family->in_parent);
    }
}

void children_pay(const Children *children, ThreadChildren *thread, Use use)
{
    Family *family = skip_closed(children->pool, &thread->family);
    const Use *paid = &thread->paid;
    if (family)
        pay_into(children->pool, family,
                 &(Use){use.cpu_ns - paid->cpu_ns, use.bytes - paid->bytes,
                        use.unknown_cpu - paid->unknown_cpu,
                        use.unknown_bytes - paid->unknown_bytes});
    thread->paid = use;
}

void children_finish_thread(const Children *children, ThreadChildren *thread)
{
    family_unref(children->pool, thread->family);
}

/* For a family that is owing, and has no owing children. */
static void send_up(Family *family)
{
    Family *parent = family->parent;
    add_use(&parent->use, &family->unsent);
    add_use(&parent->unsent, &family->unsent);
    chain_remove(&parent->owing_children, &family->in_parent);
    family->unsent = (Use){0};
    family->is_owing = FALSE;
}

/* Depth first, without recursion: the tree is as deep as the program likes. */
static void collect(Family *top)
{
    for (Family *family = top; family != top || top->owing_children;) {
        if (family->owing_children) {
            family = LINKED(family->owing_children, Family, in_parent);
        } else {
            send_up(family);
            family = family->parent;
        }
    }
}

void children_measure(const Children *children, const StartChildren *start, ClosedSample *sample)
{
    const Use *use = &start->family->use;
    collect(start->family);
    if (use->unknown_cpu || children->losses->lost_count ||
        children->losses->all_changes != start->family->loss_changes) {
        sample_set(sample, TALLY_UNMEASURED_CHILDREN, 0);
        return;
    }
    sample_set(sample, METRIC_CHILDREN_CPU, use->cpu_ns & ~OVERFLOWED);
    if (!use->unknown_bytes && use->bytes < OVERFLOWED)
        sample_set(sample, METRIC_CHILDREN_ALLOC, use->bytes);
}

void children_release(const Children *children, StartChildren *start)
{
    Family *family = g_steal_pointer(&start->family);
    collect(family);
    if (family->is_owing)
        send_up(family);
    family->is_open = FALSE;
    skip_closed(children->pool, &family->parent);
    family_unref(children->pool, family);
}

static guint64 childless_count(const Row *row)
{
    guint64 forking_count = row_moments(row, METRIC_CHILDREN_CPU).sums.count +
                            row_moments(row, TALLY_UNMEASURED_CHILDREN).sums.count;
    guint64 own_count = row_moments(row, METRIC_CPU).sums.count;
    return own_count - MIN(own_count, forking_count);
}

void children_describe(const Row *row, Figure *figures)
{
    for (Metric metric = METRIC_CHILDREN_CPU; metric <= METRIC_CHILDREN_ALLOC; metric++) {
        if (!figures[metric].knows)
            continue;
        Moments moments = row_moments(row, metric);
        moments_merge(&moments,
                      &(Moments){.sums.count = childless_count(row), .inverted_min = G_MAXUINT64});
        moments_describe(&moments, &figures[metric]);
    }
}

Shape children_shape(const Row *total, Metric metric, Shape shape)
{
    if (metric == METRIC_CHILDREN_CPU || metric == METRIC_CHILDREN_ALLOC)
        shape.zero_count = childless_count(total);
    return shape;
}
