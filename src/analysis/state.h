/*
 * What the analysis knows at one moment of the log. Each group of fields belongs to the file that
 * its comment names; replay.c hands the events out to them.
 *
 * A thread has running clocks, an open START remembers their readings, and a sample is the
 * difference. So no event has to visit the open windows.
 */
#pragma once

#include "base/chain.h"
#include "base/idmap.h"
#include "distribution.h"
#include "evstats/analysis.h"
#include "evstats/reader.h"
#include "rows.h"
#include "thread_table.h"

typedef struct Track Track;
typedef struct Window Window;
typedef struct Counters Counters;
typedef struct Claim Claim;
typedef struct HeldSample HeldSample;
typedef struct Frame Frame;
typedef struct Open Open;
typedef struct Peer Peer;
typedef struct Stacks Stacks;
typedef struct Visit Visit;

/* Time spent on each cause but running. */
typedef struct {
    guint64 ns[CAUSE_RUNNING];
} Waits;

typedef struct {
    Waits waits;
    guint64 references;
} SharedWaits;

/* What an open START needs only in some logs, or with some options. */
typedef struct {
    Open *open;
    /* pairing.c */
    guint64 id;
    Link same_id;
    gboolean has_alloc_counter;
    guint64 alloc_counter;
    /* counters.c */
    guint known_counters;
    guint64 counters[COUNTER_COUNT];
    /* concurrent.c */
    Visit *visit;
    /* stacks.c */
    gboolean is_frame;
    Frame *frame;
    Link in_stack;
} OpenExtra;

/* A START that awaits its END. */
struct Open {
    Link in_thread; /* or, once that has finished, among Analysis.orphans */
    Link in_track;
    Link for_handoff; /* while its track has seen no END */
    Track *track;
    OpenExtra *extra;
    guint64 ordinal; /* of the log's STARTs, from 1 */
    guint64 start_ns;
    guint64 cpu_ns;     /* the thread's clock at the START */
    guint64 crossed_by; /* the ordinal of the oldest START that was closed inside it, or its own */
    guint64 unclaimed_ns; /* self.c */
    SharedWaits *waits;   /* waits.c; NULL for as long as the thread has not waited since */
    /* bounds.c */
    gint64 low_bytes;
    guint64 high_bytes;
    guint32 epoch;
    guint8 marker_flags;
    guint8 is_guessed;
    guint8 is_crossed;
    guint8 holds_namesake; /* a sample of its own name closed directly inside it */
};

/* One thread's dealings with one window. */
struct Track {
    Thread *thread; /* NULL once it has finished */
    Window *window;
    Track *next; /* of the same thread */
    Link *newest_open;
    guint32 open_count;
    guint32 awaited_samples; /* bounds.c */
    guint8 has_started;
    guint8 has_ended;
    guint8 began_with_end; /* and no other END has lacked its START */
    guint8 has_samples;
    Moments unbroken; /* of samples whose wall and cpu are one, until the row is handed over */
    Row row;
};

/* The latest epoch that a range drew on, and on which lanes. */
typedef struct {
    guint64 lanes;
    guint32 epoch;
} Stretch;

/* bounds.c: a window's allocation range, from all its samples at once. */
typedef struct {
    guint32 epoch; /* that the next fields are about */
    guint32 depth;
    guint64 touched_lanes;
    guint64 covered_lanes; /* of threads that were inside the window throughout */
    guint64 covering_runners;
    Stretch touched, covered;
    guint64 high_bytes;
    gint64 low_bytes;
    const Thread *last_covering;
    guint8 has_wrong_low;
    guint8 has_wrong_high;
} JointBounds;

typedef struct Slow Slow;

struct Window {
    /* pairing.c */
    Track *last_track;
    guint32 id;
    guint8 is_selected;
    guint8 has_guesses;
    guint8 has_guesses_across_threads;
    guint8 has_guess_filtered_out;
    guint8 is_reversed;
    guint8 recurses;
    guint8 has_lone_sample; /* one whose START was not long after another of its name, with no END
                               between */
    guint8 has_lost_end;    /* around a sample of its name */
    guint8 has_false_exact; /* the program set the allocation counter inside it */
    /* samples.c */
    guint64 self_ns;
    Distribution unbroken; /* of samples whose wall and cpu are one, and not in `times` */
    guint64 slowest_floor;
    JointBounds bounds;
    Slow *slowest; /* slowest.c */
    guint32 slowest_count;
    guint32 open_visits; /* concurrent.c */
    Distribution times[METRIC_ALLOC];
    Waits waits;
    Distribution *more; /* METRIC_ALLOC to METRIC_ALLOC_ESTIMATE, or NULL */
    Queue handoff_candidates;
    guint64 last_contested_ordinal; /* STARTs up to it were open at a handoff with a choice */
    guint64 unclosed, unopened;
    RowSet rows;
    RowSet *concurrent_rows;
    const Name *logged_name;
    const char *name; /* NULL until window_name(), or the summary */
};

typedef enum {
    THREAD_UNSEEN, /* it has not run yet, or track of it was lost */
    THREAD_RUNNING,
    THREAD_READY,
    THREAD_BLOCKED,
    THREAD_IN_FOREIGN_CALL,
    THREAD_FINISHED,
} ThreadState;

/* What a message leaves for the next one from the same writer. */
typedef struct {
    guint64 last_marker; /* 0 if the last message was none */
    guint64 last_marker_id;
    guint64 exact_alloc; /* withWindow's bytes plus one, COUNTER_WAS_SET, or 0 */
} MessageState;

#define COUNTER_WAS_SET G_MAXUINT64

/* How long all threads have been held up so far. */
typedef struct {
    guint64 sync_ns; /* while a collection waited for them to stop */
    guint64 gc_ns;
} PauseClocks;

struct Thread {
    /* threads.c */
    guint32 tid;
    guint32 home;         /* the place_of() its last RUN or MIGRATE */
    guint8 state;         /* ThreadState */
    guint8 may_take_over; /* created within the log, and seen without a gap */
    guint8 is_slice_partial;
    guint8 blocked_on; /* a Cause */
    guint32 track_count;
    guint64 since_ns; /* in this state */
    guint64 cpu_ns;
    guint64 cpu_read_ns; /* when cpu_ns was last brought up to date */
    /* pairing.c */
    Link *newest_open;
    guint64 last_crossed_ordinal;
    HeldSample *held;
    MessageState messages;
    Track *tracks;
    IdMap tracks_by_window; /* once there are more than a few */
    /* self.c */
    guint64 claimed_ns, swept_ns, next_sweep;
    Claim *claims;
    guint32 claim_count, claim_capacity;
    /* bounds.c */
    guint64 interval; /* the last that it ran in, or G_MAXUINT64 */
    guint64 lanes;    /* that it ran on in this epoch */
    guint32 lane_count;
    guint32 runner_index;
    gint64 low_bytes;
    guint64 high_bytes;
    Stretch touched, owned;
    guint64 unvisited_ordinal;
    /* waits.c */
    PauseClocks paused; /* ready: as at since_ns; in a call: the collections that it asked for */
    guint8 role;
    guint8 early_cause; /* plus one: of a wake-up that came before the thread had stopped */
    guint8 is_back_from_call;
    guint64 call_ns; /* what its last call added to CAUSE_FOREIGN */
    Waits waits;
    Counters *counters; /* counters.c */
    Peer *peer;         /* concurrent.c */
    Link *stack;        /* stacks.c */
    Frame *frame;
    guint64 charged_cpu_ns;
    Row row; /* over the whole run; holds its label */
};

typedef struct {
    Thread *running;
    guint32 losses; /* times that events went missing or came back, in steps of LOSS_STEP */
    guint8 is_lost;
    guint8 ran_out_of_heap; /* waits.c: the last thread here stopped for a collection */
    guint64 interval;       /* bounds.c: a number for it, once a thread has run in it; else 0 */
    guint64 allocated_bytes;
    guint64 gc_start_ns;
    MessageState messages; /* of a writer that is not known */
    Label *last_label;     /* threads.c */
} Capability;

typedef enum {
    PHASE_RUNNING,
    PHASE_SYNCING,
    PHASE_COLLECTING,
} PhaseKind;

typedef struct {
    PhaseKind kind;
    guint64 since_ns;
    PauseClocks before;
} Phase;

#define REMEMBERED_PHASES 64

/* waits.c: the times when all threads were stopped. */
typedef struct {
    Phase phase;
    Phase earlier[REMEMBERED_PHASES];
    guint64 phase_count;
    guint64 pause_start_ns;
    guint64 busy_ns; /* when a thread of the program last stopped, or a pause ended */
    gboolean is_collecting;
    gboolean may_have_managers;
    guint sync_depth;
    Capability *gc_leader; /* NULL between collections */
    PauseClocks before_gc;
    Thread *gc_owner;
    Thread *last_caller; /* the last to enter a foreign call, while it is in it */
} Pauses;

#define LANE_COUNT 64

/* bounds.c: the epoch between two collections. Capabilities share LANE_COUNT lanes. */
typedef struct {
    guint32 number;
    guint unread_capabilities;
    guint64 interval_count;
    guint64 lanes;
    guint64 slack_bytes; /* per lane */
    guint64 bytes[LANE_COUNT];
    guint64 runner_counts[LANE_COUNT];
    Thread **runners;
    guint32 runner_count, runner_capacity;
    Window **windows;
    guint32 window_count, window_capacity;
    GArray *awaited_samples;
    guint64 largest_interval_bytes;
} Epoch;

#define MAX_FILTER_EXAMPLES 8

struct Analysis {
    Pool pool;
    const AnalysisOptions *options;
    RowPolicy row_policy;
    Report *report;
    Reader *reader; /* owns the windows' names */
    GError *error;  /* ends the replay after the present batch */

    gboolean is_untimed;
    gboolean has_counted_cpu;   /* else it is the scheduler's */
    gboolean has_sample_filter; /* by thread or time */
    gboolean is_observed;       /* sample by sample */
    gboolean wants_extras;
    gboolean inspects_samples; /* for any of the last three, or for --by label */
    gboolean wants_visits;
    gboolean has_begun_observing;

    /* replay.c */
    guint64 now_ns;
    /* losses.c */
    guint segment_count;
    gboolean is_lossy;
    guint lost_capabilities;
    gboolean has_missed_events; /* so the oldest open START may not be the oldest */
    guint present_capabilities;

    /* threads.c */
    Thread nobody; /* writes the markers of a log without scheduler events */
    guint64 slice_count;
    guint64 finish_count;
    gboolean has_migrations;
    gboolean has_unordered_threads;
    guint64 unexplained_gaps;
    RowSet thread_rows;
    guint64 total_cpu_ns, covered_cpu_ns;

    /* windows.c */
    Window **windows;
    guint32 window_count, window_capacity;

    /* pairing.c */
    guint64 start_count;
    guint64 open_count;
    IdMap opens_by_id;
    Queue orphans;
    guint orphan_count;
    guint64 unopened_spans;

    /* samples.c */
    guint64 kept_samples, dropped_samples;
    GPtrArray *dropped_threads; /* a few, to say what a filter could have matched */

    guint64 untimed_calls; /* counters.c */
    Pauses pauses;
    Epoch epoch;

    /* concurrent.c */
    Link *visits;
    Link *running_peers;
    guint64 sighting_count;
    guint64 all_slices_cpu_ns;

    Stacks *stacks; /* or NULL */
    /* summary.c */
    GArray *ranking;
    gboolean has_heap_totals;
    gboolean has_collections;

    guint stream_limit; /* no thread has run on this stream or a later one */
    Capability capabilities[MAX_STREAMS];
    ThreadTable threads;
};

#define LOSS_STEP 0x10000

/* A capability together with its losses: a thread that was at home there before one no longer is.
 */
static inline guint32 place_of(const Analysis *analysis, guint stream)
{
    return analysis->capabilities[stream].losses + stream + 1;
}

static inline guint stream_of(guint32 place)
{
    return place % LOSS_STEP - 1;
}

static inline Open *newest_open(const Thread *thread)
{
    return LINKED(thread->newest_open, Open, in_thread);
}
