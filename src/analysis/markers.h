/* Recognises the spellings of START and END among user messages, and numbers their names. */
#pragma once

#include "names.h"

/* In these events, tid is the name's number, value the id, and detail the Channel and flags. */
#define EVENT_START EVENT_CALLER_0
#define EVENT_END EVENT_CALLER_1

enum {
    MARKER_HAS_ID = 4,
    MARKER_IS_SPAN = 8, /* the id alone pairs it, and an END has NO_NAME */
};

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
    guint64 head;   /* the name and kind of its event; 0 in a free slot */
    guint64 length;
} KnownMarker;

#define KNOWN_MARKER_BITS 13
#define MAX_SPELLINGS 10
#define MAX_EXAMPLES 3

typedef struct {
    Names names;
    Spelling spellings[MAX_SPELLINGS];
    guint spelling_count;
    guint64 other_messages;
    char *examples[MAX_EXAMPLES + 1]; /* of those, distinct and shortened */
    NameQuery queries[MAX_MESSAGES];
    const Message *named[MAX_MESSAGES];
    guint known_count;
    KnownMarker known[1 << KNOWN_MARKER_BITS];
} MarkerReader;

MarkerReader *marker_reader_new(const char *start_prefix, const char *end_prefix);
/* A MessageReader, whose data is a MarkerReader. */
gboolean marker_reader_read(gpointer data, const Message *messages, gsize count, GError **error);
void marker_reader_free(MarkerReader *reader);
