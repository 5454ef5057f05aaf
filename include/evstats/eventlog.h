/*
 * Eventlog bytes to events in time order. This module knows nothing of windows.
 *
 * A Reader merges the capabilities by time, keeping each one's own order, in memory that does
 * not follow the log's length. Stock logs, the patched GHC's dialect and the probe's records all
 * come out as the same events. Damage is data: the reader resumes at the next block, tells of the
 * loss with EVENT_LOST, and sums it up in LogInfo.
 */
#pragma once

#include <glib.h>

/* Streams are numbered: capabilities, then the process-wide buffer, then stretches of events
 * that lie outside any block, whose capability is unknown. */
#define MAX_CAPABILITIES 4096
#define PROCESS_STREAM MAX_CAPABILITIES
#define MAX_STREAMS (PROCESS_STREAM + 65)

typedef enum {
    EVENT_RUN,        /* tid; detail: 0 or RUN_WAS_UNDERWAY */
    EVENT_STOP,       /* tid, detail: StopReason */
    EVENT_WAKEUP,     /* tid */
    EVENT_CREATE,     /* tid */
    EVENT_MIGRATE,    /* tid, value: the stream it moves to */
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
    EVENT_LOST,          /* this stream's events are missing from here on */
    EVENT_RESUMED,       /* and are there again from here */
    EVENT_SEGMENT,       /* a header; detail: SEGMENT_ flags; value: capabilities with events */
    EVENT_MESSAGE,       /* a user message that the MessageReader left as it was */
    EVENT_CALLER_0,      /* two kinds for the MessageReader to give meaning to */
    EVENT_CALLER_1,
    EVENT_LABEL,         /* tid, text; the kinds with text come last */
    EVENT_COUNTER_NAMES, /* text: the names of COUNTER_NAMED and up, between spaces */
} EventKind;

typedef enum {
    STOP_HEAP_FULL,
    STOP_PREEMPTED,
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
    SEGMENT_UNTIMED = 1,   /* the patched dialect: times only order the events */
    SEGMENT_LOSSY = 2,     /* known to be cut, or to have holes */
    SEGMENT_NEW_RUN = 4,   /* the clock went back: another process wrote it */
    SEGMENT_SCHEDULED = 8, /* it is known to have RUN or STOP events, which may come late */
};

enum {
    RUN_WAS_UNDERWAY = 1 /* the slice began unseen, at some time before this message */
};

typedef struct {
    guint64 time_ns;
    union {
        guint64 value;
        struct {
            guint32 offset; /* into EventBatch.text */
            guint32 length;
        } text;
    };
    union {
        struct {
            guint32 tid;
            guint16 stream;
            guint8 kind; /* EventKind */
            guint8 detail;
        };
        guint64 head; /* all four, to be set or compared at once */
    };
} Event;

static inline guint64 event_head(guint32 tid, guint16 stream, guint8 kind, guint8 detail)
{
    if (G_BYTE_ORDER == G_BIG_ENDIAN)
        return (guint64)tid << 32 | (guint64)stream << 16 | (guint64)kind << 8 | detail;
    return tid | (guint64)stream << 32 | (guint64)kind << 48 | (guint64)detail << 56;
}

typedef enum {
    CHANNEL_EVENT,
    CHANNEL_MARKER,
    CHANNEL_BINARY
} Channel;

/* So many bytes past the end of a Message's text may be read. */
#define MESSAGE_PADDING 32

typedef struct {
    Event *event; /* an EVENT_MESSAGE whose detail is its Channel */
    const guint8 *text;
    gsize length;
} Message;

/* Sees user messages before they are merged, while their text is at hand, and may set their
 * events' kind, detail, tid and value. At most MAX_MESSAGES come at once. */
#define MAX_MESSAGES 512
typedef gboolean (*MessageReader)(gpointer data, const Message *messages, gsize count,
                                  GError **error);

/* A batch does not end amid events of equal time, unless there are over MAX_TIE of them. */
#define BATCH_EVENTS 8192
#define MAX_TIE 256

typedef struct {
    Event events[BATCH_EVENTS + MAX_TIE];
    gsize count;
    GString *text;
    guint64 bytes_read; /* of the log so far, for showing progress */
} EventBatch;

#define MAX_LISTED_DAMAGE 3

typedef struct {
    guint64 offset;
    guint64 bytes;
    const char *reason; /* static */
} Damage;

typedef struct {
    char *rts;               /* or NULL */
    gboolean is_threaded;    /* if rts is known */
    gboolean is_of_compiler; /* the program is GHC itself */
    guint64 started_unix_ns; /* when the first run's clock was at 0; 0 if the log does not say */
    guint capabilities;      /* 0 if the log does not say */
    guint64 events;          /* block markers aside */
    guint64 duration_ns;
    guint64 size_bytes;
    guint runs;
    gboolean cut;           /* an end marker is missing */
    guint64 cut_bytes;      /* that the last block lacks, or 0 if unknown */
    char *unpacking_fault;  /* why decompression ended early, or NULL */
    guint64 damaged_places; /* the first ones are in `damage` */
    guint64 damaged_bytes;
    Damage damage[MAX_LISTED_DAMAGE];
} LogInfo;

void log_info_clear(LogInfo *info);

/* total_bytes is 0 if it is unknown. The two are equal when the work is over. */
typedef void (*ProgressFunc)(guint64 done_bytes, guint64 total_bytes);

/* The plain bytes of a file, which can be read at any offset and more than once. */
typedef struct {
    int fd;
    guint64 size_bytes;
    char *unpacking_fault;
} Source;

/* "-" is standard input. What is compressed or cannot be seeked is first copied to an unlinked
 * temporary file. progress may be NULL. */
Source *source_open(const char *path, ProgressFunc progress, GError **error);
gboolean source_read(const Source *source, guint64 offset, void *bytes, gsize length,
                     GError **error);
gboolean source_is_eventlog(const Source *source);
void source_free(Source *source);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_free)

typedef struct Reader Reader;

/* Fails unless the source begins with a whole header. The source must outlive the reader. */
Reader *reader_new(const Source *source, MessageReader read_messages, gpointer data,
                   GError **error);
/* Replaces the batch's contents; its count is 0 at the end of the log. */
gboolean reader_fill(Reader *reader, EventBatch *batch, GError **error);
/* Moves what was learnt to *info, once the end has been reached. */
void reader_take_info(Reader *reader, LogInfo *info);
void reader_free(Reader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Reader, reader_free)
