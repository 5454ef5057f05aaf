/* The wiring of the figures: for each moment in the life of the run and of a thread, which
 * modules of src/measure hear of it. samples.c does the same for a START, and describe.c asks the
 * modules for their results. */
#pragma once

#include "parts.h"

void figures_init(Engine *engine);
void figures_clear(Engine *engine);
/* The log's traits have changed, before the first START. */
void figures_adapt(Engine *engine);
/* An interval is over: first the run's samples go, and then those of each window that has any. */
void figures_restart(Engine *engine);
void figures_restart_window(Engine *engine, WindowParts *window);

void figures_add_thread(Engine *engine, ThreadParts *thread);
void figures_fork(Engine *engine, ThreadParts *child, const ThreadParts *parent);
void figures_run(Engine *engine, ThreadParts *thread, const Event *run);
void figures_stop(Engine *engine, ThreadParts *thread, guint64 now_ns);
void figures_interrupt(Engine *engine, ThreadParts *thread);
void figures_skip_log_write(Engine *engine, ThreadParts *thread, guint64 written_ns);
/* The thread's counters have taken this EVENT_USAGE. */
void figures_note_usage(Engine *engine, ThreadParts *thread, const Event *usage);
void figures_finish_thread(Engine *engine, ThreadParts *thread);
void figures_note_pause(Engine *engine, guint64 start_ns, guint64 end_ns);
