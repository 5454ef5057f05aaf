/* Exact figures from EVENT_USAGE, whether the probe or a patched runtime wrote it. */
#pragma once

#include "state.h"

/* In patched logs: the CPU time of all threads while a window was open. */
#define METRIC_ALL_THREADS_CPU (METRIC_CPU + COUNTER_GC_CPU + 1)

/* Makes counters the source of CPU time, in place of the scheduler. */
void counters_take_over(Analysis *analysis);
void counters_use_patched_names(Report *report);
void counters_set_names(Analysis *analysis, const char *names, gsize length);
void counters_add(Analysis *analysis, const Event *usage);

void counters_note_log_write(Thread *thread);

/* At a START and at its END on the same thread. */
void counters_open(Thread *thread, OpenExtra *extra);
void counters_measure(Thread *thread, const Open *open, Measurement *measurement);

/* The present slice will have no end. */
void counters_interrupt(Thread *thread);
void counters_finish(Analysis *analysis, Thread *thread);
