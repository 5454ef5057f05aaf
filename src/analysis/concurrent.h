/*
 * What other threads use while a window is open.
 *
 * A thread that becomes active leaves its clocks' readings with each visit that has begun since
 * it last was. The cost therefore follows the samples that come of it.
 */
#pragma once

#include "state.h"

/* Called only if Analysis.wants_visits, and before the thread's state changes. */
void concurrent_run(Analysis *analysis, Thread *thread, guint64 now_ns);
void concurrent_stop(Analysis *analysis, Thread *thread, const Event *stop);
void concurrent_end_slice(Analysis *analysis, Thread *thread, Counter counter, guint64 amount);
void concurrent_open(Analysis *analysis, Thread *owner, Open *open);
/* Books the visit's samples, and measures METRIC_ALL_THREADS_CPU where there is such a metric. */
void concurrent_close(Analysis *analysis, const Open *open, guint64 now_ns,
                      Measurement *measurement);
void concurrent_release(Analysis *analysis, Open *open);

void concurrent_note_log_write(Thread *thread, guint64 written_ns);
void concurrent_interrupt(Analysis *analysis, Thread *thread);
void concurrent_finish(Analysis *analysis, Thread *thread);
