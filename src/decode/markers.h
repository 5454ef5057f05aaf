/* Recognises the spellings of START and END among user messages, and numbers their names. */
#pragma once

#include "evstats/reader.h"
#include "names.h"

/* At most so many messages are read at once. */
#define MAX_MESSAGES 512

/* VIEW_PADDING bytes past the end of its text may be read. */
typedef struct {
    Event *event; /* an EVENT_MESSAGE whose detail is its Channel */
    const guint8 *text;
    gsize length;
} Message;

typedef enum {
    ID_NONE,
    ID_OPTIONAL,
    ID_SPAN
} IdRule;

typedef struct {
    const char *prefix;
    gsize length;
    guint64 head, head_mask; /* the prefix's first eight bytes */
    guint8 kind;
    IdRule id_rule;
} Spelling;

typedef guint64 __attribute__((vector_size(16))) Words;

/* A short marker without an id that was met before, with what it turned out to be. */
typedef struct {
    Words words[2]; /* its text, padded with zeros */
    guint64 length;
    guint32 name;
    guint8 kind; /* 0 in a free slot */
} KnownMarker;

#define KNOWN_MARKER_BITS 13
#define MAX_SPELLINGS 10

typedef struct {
    Names names;
    Spelling spellings[MAX_SPELLINGS];
    guint spelling_count;
    LogInfo *info;
    NameQuery queries[MAX_MESSAGES];
    const Message *named[MAX_MESSAGES];
    guint known_count;
    KnownMarker known[1 << KNOWN_MARKER_BITS];
} MarkerReader;

/* It counts the messages that are no markers in *info. */
MarkerReader *marker_reader_new(const ReaderOptions *options, LogInfo *info);
/* Makes the messages' events what their texts say. */
gboolean marker_reader_read(MarkerReader *reader, const Message *messages, gsize count,
                            GError **error);
void marker_reader_free(MarkerReader *reader);
