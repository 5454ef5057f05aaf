/* The wiring of the figures for a START: which modules of src/measure hear that it opens, becomes a
 * sample, and goes. */
#pragma once

#include "parts.h"

void samples_open(Engine *engine, ThreadParts *thread, StartParts *start);
/* The one way in which a START becomes a sample. `thread` is NULL unless the END is on the START's
 * own thread, and is no guess; then all is measured, and else only wall time. */
void samples_close(Engine *engine, ThreadParts *thread, StartParts *start, guint64 end_ns,
                   HelperBytes bytes);
/* The START is about to leave its thread, whether it was closed or not. */
void samples_release(Engine *engine, ThreadParts *thread, StartParts *start);

/* GHC logs its thread's allocation counter after each START and each END of a pass, so the sample
 * of such a START is held back for that. `counter` is NULL if anything else comes first. */
void samples_read_alloc_counter(Engine *engine, ThreadParts *thread, const guint64 *counter);

/* Calls the observer's begin(), unless that has been done. */
void samples_begin_observing(Engine *engine);

static inline gboolean samples_allow_brief_start(const Engine *engine, const ThreadParts *thread)
{
    return engine->is_plain && !thread->self.claim_count && !thread->functions.journal;
}

/* Opens, closes and releases a START that was never put among its thread's, if that is allowed. */
void samples_take_brief(Engine *engine, ThreadParts *thread, StartParts *start, guint64 end_ns);
