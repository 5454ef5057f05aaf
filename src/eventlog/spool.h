/* An unlinked temporary file. A second thread writes it, while the first gets the next bytes. */
#pragma once

#include <glib.h>

typedef struct Spool Spool;

Spool *spool_new(GError **error);

/* FALSE if a write has failed, so that there is no point in going on. */
gboolean spool_append(Spool *spool, const guint8 *bytes, gsize length);

/* Frees the spool. Returns the file with all that was appended, or -1. */
int spool_finish(Spool *spool, GError **error);
