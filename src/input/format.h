/* The numbers of GHC's eventlog format, and loads of its big-endian, unaligned integers. */
#pragma once

#include <glib.h>
#include <string.h>

enum {
    ID_CREATE_THREAD = 0,
    ID_RUN_THREAD = 1,
    ID_STOP_THREAD = 2,
    ID_MIGRATE_THREAD = 4,
    ID_THREAD_WAKEUP = 8,
    ID_GC_START = 9,
    ID_GC_END = 10,
    ID_REQUEST_SEQ_GC = 11,
    ID_REQUEST_PAR_GC = 12,
    ID_STARTUP = 17,
    ID_BLOCK_MARKER = 18,
    ID_USER_MSG = 19,
    ID_RTS_IDENTIFIER = 29,
    ID_PROGRAM_ARGS = 30,
    ID_PROGRAM_ENV = 31,
    ID_WALL_CLOCK_TIME = 43,
    ID_THREAD_LABEL = 44,
    ID_CAP_CREATE = 45,
    ID_HEAP_ALLOCATED = 49,
    ID_GC_STATS = 53,
    ID_TASK_CREATE = 55,
    ID_USER_MARKER = 58,
    ID_STATUS_FIX = 59, /* never written: declaring it tells 7.8.3 from 7.8.2 */
    ID_COST_CENTRE = 161,
    ID_COST_CENTRE_SAMPLE = 167,
    ID_INFO_TABLE = 169,
    ID_USER_BINARY_MSG = 181,
    ID_CONC_MARK_END = 201,
    ID_CONC_SYNC_BEGIN = 202,
    ID_CONC_SYNC_END = 203,
    ID_TICKY_BEGIN_SAMPLE = 212,
    ID_END_OF_LOG = 0xffff,
};

enum {
    ID_BYTES = 2,
    FIXED_HEAD_BYTES = 10,    /* id and timestamp */
    VARIABLE_HEAD_BYTES = 12, /* and the payload's length */
    BLOCK_MARKER_BYTES = 24,
    MAX_BLOCK_BYTES = 2 << 20,
    VARIABLE_SIZE = 0xffff,
    PROCESS_CAPABILITY = 0xffff,
};

#define HEADER_MAGIC "hdrb"
#define HEADER_START HEADER_MAGIC "hetb"
#define HEADER_END "hdredatb"
#define TAG_BYTES 4
#define MAX_TIME_NS ((guint64)G_MAXINT64)

static inline guint16 load_be16(const guint8 *bytes)
{
    guint16 value;
    memcpy(&value, bytes, sizeof value);
    return g_ntohs(value);
}

static inline guint32 load_be32(const guint8 *bytes)
{
    guint32 value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_BE(value);
}

static inline guint64 load_be64(const guint8 *bytes)
{
    guint64 value;
    memcpy(&value, bytes, sizeof value);
    return GUINT64_FROM_BE(value);
}

typedef struct {
    guint64 start_ns;   /* when the buffer was opened */
    guint64 end_ns;     /* when it was closed, to be written */
    guint32 size_bytes; /* the marker included */
    guint16 capability;
} BlockMarker;

static inline BlockMarker load_block_marker(const guint8 *bytes)
{
    return (BlockMarker){.start_ns = load_be64(bytes + 2),
                         .size_bytes = load_be32(bytes + 10),
                         .end_ns = load_be64(bytes + 14),
                         .capability = load_be16(bytes + 22)};
}
