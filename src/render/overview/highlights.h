/* What matters in a report: a few sentences that say it, and the windows that get details. */
#pragma once

#include "tree.h"

#define MAX_FINDINGS 4

/* A sentence that begins with the name of a window. */
typedef struct {
    gsize window;
    Cause cause; /* what it is about */
    double amount_ns;
    char *name, *rest;
} Finding;

typedef struct {
    Finding findings[MAX_FINDINGS]; /* by falling amount */
    guint finding_count;
    guint8 *has_details; /* by window */
    gsize detail_count;
} Highlights;

Highlights *highlights_new(const Tree *tree);
void highlights_free(Highlights *highlights);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Highlights, highlights_free)

void highlights_add(Highlights *highlights, gsize window);
/* Adds the costliest windows that have samples, until so many have details. */
void highlights_fill(Highlights *highlights, const Report *report, gsize count);
/* The indexes, as gsize, of the windows with details: those of the findings, then as in the tree.
 */
GArray *highlights_in_order(const Highlights *highlights, const Tree *tree);
