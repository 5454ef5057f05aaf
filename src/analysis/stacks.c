#include "stacks.h"

#include "windows.h"

struct Frame {
    Frame *parent; /* NULL for an outermost window */
    Window *window;
    guint64 self_ns;
    guint32 number; /* from 1 */
    guint32 depth;
};

struct Stacks {
    GByteArray *left_out; /* a bit per START, by ordinal */
    gboolean is_second_reading;
    IdMap children; /* by the parent's number and the window */
    GPtrArray *frames;
};

Stacks *stacks_new(Stacks *earlier)
{
    Stacks *stacks = g_new0(Stacks, 1);
    stacks->frames = g_ptr_array_new();
    stacks->is_second_reading = earlier != NULL;
    stacks->left_out = earlier ? g_byte_array_ref(earlier->left_out) : g_byte_array_new();
    g_clear_pointer(&earlier, stacks_free);
    return stacks;
}

gboolean stacks_need_second_reading(const Stacks *stacks)
{
    return !stacks->is_second_reading && stacks->left_out->len > 0;
}

void stacks_free(Stacks *stacks)
{
    g_byte_array_unref(stacks->left_out);
    g_ptr_array_unref(stacks->frames);
    g_free(stacks);
}

void stacks_charge(Frame *frame, guint64 cpu_ns)
{
    frame->self_ns += cpu_ns;
}

/* Makes the START the thread's innermost frame, if there is room for one more. */
static gboolean enter(Analysis *analysis, Thread *thread, OpenExtra *extra)
{
    Stacks *stacks = analysis->stacks;
    Frame *parent = thread->frame;
    extra->frame = NULL;
    if ((parent && parent->depth == MAX_STACK_DEPTH) || stacks_need_second_reading(stacks))
        return FALSE;

    Window *window = extra->open->track->window;
    guint64 key = (guint64)(parent ? parent->number : 0) << 32 | window->id;
    Frame *frame = idmap_get(&stacks->children, key);
    if (G_UNLIKELY(!frame)) {
        frame = pool_keep(&analysis->pool, sizeof(Frame));
        g_ptr_array_add(stacks->frames, frame);
        *frame = (Frame){parent, window, 0, stacks->frames->len, parent ? parent->depth + 1 : 1};
        idmap_set(&stacks->children, &analysis->pool, key, frame);
    }
    thread->frame = extra->frame = frame;
    return TRUE;
}

void stacks_push(Analysis *analysis, Thread *thread, Open *open)
{
    const GByteArray *left_out = analysis->stacks->left_out;
    if (open->ordinal / 8 < left_out->len &&
        left_out->data[open->ordinal / 8] >> open->ordinal % 8 & 1)
        return;
    open->extra->is_frame = TRUE;
    chain_push(&thread->stack, &open->extra->in_stack);
    enter(analysis, thread, open->extra);
}

static void leave_out(GByteArray *left_out, guint64 ordinal)
{
    guint old_length = left_out->len;
    if (ordinal / 8 >= old_length) {
        g_byte_array_set_size(left_out, (guint)(ordinal / 8 + 1));
        memset(left_out->data + old_length, 0, left_out->len - old_length);
    }
    left_out->data[ordinal / 8] |= (guint8)(1 << ordinal % 8);
}

void stacks_pop(Analysis *analysis, Thread *thread, Open *open, gboolean is_counted)
{
    OpenExtra *extra = open->extra;
    if (!is_counted)
        leave_out(analysis->stacks->left_out, open->ordinal);
    extra->is_frame = FALSE;
    chain_remove(&thread->stack, &extra->in_stack);
    if (!extra->frame)
        return;
    /* Windows that this one crosses go on without it beneath them. */
    thread->frame = extra->frame->parent;
    for (Link *link = extra->in_stack.newer;
         link && enter(analysis, thread, LINKED(link, OpenExtra, in_stack));)
        link = link->newer;
}

void report_visit_stacks(const Report *report, StackVisitor visit, gpointer data)
{
    const GPtrArray *frames = report->analysis->stacks->frames;
    const char *names[MAX_STACK_DEPTH];
    for (guint i = 0; i < frames->len; i++) {
        const Frame *innermost = g_ptr_array_index(frames, i);
        if (!innermost->self_ns || window_is_in_doubt(innermost->window))
            continue;
        for (const Frame *frame = innermost; frame; frame = frame->parent)
            names[frame->depth - 1] = window_name(report->analysis, frame->window);
        visit(data, names, innermost->depth, innermost->self_ns);
    }
}
