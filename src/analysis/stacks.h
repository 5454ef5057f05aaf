/*
 * CPU time by stack of open windows, for flame graphs.
 *
 * A START that gives no sample is no frame, but that shows only later. So a first reading notes
 * such STARTs, and if there are any, a second one builds the stacks without them.
 */
#pragma once

#include "state.h"

/* Windows nested deeper count as the one at this depth. */
#define MAX_STACK_DEPTH 512

/* `earlier` is NULL, or the stacks of the first reading, which this takes over. */
Stacks *stacks_new(Stacks *earlier);
gboolean stacks_need_second_reading(const Stacks *stacks);
void stacks_free(Stacks *stacks);

void stacks_push(Analysis *analysis, Thread *thread, Open *open);
void stacks_pop(Analysis *analysis, Thread *thread, Open *open, gboolean is_counted);
void stacks_charge(Frame *frame, guint64 cpu_ns);
