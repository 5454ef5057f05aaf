/* Where the bytes of a live log wait: a few megabytes in memory, the rest in an unlinked temporary
 * file. Room that is released is used again. One thread appends; another may read and release. */
#pragma once

#include <glib.h>

typedef struct Spool Spool;

Spool *spool_new(void);
gboolean spool_append(Spool *spool, const guint8 *bytes, gsize length, GError **error);
gboolean spool_read(Spool *spool, guint64 offset, guint8 *bytes, gsize length, GError **error);
/* Nothing before offset will be read again. */
void spool_release(Spool *spool, guint64 offset);
void spool_free(Spool *spool);

/* Writes to an unlinked temporary file, which is first made if *fd is negative. */
gboolean temporary_write(int *fd, guint64 offset, const guint8 *bytes, gsize length,
                         GError **error);
gboolean file_read(int fd, guint64 offset, guint8 *bytes, gsize length, GError **error);
