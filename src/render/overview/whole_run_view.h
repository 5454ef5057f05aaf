/* What is shown of a log without markers, for the terminal and the page. */
#pragma once

#include "render/table.h"

/* A row for each of CPU time, bytes and GC pauses that the log can tell. */
Table *totals_table(const Report *report);
Table *labels_table(const Report *report);
/* What to know when reading those; or NULL. */
const char *whole_run_remark(const Report *report);
