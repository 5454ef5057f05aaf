#include "profiling.h"

/* The runtime's timer reads a capability's stack without stopping it, and takes the time a moment
 * later. So a sample from the very start of a slice may be of the thread that ran before. */
#define STACK_SAMPLE_LAG_NS 2000

static ThreadParts *sampled_thread(const Engine *engine, const Event *sample)
{
    if (sample->kind == EVENT_CODE_SAMPLE)
        return running_on(engine, sample->stream);
    ThreadParts *thread = running_on(engine, sample->text.capability);
    return thread && clock_slice_ns(&thread->clock, sample->time_ns) >= STACK_SAMPLE_LAG_NS ? thread
                                                                                            : NULL;
}

G_GNUC_NO_INLINE __attribute__((flatten)) void profiling_take(Engine *engine, const Event *sample,
                                                              const char *batch_text)
{
    ThreadParts *thread = sampled_thread(engine, sample);
    guint32 site =
        functions_take(&engine->functions, thread ? &thread->functions : NULL,
                       thread ? newest_start(&thread->starts) : NULL, sample, batch_text);
    if (thread && site && engine->functions.wants_stacks)
        stacks_add_ticks(engine->stacks, &thread->extras->stacks, site, sample->detail);
}
