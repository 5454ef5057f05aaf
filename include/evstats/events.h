/*
 * What a log says, as the reader gives it out. Stock logs, the patched GHC's dialect and the
 * probe's records all come as the same events. A loss is an event too.
 */
#pragma once

#include "evstats/log_info.h"

/* Streams are numbered: capabilities, then the process-wide buffer, then stretches of events
 * that lie outside any block, whose capability is unknown. */
#define MAX_CAPABILITIES 4096
#define PROCESS_STREAM MAX_CAPABILITIES
#define MAX_STREAMS (PROCESS_STREAM + 65)

typedef enum {
    EVENT_RUN,        /* tid; detail: 0 or RUN_WAS_UNDERWAY */
    EVENT_STOP,       /* tid; detail: StopReason */
    EVENT_WAKEUP,     /* tid */
    EVENT_CREATE,     /* tid */
    EVENT_MIGRATE,    /* tid; value: the stream it moves to */
    EVENT_SAME_LABEL, /* tid gets the text of this stream's last EVENT_LABEL */
    EVENT_GC_REQUEST,
    EVENT_GC_START,  /* value: its timestamp as logged, which may be before time_ns */
    EVENT_GC_END,    /* value: likewise */
    EVENT_GC_LEADER, /* this capability leads the collection under way */
    EVENT_SYNC_BEGIN,
    EVENT_SYNC_END,       /* the nonmoving collector stops the world between these two */
    EVENT_HEAP_ALLOCATED, /* value: bytes that this capability has allocated so far */
    EVENT_LOG_WRITE,      /* the runtime wrote this capability's buffer from value to time_ns */
    EVENT_USAGE,          /* detail: Counter | USAGE_ flags; value: use since the last one */
    EVENT_ON_THREAD,      /* tid wrote the next message, though it was not seen to run */
    EVENT_WINDOW_ALLOC,   /* value: exact bytes of the sample that the thread closes next */
    EVENT_CALL_WAIT,      /* value: ns that the foreign call just ended waited for a capability */
    EVENT_ALLOC_COUNTER, /* value: the thread's falling allocation counter, as GHC itself logs it */
    EVENT_CODE_SAMPLE,   /* tid: a binary's key, or 0; value: an address in it; detail: ticks */
    EVENT_LOST,          /* this stream's events are missing from here on */
    EVENT_RESUMED,       /* and are there again from here */
    /* From here to the segment's end, events may be missing. It comes once, before any EVENT_LOST
     * that a cut or a missing block causes. value: capabilities 0 to value - 1 are known, and tell
     * of their own losses; any other may exist and never be heard from. */
    EVENT_LOSSY,
    EVENT_SEGMENT,       /* a header; detail: SEGMENT_ flags */
    EVENT_MESSAGE,       /* a user message that is no marker; detail: Channel */
    EVENT_START,         /* name; detail: Channel | MARKER_ flags; id */
    EVENT_END,           /* likewise */
    EVENT_LABEL,         /* tid, text; the kinds with text come last */
    EVENT_BINARY,        /* tid: its key; text: the other fields of its evs1b record */
    EVENT_COST_CENTRE,   /* tid: its id; text: label, module and location, with NULs between */
    EVENT_STACK_SAMPLE,  /* text: ids as logged, innermost first; tid: the first; detail: 1 */
    EVENT_COUNTER_NAMES, /* text: the names of COUNTER_NAMED and up, between spaces */
} EventKind;

typedef enum {
    STOP_PREEMPTED,
    STOP_HEAP_FULL, /* after the rest, the thread is not ready to run */
    STOP_FINISHED,
    STOP_FOREIGN,
    STOP_MVAR,
    STOP_BLACKHOLE,
    STOP_IO,
    STOP_SLEEP,
    STOP_STM,
    STOP_OTHER,
} StopReason;

#define MAX_NAMED_COUNTERS 8

typedef enum {
    COUNTER_CPU,
    COUNTER_ALLOC,
    COUNTER_NAMED,
    /* The patched dialect's counters of the whole process take the named ones' places. */
    COUNTER_PROCESS_CPU = COUNTER_NAMED,
    COUNTER_PROCESS_USER,
    COUNTER_PROCESS_SYSTEM,
    COUNTER_GC_CPU,
    COUNTER_COUNT = COUNTER_NAMED + MAX_NAMED_COUNTERS,
} Counter;

enum {
    USAGE_COUNTER_MASK = 0x0f,
    USAGE_ENDS_SLICE = 0x10, /* else a message follows */
    USAGE_UNKNOWN = 0x20,    /* something was used, but the log cannot say how much */
    USAGE_TOTAL = 0x40,      /* value is the process's running total, and no difference */
    USAGE_OF_TID = 0x80,     /* used by tid, not by the running thread */
};

enum {
    RUN_WAS_UNDERWAY = 1 /* the slice began unseen, at some time before the message that follows */
};

enum {
    SEGMENT_UNTIMED = 1,   /* the patched dialect: times only order the events */
    SEGMENT_NEW_RUN = 2,   /* the first, or the clock went back: another process wrote it */
    SEGMENT_SCHEDULED = 4, /* it is known to have RUN or STOP events, which may come late */
};

/* How a message was written: by traceEvent, traceMarker or traceBinaryEvent. */
typedef enum {
    CHANNEL_EVENT,
    CHANNEL_MARKER,
    CHANNEL_BINARY
} Channel;

enum {
    MARKER_CHANNEL_MASK = 3,
    MARKER_HAS_ID = 4,
    MARKER_IS_SPAN = 8, /* the id alone pairs it, and an END has NO_NAME */
};

#define MAX_WINDOW_NAMES 2000000
#define NO_NAME G_MAXUINT32

/* A window's name as the log has it, in no known encoding. */
typedef struct {
    guint32 length;
    char bytes[]; /* and a NUL */
} Name;

typedef struct {
    guint64 time_ns;
    union {
        guint64 value;
        guint64 id; /* of a marker; 0 without MARKER_HAS_ID */
        struct {
            guint32 offset; /* into EventBatch.text */
            guint16 length;
            guint16 capability; /* of an EVENT_STACK_SAMPLE */
        } text;
    };
    union {
        guint32 tid;
        guint32 name; /* of a marker; names are numbered from 0 */
    };
    guint16 stream;
    guint8 kind; /* EventKind */
    guint8 detail;
} Event;

/* A batch does not end amid events of equal time, unless there are over MAX_TIE of them. */
#define BATCH_EVENTS 8192
#define MAX_TIE 256

/* Events in time order; equal times go by stream, and each stream keeps its own order. It may be
 * empty, when only complete_ns or the progress has moved. */
typedef struct {
    Event *events; /* the consumer may rearrange them */
    gsize count;
    const char *text;

    /* No event before this time is still to come. It starts anew with SEGMENT_NEW_RUN, which is
     * always a batch's first event. */
    guint64 complete_ns;

    /* Names first_new_name to name_count - 1 are new, and no marker so far has a higher number.
     * A name may come a little before its first marker. Each lasts as long as the reader. */
    const Name *const *new_names;
    guint32 first_new_name;
    guint32 name_count;

    const LogInfo *info; /* as of the batch's end; its counts may be a little ahead */
    guint64 done_bytes;  /* for showing progress */
    guint64 total_bytes; /* 0 while it is unknown */
} EventBatch;
