/* What is known of a log as a whole, at some moment of reading it. A plain value. */
#pragma once

#include <glib.h>

#define NS_PER_SECOND G_GUINT64_CONSTANT(1000000000)

#define MAX_LISTED_DAMAGE 3
#define MAX_EXAMPLES 3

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
    guint64 duration_ns;     /* 0 if it is unknown, as in a damaged log */
    guint64 size_bytes;
    guint runs;

    guint64 other_messages;           /* user messages that are no markers */
    char *examples[MAX_EXAMPLES + 1]; /* of those: distinct, shortened, and ended by NULL */
    guint unread_pairs;   /* among the first of those, that look like a START and its END */
    char *unread_options; /* that would read such pairs, quoted for a shell; or NULL */

    gboolean stopped;            /* the user has stopped the reading, or the program */
    gboolean cut;                /* an end marker is missing, and not for that reason */
    guint64 cut_bytes;           /* that the last block lacks, or 0 if unknown */
    const char *unpacking_fault; /* static: why decompression ended early, or NULL */
    guint64 damaged_places;      /* the first ones are in `damage` */
    guint64 damaged_bytes;
    Damage damage[MAX_LISTED_DAMAGE];
} LogInfo;

/* *copy is all zeros or an earlier value, which is cleared. */
void log_info_copy(LogInfo *copy, const LogInfo *info);
void log_info_add_damage(LogInfo *info, guint64 offset, guint64 bytes, const char *reason);
void log_info_clear(LogInfo *info);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(LogInfo, log_info_clear)
