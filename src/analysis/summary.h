/* From the state at the end of the log to the Report. */
#pragma once

#include "state.h"

typedef struct {
    guint64 cpu_ns;
    guint64 wall_ns;
    guint64 name_head; /* its first bytes, which settle most ties without a look at it */
    Window *window;
} RankedWindow;

/* Sets the report's own fields, and ranks the windows. */
void summarise(Analysis *analysis);

/* figures.c */
Rows *rows_of_whole_run(Analysis *analysis);

/* warnings.c */
void add_warnings(Analysis *analysis);
