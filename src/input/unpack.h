/* Decompresses gzip, zstd, xz and bzip2, and tells data that is merely cut from data that is
 * wrong. */
#pragma once

#include <glib.h>

/* So many bytes tell whether data is compressed. */
#define UNPACK_HEAD_BYTES 16

typedef struct {
    GByteArray *packed; /* the first UNPACK_HEAD_BYTES or more, unless that is all there is */
    /* Replaces `packed` with the next bytes: none at the end. */
    gboolean (*read)(gpointer data, GError **error);
    gboolean (*write)(gpointer data, const guint8 *bytes, gsize length, GError **error);
    gpointer data;
} Unpacking;

typedef enum {
    UNPACK_FAILED,   /* what was written cannot be trusted */
    UNPACK_NEEDLESS, /* it is not compressed; nothing was read or written */
    UNPACK_WHOLE,
    UNPACK_CUT, /* what came before the cut was written */
} UnpackResult;

UnpackResult unpack(const Unpacking *unpacking, GError **error);
