/* The wiring of measure/whole_run.h, which is of use only until the first START. */
#pragma once

#include "parts.h"

static inline gboolean is_unmarked(const Engine *engine)
{
    return !engine->pairing.start_count;
}

void unmarked_finish_thread(Engine *engine, const ThreadParts *thread);
/* Takes everything so far out. */
void unmarked_restart(Engine *engine);
void unmarked_describe(const Engine *engine, Report *report);
