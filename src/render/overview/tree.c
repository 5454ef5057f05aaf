#include "tree.h"

#define NEARLY_ALL 0.95
#define MAX_PARTS_PER_PARENT 8
#define NOWHERE G_MAXSIZE

typedef struct {
    guint64 cpu_ns;
    gboolean has_leaks;
    double wall_ns;
    guint64 inner_cpu_ns; /* of its samples, in other windows */
    gsize parent;         /* of its whole line */
    Scope scope;
    gsize visit;
    guint first_branch, end_branch;
} Node;

/* A line that is to stand under a parent. The roots' parent is one node past the windows. */
typedef struct {
    gsize parent, window;
    guint64 cpu_ns;
    const WindowParent *part;
} Branch;

typedef struct {
    Tree *tree;
    gsize root;
    Node *nodes;
    GHashTable *by_name; /* of Node */
    GArray *branches;
} Builder;

static void add_nodes(Builder *builder)
{
    for (gsize i = 0; i < builder->root; i++) {
        WindowReport window;
        report_get_window(builder->tree->report, i, &window);
        guint64 cpu_ns = window.has_self ? window.figures[METRIC_CPU].total : 0;
        builder->nodes[i] = (Node){.cpu_ns = cpu_ns,
                                   .has_leaks = window.unclosed > 0,
                                   .wall_ns = (double)window.figures[METRIC_WALL].total,
                                   .inner_cpu_ns = cpu_ns - MIN(window.self_ns, cpu_ns),
                                   .parent = builder->root};
        g_hash_table_insert(builder->by_name, (gpointer)window.name, &builder->nodes[i]);
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            builder->tree->own_ns[i][cause] = (double)window.breakdown.ns[cause];
    }
}

/* A START that never ends is the parent of all that its thread does later. Where the window's
 * samples are far too small to hold the child, that is what has happened, and it is no nesting. */
static gsize find_parent(const Builder *builder, const WindowParent *parent, double wall_avg_ns)
{
    const Node *node = g_hash_table_lookup(builder->by_name, parent->name);
    if (!node)
        return NOWHERE;
    gboolean is_too_small = parent->has_cpu
                                ? parent->cpu_ns / 2 > node->inner_cpu_ns
                                : wall_avg_ns * (double)parent->count / 2 >= node->wall_ns;
    return node->has_leaks && is_too_small ? NOWHERE : (gsize)(node - builder->nodes);
}

static void add_branches(Builder *builder, gsize index, const WindowReport *window)
{
    Node *node = &builder->nodes[index];
    guint64 outer_count = window->count; /* of the samples that are not in one of its own */
    guint64 outer_cpu_ns = node->cpu_ns;
    Branch most = {0};
    for (guint i = 0; i < window->parent_count; i++) {
        const WindowParent *part = &window->parents[i];
        Branch branch = {find_parent(builder, part, window->figures[METRIC_WALL].avg), index,
                         part->cpu_ns, part};
        if (branch.parent == NOWHERE || !part->count || !window->count)
            continue;
        for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
            builder->tree->own_ns[branch.parent][cause] -=
                (double)window->breakdown.ns[cause] * (double)part->count / (double)window->count;
        if (branch.parent == index) {
            node->scope = SCOPE_RECURSIVE;
            outer_count -= MIN(part->count, outer_count);
            outer_cpu_ns -= MIN(part->cpu_ns, outer_cpu_ns);
            continue;
        }
        g_array_append_val(builder->branches, branch);
        most = !most.part || part->count > most.part->count ? branch : most;
    }
    if (!most.part)
        return;
    if (most.part->count < outer_count)
        node->scope = SCOPE_ALL;
    if ((double)most.part->count >= NEARLY_ALL * (double)outer_count &&
        (!most.part->has_cpu || (double)most.cpu_ns >= NEARLY_ALL * (double)outer_cpu_ns))
        node->parent = most.parent;
}

/* The costliest window of each circle becomes a root. */
static void break_circles(Builder *builder)
{
    Node *nodes = builder->nodes;
    for (gsize first = 0; first < builder->root; first++) {
        gsize at = first;
        for (; at != builder->root && !nodes[at].visit; at = nodes[at].parent)
            nodes[at].visit = first + 1;
        if (at == builder->root || nodes[at].visit != first + 1)
            continue;
        gsize costliest = at;
        for (gsize other = nodes[at].parent; other != at; other = nodes[other].parent)
            costliest = MIN(costliest, other);
        nodes[costliest].parent = builder->root;
        nodes[costliest].scope = SCOPE_ALL;
    }
}

static int by_parent_and_falling_cost(gconstpointer a, gconstpointer b)
{
    const Branch *first = a;
    const Branch *second = b;
    if (first->parent != second->parent)
        return first->parent < second->parent ? -1 : 1;
    if (first->cpu_ns != second->cpu_ns)
        return first->cpu_ns < second->cpu_ns ? 1 : -1;
    return (first->window > second->window) - (first->window < second->window);
}

static void order_branches(Builder *builder)
{
    GArray *branches = builder->branches;
    for (gsize i = 0; i < builder->root; i++)
        if (builder->nodes[i].parent == builder->root)
            g_array_append_vals(branches, &(Branch){.parent = builder->root, .window = i}, 1);
    g_array_sort(branches, by_parent_and_falling_cost);

    guint kept_count = 0;
    guint part_count = 0;
    for (guint i = 0; i < branches->len; i++) {
        Branch branch = g_array_index(branches, Branch, i);
        Node *parent = &builder->nodes[branch.parent];
        if (!parent->end_branch) {
            parent->first_branch = kept_count;
            part_count = 0;
        }
        if (builder->nodes[branch.window].parent == branch.parent)
            branch.part = NULL;
        else if (part_count++ >= MAX_PARTS_PER_PARENT)
            continue;
        g_array_index(branches, Branch, kept_count) = branch;
        parent->end_branch = ++kept_count;
    }
}

/* Without recursion, as windows may nest to any depth. */
static void add_lines(Builder *builder)
{
    guint depth = 0;
    for (gsize at = builder->root;;) {
        Node *node = &builder->nodes[at];
        if (node->first_branch == node->end_branch) {
            if (at == builder->root)
                return;
            at = node->parent;
            depth--;
            continue;
        }
        const Branch *branch = &g_array_index(builder->branches, Branch, node->first_branch++);
        TreeLine line = {branch->window, depth, node->first_branch == node->end_branch,
                         branch->part ? SCOPE_PART : builder->nodes[branch->window].scope,
                         branch->part};
        g_array_append_val(builder->tree->lines, line);
        if (!branch->part) {
            at = branch->window;
            depth++;
        }
    }
}

Tree *tree_new(const Report *report)
{
    gsize count = report->window_count;
    Tree *tree = g_new(Tree, 1);
    *tree = (Tree){report, g_array_new(FALSE, FALSE, sizeof(TreeLine)),
                   g_malloc_n(count, sizeof *tree->own_ns)};
    g_autofree Node *nodes = g_new0(Node, count + 1);
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GArray) branches = g_array_new(FALSE, FALSE, sizeof(Branch));
    Builder builder = {tree, count, nodes, by_name, branches};
    add_nodes(&builder);
    for (gsize i = 0; i < count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        add_branches(&builder, i, &window);
    }
    break_circles(&builder);
    order_branches(&builder);
    add_lines(&builder);
    return tree;
}

void tree_free(Tree *tree)
{
    g_array_unref(tree->lines);
    g_free(tree->own_ns);
    g_free(tree);
}
