/* The ways to write a START or an END: the usual ones, or those of --start and --end. */
#pragma once

#include "evstats/reader.h"

/* Part of a message. A byte on either side of it may be read. */
typedef struct {
    const guint8 *start;
    const guint8 *end;
} Text;

static inline gboolean is_space(guint8 byte)
{
    return G_UNLIKELY(byte <= ' ') && g_ascii_isspace(byte);
}

static inline Text trim(Text text)
{
    while (is_space(*text.start) && text.start < text.end)
        text.start++;
    while (is_space(text.end[-1]) && text.start < text.end)
        text.end--;
    return text;
}

/* Whether a number before the name is an id. */
typedef enum {
    ID_NONE,
    ID_OPTIONAL,
    ID_SPAN
} IdRule;

/* Fixed texts with a hole between each two: one for the name, and the others for anything. */
typedef struct {
    guint64 head, head_mask; /* the first eight bytes of literals[0] */
    gsize prefix_length;     /* and its length */
    char **literals;
    guint name_hole;    /* it follows the literal of this number */
    gboolean is_prefix; /* the name is all that follows literals[0] */
    guint8 kind;        /* EVENT_START or EVENT_END */
    IdRule id_rule;
    gboolean is_usual;
    gboolean is_in_use; /* the log has had it */
    const char *text;   /* as a value of --start or --end */
} Spelling;

/* Of Spelling, in the order in which to try them. */
GArray *spellings_new(const ReaderOptions *options, GError **error);

/* The name within the text that follows the prefix; all zeros unless the spelling fits. */
Text spelling_find_name(const Spelling *spelling, Text text);
