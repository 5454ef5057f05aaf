/* The wiring of the figures for a START: which modules of src/measure hear that it opens, becomes a
 * sample, and goes. */
#pragma once

#include "parts.h"

/* What is known of a sample beforehand. Where that is a constant, the compiler makes a copy of the
 * code without the checks that it settles. */
typedef enum {
    SAMPLE_ANY,
    SAMPLE_PLAIN, /* of a plain thread; at its END, samples_is_plain() */
    SAMPLE_BRIEF, /* that too, and no other event lies between its markers */
} SampleKind;

/* For a new thread, and for each when the engine is no longer plain. */
void samples_adapt_thread(const Engine *engine, ThreadParts *thread);

/* For the newest START of a plain thread. */
static inline gboolean samples_is_plain(const ThreadParts *thread, const StartParts *start)
{
    return self_is_nested(&thread->self) && !start->children.family;
}

void samples_open(Engine *engine, ThreadParts *thread, StartParts *start, SampleKind kind);
/* The one way in which a START becomes a sample. `thread` is NULL unless the END is on the START's
 * own thread, and is no guess; then all is measured, and else only wall time. */
void samples_close(Engine *engine, ThreadParts *thread, WindowParts *window, StartParts *start,
                   guint64 end_ns, HelperBytes bytes, SampleKind kind);
/* The START is about to leave its thread, whether it was closed or not. Only one that was can be
 * of another kind than SAMPLE_ANY, and a brief one needs no release. */
void samples_release(Engine *engine, ThreadParts *thread, StartParts *start, SampleKind kind);

/* GHC logs its thread's allocation counter after each START and each END of a pass, so the sample
 * of such a START is held back for that. `counter` is NULL if anything else comes first. */
void samples_read_alloc_counter(Engine *engine, ThreadParts *thread, const guint64 *counter);

/* Calls the observer's begin(), unless that has been done. */
void samples_begin_observing(Engine *engine);
