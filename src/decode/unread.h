/* Finds pairs among a log's first ignored messages, such as "x start" and "x end", and works out
 * the options that would read them. */
#pragma once

#include "spellings.h"

/* So many markers, and so many other messages, are looked at. */
#define UNREAD_SAMPLE_COUNT 4000

typedef struct Unread Unread;

Unread *unread_new(void);
/* `kind` is EVENT_START or EVENT_END. A spelling's first marker always has to be noted. */
void unread_note_marker(Unread *unread, guint8 kind, Text name);
void unread_note_other(Unread *unread, Text message);
/* Brings info->unread_pairs and info->unread_options up to date. */
void unread_describe(Unread *unread, const GArray *spellings, LogInfo *info);
void unread_free(Unread *unread);
