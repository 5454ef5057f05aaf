/* The wiring of the figures: for each moment in the life of a thread or a START, which modules of
 * src/measure hear of it. describe.c asks them for their results. */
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
void figures_run(Engine *engine, ThreadParts *thread, guint64 now_ns);
void figures_stop(Engine *engine, ThreadParts *thread, guint64 now_ns);
void figures_interrupt(Engine *engine, ThreadParts *thread);
void figures_skip_log_write(Engine *engine, ThreadParts *thread, guint64 written_ns);
/* The thread's counters have taken this EVENT_USAGE. */
void figures_note_usage(Engine *engine, ThreadParts *thread, const Event *usage);
void figures_finish_thread(Engine *engine, ThreadParts *thread);
void figures_note_pause(Engine *engine, guint64 start_ns, guint64 end_ns);

void figures_open(Engine *engine, ThreadParts *thread, StartParts *start);
/* The one way in which a START becomes a sample. `thread` is NULL unless the END is on the START's
 * own thread, and is no guess; then all is measured, and else only wall time. */
void figures_close(Engine *engine, ThreadParts *thread, StartParts *start, guint64 end_ns,
                   HelperBytes bytes);
/* The START is about to leave its thread, whether it was closed or not. */
void figures_release(Engine *engine, ThreadParts *thread, StartParts *start);

/* GHC logs its thread's allocation counter after each START and each END of a pass, so the sample
 * of such a START is held back for that. `counter` is NULL if anything else comes first. */
void figures_read_alloc_counter(Engine *engine, ThreadParts *thread, const guint64 *counter);

/* Calls the observer's begin(), unless that has been done. */
void figures_begin_observing(Engine *engine);
