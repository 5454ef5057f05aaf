/* User messages to STARTs and samples, and what becomes of a thread's STARTs when it ends. */
#pragma once

#include "parts.h"

/* Returns whether the event after it has been taken too. */
gboolean markers_start(Engine *engine, const Event *marker, const Event *batch_end);
void markers_end(Engine *engine, const Event *marker);
/* Takes any other user message. */
void markers_take_other(Engine *engine, const Event *message);

/* The thread's ENDs may have been lost, so its open STARTs are unclosed. */
void markers_drop_starts(Engine *engine, ThreadParts *thread);
/* The thread has come to its end, so its open STARTs have lost their ENDs. */
void markers_note_lost_ends(ThreadParts *thread);
/* Keeps those of its STARTs that another thread could still end. */
void markers_finish_thread(Engine *engine, ThreadParts *thread);
void markers_drop_orphans(Engine *engine, guint kept_count);
