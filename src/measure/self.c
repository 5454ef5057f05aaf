#include "self.h"

/* A sample that ends while newer STARTs are open cannot set the clock back. It claims stretches of
 * it, and gives a part up if one of those STARTs closes after all. Claims rise, and are apart. */
struct Claim {
    guint64 from_ns, to_ns;
    guint64 ordinal; /* of the sample's START */
    WindowSelf *window;
};

static void add_claim(Pool *pool, ThreadSelf *thread, Claim claim)
{
    if (claim.from_ns == claim.to_ns)
        return;
    POOL_MAKE_ROOM(pool, thread->claims, thread->claim_count, thread->claim_capacity);
    thread->claims[thread->claim_count++] = claim;
}

static void give_up(Claim *claim, guint64 from_ns)
{
    if (claim->window)
        claim->window->total_ns -= claim->to_ns - from_ns;
    claim->to_ns = from_ns;
}

/* Cuts the claims that no open START can contest out of the clock, by moving up all before them. */
static void sweep(const Self *self, ThreadSelf *thread, OpenStart *open)
{
    guint32 first_kept = thread->claim_count;
    guint64 cut_ns = 0;
    guint64 open_count = 0;
    for (guint32 i = thread->claim_count;; i--) {
        guint64 to_ns = i ? thread->claims[i - 1].to_ns : 0;
        for (; open && self->part_of(open)->unclaimed_ns >= to_ns; open = older_start(open)) {
            self->part_of(open)->unclaimed_ns += cut_ns;
            open_count++;
        }
        if (!i)
            break;
        Claim claim = thread->claims[i - 1];
        if (open && open->ordinal > claim.ordinal)
            thread->claims[--first_kept] =
                (Claim){claim.from_ns + cut_ns, claim.to_ns + cut_ns, claim.ordinal, claim.window};
        else
            cut_ns += claim.to_ns - claim.from_ns;
    }
    thread->claim_count -= first_kept;
    memmove(thread->claims, thread->claims + first_kept, thread->claim_count * sizeof(Claim));
    thread->swept_ns += cut_ns;
    thread->next_sweep = 2 * (guint64)thread->claim_count + open_count;
}

G_GNUC_NO_INLINE static guint64 close_crossing(const Self *self, ThreadSelf *thread,
                                               OpenStart *start, WindowSelf *window, guint64 cpu_ns)
{
    if (thread->claim_count > thread->next_sweep)
        sweep(self, thread, newest_start(start->own->thread));
    Claim own = {self->part_of(start)->unclaimed_ns, cpu_ns - thread->claimed_ns, start->ordinal,
                 window};
    guint32 first = thread->claim_count;
    while (first && thread->claims[first - 1].from_ns >= own.from_ns)
        first--;
    if (first && thread->claims[first - 1].to_ns > own.from_ns)
        give_up(&thread->claims[first - 1], own.from_ns);

    guint64 self_ns = own.to_ns - own.from_ns;
    guint32 newer_count = 0;
    for (guint32 i = first; i < thread->claim_count; i++) {
        Claim *claim = &thread->claims[i];
        if (claim->ordinal < own.ordinal) {
            give_up(claim, claim->from_ns);
        } else {
            self_ns -= claim->to_ns - claim->from_ns;
            thread->claims[first + newer_count++] = *claim;
        }
    }
    thread->claim_count = first;
    if (!newer_start(start)) {
        thread->claimed_ns += own.to_ns - own.from_ns;
        return self_ns;
    }

    g_autofree Claim *newer =
        newer_count ? g_memdup2(thread->claims + first, newer_count * sizeof(Claim)) : NULL;
    for (guint32 i = 0; i < newer_count; i++) {
        add_claim(self->pool, thread, (Claim){own.from_ns, newer[i].from_ns, own.ordinal, window});
        add_claim(self->pool, thread, newer[i]);
        own.from_ns = newer[i].to_ns;
    }
    add_claim(self->pool, thread, own);
    return self_ns;
}

void self_close(const Self *self, ThreadSelf *thread, OpenStart *start, const StartSelf *part,
                WindowSelf *window, guint64 cpu_ns)
{
    if (G_LIKELY(self_is_nested(thread) && !newer_start(start))) {
        self_close_nested(thread, part, window, cpu_ns);
        return;
    }
    guint64 self_ns = close_crossing(self, thread, start, window, cpu_ns);
    if (window)
        window->total_ns += self_ns;
}

void self_add_coverage(Coverage *coverage, const ThreadSelf *thread, guint64 cpu_ns)
{
    coverage->cpu_ns = add_totals(coverage->cpu_ns, cpu_ns);
    coverage->covered_ns += thread->claimed_ns + thread->swept_ns;
    for (guint32 i = 0; i < thread->claim_count; i++)
        coverage->covered_ns += thread->claims[i].to_ns - thread->claims[i].from_ns;
}

void self_finish_thread(Self *self, ThreadSelf *thread, guint64 cpu_ns)
{
    self_add_coverage(&self->finished, thread, cpu_ns);
    pool_give(self->pool, thread->claims, thread->claim_capacity * sizeof(Claim));
}

void self_restart(Self *self)
{
    self->finished = (Coverage){0};
}

void self_end_interval(const Self *self, ThreadSelf *thread, OpenStart *newest)
{
    if (thread->claim_count)
        sweep(self, thread, newest);
    for (guint32 i = 0; i < thread->claim_count; i++) {
        WindowSelf *window = g_steal_pointer(&thread->claims[i].window);
        if (window)
            window->is_contested = TRUE;
    }
}
