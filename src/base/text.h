/* Texts that come from a log, and so may be any bytes. */
#pragma once

#include <glib.h>

/* Bytes as valid UTF-8, in a way that keeps different ones apart: each invalid byte or NUL, and
 * each byte of a literal U+FFFD, becomes U+FFFD and two hex digits. NULL if nothing changes. */
char *repair_text(const char *bytes, gsize length);

/* Whether it is shown as it is, so that a copy from a terminal has the same bytes. */
gboolean can_be_pasted(const char *text);
