/*
 * What can be said of a log without markers: how long its pauses were, and what the threads of
 * each label used and waited for. The engine stops telling it of things at the first START.
 *
 * Memory is bounded. Labels that differ only in words with digits, as one for each connection does,
 * are a family, and a large family has one row. Families past a limit share one row too.
 */
#pragma once

#include "runtime/waits.h"
#include "stats/distribution.h"
#include "timeline.h"

/* All zeros is empty. */
typedef struct {
    Pool pool; /* for the pauses alone */
    Moments pause_sums;
    Distribution pause_lengths;
    Series pause_timeline;
    GHashTable *families;  /* of finished threads, or NULL */
    GHashTable *baselines; /* by thread id: what a thread had used at the last restart; or NULL */
} WholeRun;

/* A thread's clocks, from its beginning. */
typedef struct {
    const ThreadTag *tag;
    gboolean is_of_runtime;
    guint64 cpu_ns, scheduled_ns;
    WaitClocks waits;
} ThreadUse;

void whole_run_add_pause(WholeRun *run, guint64 start_ns, guint64 end_ns);
void whole_run_finish_thread(WholeRun *run, const ThreadUse *thread);

/* Takes everything so far out. `live` holds a ThreadUse for each live thread, here and below. */
void whole_run_restart(WholeRun *run, const GArray *live);
void whole_run_clear(WholeRun *run);

/* Labels past max_rows, unless that is 0, fold into one row. */
void whole_run_describe(const WholeRun *run, const GArray *live, guint max_rows, Report *report);
