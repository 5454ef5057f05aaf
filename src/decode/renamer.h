/* Numbers names as --rename rewrites them. Only the results count as names. A pattern is slow, so
 * what recent names became is remembered, in bounded memory. */
#pragma once

#include "names.h"

typedef struct Renamer Renamer;

Renamer *renamer_new(char *const *rules, GError **error);
/* Sets *number as names_intern() would give it for the query's new name. */
gboolean renamer_intern(Renamer *renamer, Names *names, const NameQuery *query, guint32 *number,
                        GError **error);
void renamer_free(Renamer *renamer);
