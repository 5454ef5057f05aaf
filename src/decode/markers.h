/* Recognises the spellings of START and END among user messages, and numbers their names. */
#pragma once

#include "evstats/reader.h"
#include "known_markers.h"
#include "renamer.h"
#include "unread.h"

/* At most so many messages are read at once. */
#define MAX_MESSAGES 512

/* VIEW_PADDING bytes past the end of its text may be read. */
typedef struct {
    Event *event; /* an EVENT_MESSAGE whose detail is its Channel */
    const guint8 *text;
    gsize length;
} Message;

typedef struct {
    Names names;
    GArray *spellings;
    Renamer *renamer; /* NULL without --rename */
    Unread *unread;
    guint64 marker_count; /* of those that were parsed */
    LogInfo *info;
    NameQuery queries[MAX_MESSAGES];
    const Message *named[MAX_MESSAGES];
    KnownMarkers known;
} MarkerReader;

/* It counts the messages that are no markers in *info. */
MarkerReader *marker_reader_new(const ReaderOptions *options, LogInfo *info, GError **error);
/* Makes the messages' events what their texts say. */
gboolean marker_reader_read(MarkerReader *reader, const Message *messages, gsize count,
                            GError **error);
void marker_reader_free(MarkerReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MarkerReader, marker_reader_free)
