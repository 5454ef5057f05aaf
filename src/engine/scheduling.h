/* The scheduler's events, and the probe's records of what threads used, to the modules they
 * concern.
 */
#pragma once

#include "parts.h"

static inline ThreadParts *scheduling_find(const Engine *engine, guint32 tid)
{
    return thread_parts(threads_find(&engine->threads, tid));
}

/* For a RUN or MIGRATE of a thread that was not expected there: makes it at home. NULL if it has
 * finished, or if there are too many. */
ThreadParts *scheduling_arrive(Engine *engine, const Event *event);

/* The thread of these two is expected on the event's stream. */
void scheduling_run(Engine *engine, ThreadParts *thread, const Event *run);
void scheduling_migrate(Engine *engine, ThreadParts *thread, const Event *migrate);

void scheduling_create(Engine *engine, const Event *create);
void scheduling_label(Engine *engine, const Event *label, const char *batch_text);
void scheduling_stop(Engine *engine, const Event *stop);
void scheduling_wake(Engine *engine, const Event *wakeup);
void scheduling_use(Engine *engine, const Event *usage);
void scheduling_write_log(Engine *engine, const Event *log_write);
/* Takes EVENT_ON_THREAD. */
void scheduling_name_writer(Engine *engine, const Event *event);

/* Takes the thread off its capability without a STOP. */
void scheduling_interrupt(Engine *engine, ThreadParts *thread);
/* Every thread has a gap: logging was off. */
void scheduling_lose_track(Engine *engine);
/* Ends every thread, and drops every open START. */
void scheduling_end_run(Engine *engine);
