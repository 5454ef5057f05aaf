#include "losses.h"

#include "bounds.h"
#include "counters.h"
#include "evstats/error.h"
#include "pairing.h"
#include "threads.h"
#include "waits.h"

void losses_note_capability(Analysis *analysis, Capability *capability)
{
    analysis->lost_capabilities += !capability->is_lost;
    analysis->is_lossy = analysis->has_missed_events = capability->is_lost = TRUE;
}

void losses_note(Analysis *analysis, const Event *event)
{
    Capability *capability = &analysis->capabilities[event->stream];
    if (event->kind == EVENT_LOST)
        waits_note_pause(analysis, event);
    if (event->stream == PROCESS_STREAM)
        return;
    capability->losses += LOSS_STEP;
    capability->messages = (MessageState){0};
    bounds_taint(analysis, event->stream);
    if (capability->running)
        thread_interrupt(analysis, capability->running);
    pairing_drop_opens(analysis, &analysis->nobody);
    if (event->kind == EVENT_LOST) {
        losses_note_capability(analysis, capability);
    } else {
        analysis->lost_capabilities -= capability->is_lost;
        capability->is_lost = FALSE;
    }
}

static void choose_dialect(Analysis *analysis, gboolean is_untimed)
{
    analysis->is_untimed = is_untimed;
    analysis->report->is_timed = !is_untimed;
    if (!is_untimed)
        return;
    analysis->wants_visits = TRUE;
    counters_take_over(analysis);
    counters_use_patched_names(analysis->report);
    if (analysis->options->needs_time)
        (void)FAIL(&analysis->error, USAGE, "%s needs timestamps, which a patched GHC's log lacks",
                   analysis->options->needs_time);
}

/* Logging was off between two segments, or they are of different runs. */
static void end_segment(Analysis *analysis, gboolean is_end_of_run)
{
    Event loss = {.time_ns = analysis->now_ns, .kind = EVENT_LOST};
    for (; loss.stream < MAX_STREAMS; loss.stream++) {
        Capability *capability = &analysis->capabilities[loss.stream];
        waits_note_pause(analysis, &loss);
        bounds_taint(analysis, loss.stream);
        capability->is_lost = FALSE;
        if (is_end_of_run)
            capability->allocated_bytes = 0;
    }
    analysis->lost_capabilities = 0;
    pairing_drop_orphans(analysis);
    (is_end_of_run ? threads_finish_all : threads_lose_track)(analysis);
}

void losses_begin_segment(Analysis *analysis, const Event *event)
{
    gboolean is_untimed = (event->detail & SEGMENT_UNTIMED) != 0;
    if (analysis->segment_count++ == 0)
        choose_dialect(analysis, is_untimed);
    else if (is_untimed == analysis->is_untimed)
        end_segment(analysis, event->detail & SEGMENT_NEW_RUN);
    else
        (void)FAIL(&analysis->error, INPUT, "it joins the logs of a stock and a patched GHC");
    analysis->report->has_threads |= (event->detail & SEGMENT_SCHEDULED) != 0;
    analysis->is_lossy = analysis->has_missed_events = FALSE;
    analysis->present_capabilities = 0;
}

void losses_expect(Analysis *analysis, const Event *event)
{
    analysis->is_lossy = TRUE;
    analysis->present_capabilities = (guint)event->value;
    analysis->has_missed_events |= event->value == 0;
}
