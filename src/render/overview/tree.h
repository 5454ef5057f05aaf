/*
 * The report's windows, as they nest.
 *
 * Each window has one line with its whole figures. That stands under a parent only if nearly all of
 * its samples opened there. Under every other parent it has a line with just that parent's part.
 */
#pragma once

#include "evstats/report.h"

typedef enum {
    SCOPE_PLAIN,     /* all of its samples are where the line stands */
    SCOPE_RECURSIVE, /* the same, and some are inside others */
    SCOPE_ALL,       /* the figures include samples that opened elsewhere */
    SCOPE_PART,
} Scope;

typedef struct {
    gsize window; /* its index in the report */
    guint depth;
    gboolean is_last; /* of its parent's lines */
    Scope scope;
    const WindowParent *part; /* for SCOPE_PART */
} TreeLine;

typedef struct {
    const Report *report;
    GArray *lines; /* of TreeLine: a parent, then its children by falling CPU time */
    /* By window and cause: its wall time, less about what the windows inside it explain. This is a
     * guess that serves to rank windows, and is never shown. */
    double (*own_ns)[CAUSE_COUNT];
} Tree;

Tree *tree_new(const Report *report);
void tree_free(Tree *tree);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Tree, tree_free)

static inline const TreeLine *tree_line(const Tree *tree, guint index)
{
    return &g_array_index(tree->lines, TreeLine, index);
}
