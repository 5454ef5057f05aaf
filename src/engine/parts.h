/*
 * The engine's state: each module's own, and its parts of a thread, a window and a START, by value.
 *
 * The engine makes and frees these wholes, and hands each module its own part. It writes only the
 * fields that are of no module's type.
 */
#pragma once

#include "evstats/engine.h"
#include "measure/children.h"
#include "measure/concurrent.h"
#include "measure/functions/functions.h"
#include "measure/helper_bytes.h"
#include "measure/parents.h"
#include "measure/ranges.h"
#include "measure/rts_cpu.h"
#include "measure/self.h"
#include "measure/slices.h"
#include "measure/slowest.h"
#include "measure/stacks.h"
#include "measure/timeline.h"
#include "measure/whole_run.h"
#include "runtime/clock.h"
#include "runtime/counters.h"
#include "windows/crossings.h"
#include "windows/doubts.h"
#include "windows/selection.h"
#include "windows/thread_windows.h"

/* What the frequent events need lies close together, since a log with many threads finds none of
 * them in the processor's first cache. */
typedef struct {
    Thread thread;
    Clock clock;
    ThreadStarts starts;
    Messages messages;
    gboolean is_plain; /* samples.c: the engine is, and no START of this thread has extras */
    struct ThreadExtras *extras;
    ThreadFunctions functions;
    ThreadParents parents;
    ThreadWindows windows;
    ThreadSelf self;
    ThreadChildren children;
    ThreadWaits waits;
    ForeignCall call;
    Counters *counters;      /* from its first EVENT_USAGE on */
    struct HeldSample *held; /* samples.c */
    ThreadRange range;
    ThreadSlices slices;
} ThreadParts;

/* What a thread needs only in some logs, or with some options. */
typedef struct ThreadExtras {
    ThreadCrossings crossings;
    ThreadConcurrent concurrent;
    ThreadRtsCpu rts_cpu;
    ThreadStacks stacks;
} ThreadExtras;

/* What a plain sample needs comes first, up to the middle of `totals`: see prefetch.c. */
typedef struct {
    Window window;
    RecentThreadWindow recent;
    WindowDoubts doubts;
    WindowHelperBytes helper_bytes;
    WindowSelf self;
    WindowParents parents;
    WindowSlowest slowest;
    WindowRange range;
    WindowTotals totals;
    WindowStarts starts;
    WindowConcurrent concurrent;
    WindowFunctions functions;
    Series timeline;
} WindowParts;

/* What one thread has of one window. It outlives the thread while it has open STARTs. */
typedef struct {
    ThreadWindow entry;
    WindowParts *window;
    const ThreadTag *tag;
    OwnStarts starts;
    OwnDoubts doubts;
    OwnTotals totals;
    ThreadTag last_tag; /* once the thread has finished */
} OwnParts;

/* What a START needs only in some logs, or with some options. */
typedef struct {
    gboolean has_alloc_counter; /* GHC's own reading */
    guint64 alloc_counter;
    StartCrossings crossings;
    StartConcurrent concurrent;
    StartRtsCpu rts_cpu;
    CounterReading counters;
} StartExtras;

typedef struct {
    OpenStart start;
    StartDoubts doubts;
    guint64 cpu_ns;    /* samples.c: the thread's, at the START */
    WaitReading waits; /* likewise */
    StartSelf self;
    StartRange range;
    StartParent parent;
    StartChildren children;
    StartExtras *extras;
    StartStacks stacks; /* set only if the engine has stacks */
} StartParts;

typedef struct {
    guint64 gc_count, gc_total_ns, gc_sync_ns, allocated_bytes, cpu_ns;
} RunTotals;

struct Engine {
    AnalysisOptions options;
    Pool pool;
    LogInfo log;
    GError *error; /* ends the replay */
    guint64 now_ns;
    gboolean has_extras; /* every thread and START has; with stacks, every thread anyway */
    gboolean is_plain;   /* no option or trait asks for more than the usual figures */
    gboolean has_begun_observing;
    guint64 untimed_calls;
    gboolean is_finished;
    guint64 cut_off_count; /* of STARTs that were open when reading was stopped */

    RunTotals reported; /* intervals.c, like the next two */
    gboolean has_ended_interval, is_joined_late;

    LogTraits traits;
    Waits waits;
    Windows windows;
    Pairing pairing;
    Selection selection;
    ThreadParts nobody; /* writes the markers of a log without scheduler events */

    LabelRules label_rules;
    RowPolicy row_policy;
    Slices slices;
    Self self;
    Children children;
    Parents parents;
    Concurrent concurrent;
    RtsCpu rts_cpu;
    Functions functions;
    Stacks *stacks; /* or NULL */
    Timelines timelines;
    WholeRun whole_run;

    /* These have a place for each stream, most of which is never touched. */
    Threads threads;
    Losses losses;
    Pauses pauses;
    Ranges ranges;
    Messages unowned_messages[MAX_STREAMS]; /* whose writer is not known */
};

/* From a module's part to the whole; NULL stays NULL. */

static inline ThreadParts *thread_parts(Thread *thread)
{
    return (ThreadParts *)thread;
}

static inline StartParts *start_parts(OpenStart *start)
{
    return (StartParts *)start;
}

static inline OwnParts *own_parts(const OpenStart *start)
{
    return (OwnParts *)((char *)start->own - offsetof(OwnParts, starts));
}

/* NULL once the START's thread has finished. */
static inline ThreadParts *starter_of(const OpenStart *start)
{
    ThreadStarts *starts = start->own->thread;
    return starts ? (ThreadParts *)((char *)starts - offsetof(ThreadParts, starts)) : NULL;
}

static inline WindowParts *window_at(const Engine *engine, guint32 id)
{
    return (WindowParts *)engine->windows.all[id];
}

/* The windows that a report is about: all, or for an interval those that have news. */
static inline guint32 reported_count(const Engine *engine)
{
    return engine->options.is_by_interval ? engine->windows.news_count : engine->windows.count;
}

static inline const WindowParts *reported_window(const Engine *engine, guint32 index)
{
    return engine->options.is_by_interval ? (WindowParts *)engine->windows.with_news[index]
                                          : window_at(engine, index);
}

/* What is missing from here on is missing only because reading was stopped. */
static inline gboolean is_cut_off(const Engine *engine)
{
    return engine->log.stopped && engine->losses.is_lossy;
}

/* Reading was stopped when some capabilities had told of more work than others. */
static inline gboolean has_ragged_end(const Engine *engine)
{
    return is_cut_off(engine) && engine->pauses.busy_ns > engine->losses.lossy_since_ns;
}

static inline ThreadParts *running_on(const Engine *engine, guint stream)
{
    return thread_parts(engine->threads.running[stream]);
}

/* As of the last reading of the thread's clock. */
static inline guint64 thread_cpu_ns(const Engine *engine, const ThreadParts *thread)
{
    if (G_LIKELY(!engine->traits.has_true_cpu))
        return thread->clock.scheduled_ns;
    return thread->counters ? thread->counters->used[COUNTER_CPU] : 0;
}

/* What a thread has used up to its last STOP or record. */
static inline Use use_of(const Engine *engine, const ThreadParts *thread)
{
    const Counters *counters = thread->counters;
    guint64 has_gap = !thread->thread.is_seen_whole;
    if (G_LIKELY(!counters))
        return (Use){thread_cpu_ns(engine, thread), 0, has_gap, !engine->traits.has_true_cpu};
    return (Use){counters->used[COUNTER_CPU], counters->used[COUNTER_ALLOC],
                 has_gap + counters->unknown_parts[COUNTER_CPU],
                 counters->unknown_parts[COUNTER_ALLOC]};
}
