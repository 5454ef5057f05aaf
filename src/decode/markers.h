/* Recognises the spellings of START and END among user messages, and numbers their names. */
#pragma once

#include "evstats/reader.h"
#include "known_markers.h"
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

#define MAX_SPELLINGS 10

typedef struct {
    Names names;
    Spelling spellings[MAX_SPELLINGS];
    guint spelling_count;
    LogInfo *info;
    NameQuery queries[MAX_MESSAGES];
    const Message *named[MAX_MESSAGES];
    KnownMarkers known;
} MarkerReader;

/* It counts the messages that are no markers in *info. */
MarkerReader *marker_reader_new(const ReaderOptions *options, LogInfo *info);
/* Makes the messages' events what their texts say. */
gboolean marker_reader_read(MarkerReader *reader, const Message *messages, gsize count,
                            GError **error);
void marker_reader_free(MarkerReader *reader);
