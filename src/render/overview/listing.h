/* The two tables that list windows, for the terminal and the page. */
#pragma once

#include "highlights.h"
#include "render/table.h"

/* So many windows get a line in the overview. */
#define MAX_LISTED_WINDOWS 1000

/* A row for each line of the tree. A name links to "window-" and the window's index.
 * is_wide: there is room for all columns. */
Table *overview_table(const Tree *tree, gboolean is_wide);
/* What the overview's marks mean, and what it leaves out; NULL if there is nothing to say. */
char *describe_overview(const Tree *tree);

/* CPU time, allocation and threads of the windows that have samples but no details. */
Table *other_windows_table(const Tree *tree, const Highlights *highlights);
