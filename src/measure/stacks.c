#include "stacks.h"

#include "base/chain.h"
#include "evstats/error.h"
#include "report/builder.h"

#define MAX_FRAMES 8000000
#define MIN_STEPS_TO_FOLD 32
#define RECENT_FRAMES 256
#define MAX_REMEMBERED_CROSSINGS 1000000
/* A site is folded as if it were an innermost window, with this bit in its id and ticks for time.
 */
#define SITE_BIT (1U << 31)

typedef struct Frame {
    struct Frame *parent; /* NULL in the root, which is the empty stack */
    const Window *window;
    guint64 self_ns;
    guint64 pending_ns; /* while folding: inside a START that is still open */
    guint32 number;
    guint32 depth;
} Frame;

typedef struct StackEntry {
    const Window *window;
    enum {
        IS_OPEN,
        IS_FRAME,
        IS_NO_FRAME
    } fate;
    gboolean is_listed;   /* while folding: its START stays in the list, so its END must too */
    gboolean is_too_deep; /* while folding */
    Link link;            /* if so */
} StackEntry;

typedef struct Step {
    enum {
        STEP_START,
        STEP_END,
        STEP_FRAMES /* frames that were folded already, which lie inside the STARTs before it */
    } kind;
    gpointer subject; /* a StackEntry, or a Frame */
    guint64 ns;       /* spent before the marker, or in the frames */
} Step;

struct Stacks {
    Pool *pool;
    IdMap children;  /* by the parent's number and the window */
    IdMap crossings; /* what is left of a frame, by its number and the place of the window that ends
                      */
    Frame *recent[RECENT_FRAMES]; /* by the window, which mostly has the same parent again */
    GPtrArray *frames;
    IdMap sites; /* to the Window that stands for each */

    /* While folding, the samples since the last START that is still open, or since the beginning:
     */
    Frame *top;
    StackEntry *entries[MAX_STACK_DEPTH]; /* those of `top`, outermost first */
    Queue too_deep;
    gboolean is_inside_open;
    GPtrArray *pending; /* of Frame */
    GArray *listed;     /* of Step */
};

Stacks *stacks_new(Pool *pool)
{
    Stacks *stacks = g_new0(Stacks, 1);
    stacks->pool = pool;
    stacks->frames = g_ptr_array_new();
    stacks->pending = g_ptr_array_new();
    stacks->listed = g_array_new(FALSE, FALSE, sizeof(Step));
    g_ptr_array_add(stacks->frames, pool_keep(pool, sizeof(Frame)));
    return stacks;
}

void stacks_free(Stacks *stacks)
{
    g_ptr_array_unref(stacks->frames);
    g_ptr_array_unref(stacks->pending);
    g_array_unref(stacks->listed);
    g_free(stacks);
}

G_GNUC_NO_INLINE static Frame *find_child(Stacks *stacks, Frame *parent, const Window *window)
{
    guint64 key = (guint64)parent->number << 32 | window->id;
    Frame *frame = idmap_get(&stacks->children, key);
    if (G_UNLIKELY(!frame)) {
        frame = pool_keep(stacks->pool, sizeof(Frame));
        *frame = (Frame){parent, window, .number = stacks->frames->len, .depth = parent->depth + 1};
        g_ptr_array_add(stacks->frames, frame);
        idmap_set(&stacks->children, stacks->pool, key, frame);
    }
    return frame;
}

static inline Frame *child_of(Stacks *stacks, Frame *parent, const Window *window)
{
    Frame **recent = &stacks->recent[window->id % RECENT_FRAMES];
    if (!*recent || (*recent)->parent != parent || (*recent)->window != window)
        *recent = find_child(stacks, parent, window);
    return *recent;
}

/* The stack of `inner` within that of `outer`. */
static Frame *join(Stacks *stacks, Frame *outer, Frame *inner)
{
    if (!outer->depth)
        return inner;
    const Window *windows[MAX_STACK_DEPTH + 1];
    guint count = 0;
    for (; inner->parent; inner = inner->parent)
        windows[count++] = inner->window;
    while (count-- > 0)
        if (outer->depth < MAX_STACK_DEPTH || windows[count]->id & SITE_BIT)
            outer = child_of(stacks, outer, windows[count]);
    return outer;
}

static inline void charge(Stacks *stacks, Frame *frame, guint64 ns)
{
    if (!stacks->is_inside_open) {
        frame->self_ns += ns;
    } else if (ns) {
        if (!frame->pending_ns)
            g_ptr_array_add(stacks->pending, frame);
        frame->pending_ns += ns;
    }
}

static void list_pending(Stacks *stacks)
{
    for (guint i = 0; i < stacks->pending->len; i++) {
        Frame *frame = stacks->pending->pdata[i];
        Step step = {STEP_FRAMES, frame, frame->pending_ns};
        g_array_append_val(stacks->listed, step);
        frame->pending_ns = 0;
    }
    if (stacks->pending->len)
        g_ptr_array_set_size(stacks->pending, 0);
}

static void list_marker(Stacks *stacks, Step step)
{
    list_pending(stacks);
    ((StackEntry *)step.subject)->is_listed = TRUE;
    step.ns = 0;
    g_array_append_val(stacks->listed, step);
}

/* Makes the entry the innermost frame, if there is room for one more. */
static inline void enter(Stacks *stacks, StackEntry *entry)
{
    entry->is_too_deep = stacks->top->depth == MAX_STACK_DEPTH;
    if (entry->is_too_deep) {
        queue_push(&stacks->too_deep, &entry->link);
        return;
    }
    stacks->entries[stacks->top->depth] = entry;
    stacks->top = child_of(stacks, stacks->top, entry->window);
}

/* Windows that the entry crosses go on without it beneath them. Finding their new frames takes a
 * look-up for each, so the outcome is remembered: stacks repeat. */
G_GNUC_NO_INLINE static void leave_crossing(Stacks *stacks, const StackEntry *entry)
{
    StackEntry **entries = stacks->entries;
    guint32 place = 0, depth = stacks->top->depth - 1;
    while (entries[place] != entry)
        place++;
    memmove(&entries[place], &entries[place + 1], (depth - place) * sizeof(StackEntry *));

    guint64 key = (guint64)stacks->top->number << 32 | place;
    Frame *frame = idmap_get(&stacks->crossings, key);
    if (!frame) {
        for (frame = stacks->top; frame->depth > place;)
            frame = frame->parent;
        for (; place < depth; place++)
            frame = child_of(stacks, frame, entries[place]->window);
        if (stacks->crossings.count == MAX_REMEMBERED_CROSSINGS)
            idmap_clear(&stacks->crossings, stacks->pool);
        idmap_set(&stacks->crossings, stacks->pool, key, frame);
    }
    stacks->top = frame;
}

static inline void leave(Stacks *stacks, const StackEntry *entry)
{
    if (entry->is_too_deep) {
        queue_remove(&stacks->too_deep, &entry->link);
        return;
    }
    if (G_LIKELY(stacks->entries[stacks->top->depth - 1] == entry))
        stacks->top = stacks->top->parent;
    else
        leave_crossing(stacks, entry);
    StackEntry *next = LINKED(stacks->too_deep.oldest, StackEntry, link);
    if (G_UNLIKELY(next)) {
        queue_remove(&stacks->too_deep, &next->link);
        enter(stacks, next);
    }
}

/* What follows a START that is still open can be folded only among itself. */
static void fold_open_start(Stacks *stacks, Step step)
{
    for (guint32 i = 0; i < stacks->top->depth; i++)
        list_marker(stacks, (Step){STEP_START, stacks->entries[i], 0});
    for (Link *link = stacks->too_deep.oldest; link;
         link = chain_newer(stacks->too_deep.newest, link))
        list_marker(stacks, (Step){STEP_START, LINKED(link, StackEntry, link), 0});
    list_marker(stacks, step);
    stacks->too_deep = (Queue){0};
    stacks->top = stacks->frames->pdata[0];
    stacks->is_inside_open = TRUE;
}

static void fold_marker(Stacks *stacks, Step step)
{
    StackEntry *entry = step.subject;
    if (entry->fate == IS_NO_FRAME) {
        POOL_FREE(stacks->pool, entry);
    } else if (entry->fate == IS_OPEN) {
        fold_open_start(stacks, step);
    } else if (step.kind == STEP_START) {
        entry->is_listed = FALSE;
        enter(stacks, entry);
    } else if (entry->is_listed) {
        list_marker(stacks, step);
    } else {
        leave(stacks, entry);
        POOL_FREE(stacks->pool, entry);
    }
}

static inline void append(Stacks *stacks, ThreadStacks *thread, Step step)
{
    POOL_MAKE_ROOM(stacks->pool, thread->steps, thread->count, thread->capacity);
    thread->steps[thread->count++] = step;
}

G_GNUC_NO_INLINE static void fold(Stacks *stacks, ThreadStacks *thread)
{
    stacks->top = stacks->frames->pdata[0];
    stacks->is_inside_open = FALSE;
    for (const Step *step = thread->steps; step < thread->steps + thread->count; step++) {
        if (G_UNLIKELY(stacks->frames->len > MAX_FRAMES))
            break;
        charge(stacks,
               step->kind == STEP_FRAMES ? join(stacks, stacks->top, step->subject) : stacks->top,
               step->ns);
        if (step->kind != STEP_FRAMES)
            fold_marker(stacks, *step);
    }
    thread->count = thread->next_fold = 0;
    if (!stacks->is_inside_open)
        return;
    list_pending(stacks);
    for (guint i = 0; i < stacks->listed->len; i++)
        append(stacks, thread, g_array_index(stacks->listed, Step, i));
    g_array_set_size(stacks->listed, 0);
    thread->next_fold = 2 * thread->count;
}

static void add_marker(Stacks *stacks, ThreadStacks *thread, Step step, guint64 cpu_ns)
{
    step.ns = cpu_ns - thread->cpu_ns;
    thread->cpu_ns = cpu_ns;
    append(stacks, thread, step);
    if (!thread->open_count || thread->count >= thread->next_fold + MIN_STEPS_TO_FOLD)
        fold(stacks, thread);
}

void stacks_open(Stacks *stacks, ThreadStacks *thread, StartStacks *start, const Window *window,
                 guint64 cpu_ns)
{
    start->entry = pool_take(stacks->pool, sizeof(StackEntry));
    *start->entry = (StackEntry){.window = window, .fate = IS_OPEN};
    thread->open_count++;
    add_marker(stacks, thread, (Step){STEP_START, start->entry, 0}, cpu_ns);
}

void stacks_close(Stacks *stacks, ThreadStacks *thread, StartStacks *start, guint64 cpu_ns)
{
    start->entry->fate = IS_FRAME;
    thread->open_count--;
    add_marker(stacks, thread, (Step){STEP_END, g_steal_pointer(&start->entry), 0}, cpu_ns);
}

void stacks_release(ThreadStacks *thread, StartStacks *start)
{
    if (!start->entry)
        return;
    start->entry->fate = IS_NO_FRAME;
    start->entry = NULL;
    thread->open_count--;
}

G_GNUC_NO_INLINE void stacks_add_ticks(Stacks *stacks, ThreadStacks *thread, guint32 site,
                                       guint ticks)
{
    Window *window = idmap_get(&stacks->sites, site);
    if (!window) {
        window = pool_keep(stacks->pool, sizeof(Window));
        *window = (Window){.name = "", .id = SITE_BIT | site};
        idmap_set(&stacks->sites, stacks->pool, site, window);
    }
    Frame *frame = child_of(stacks, stacks->frames->pdata[0], window);
    append(stacks, thread, (Step){STEP_FRAMES, frame, ticks});
    if (thread->count >= thread->next_fold + MIN_STEPS_TO_FOLD)
        fold(stacks, thread);
}

void stacks_finish_thread(Stacks *stacks, ThreadStacks *thread)
{
    if (thread->count)
        fold(stacks, thread);
    pool_give(stacks->pool, thread->steps, thread->capacity * sizeof(Step));
}

gboolean stacks_check_limit(const Stacks *stacks, GError **error)
{
    return stacks->frames->len <= MAX_FRAMES ||
           FAIL(error, LIMIT,
                "it is past -f folded's limit of %d distinct stacks, counting the outer parts of "
                "each; --rename can merge names, and --window can choose fewer windows",
                MAX_FRAMES);
}

void stacks_describe(const Stacks *stacks, gboolean (*is_in_doubt)(const Window *window),
                     Report *report)
{
    g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
    StackFrame *frames = report_allocate(report, (stacks->frames->len - 1) * sizeof(StackFrame));
    report->frames = frames;
    report->frame_count = stacks->frames->len - 1;
    for (gsize i = 0; i < report->frame_count; i++) {
        const Frame *frame = stacks->frames->pdata[i + 1];
        const char *name = g_hash_table_lookup(names, frame->window);
        if (!name) {
            name = report_keep_text(report, frame->window->name);
            g_hash_table_insert(names, (gpointer)frame->window, (gpointer)name);
        }
        gboolean has_time = !(frame->window->id & SITE_BIT) && !is_in_doubt(frame->window);
        frames[i] = (StackFrame){frame->depth > 1 ? &frames[frame->parent->number - 1] : NULL, name,
                                 has_time ? frame->self_ns : 0};
    }
}

void stacks_visit_ticks(const Stacks *stacks,
                        void (*visit)(gpointer data, guint32 frame, guint32 site, guint64 ticks),
                        gpointer data)
{
    for (guint i = 1; i < stacks->frames->len; i++) {
        const Frame *frame = stacks->frames->pdata[i];
        if (frame->window->id & SITE_BIT && frame->depth > 1 && frame->self_ns)
            visit(data, frame->parent->number, frame->window->id & ~SITE_BIT, frame->self_ns);
    }
}
