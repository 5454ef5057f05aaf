/* The rules of --rename and --relabel, each written REGEX=>TEXT. */
#pragma once

#include <glib.h>

typedef struct Rewrites Rewrites;

/* `rules` is NULL or ends in NULL, and must last; so must `option`, which errors name. */
Rewrites *rewrites_new(const char *option, char *const *rules, GError **error);

/* Applies each rule in turn, to every match, and drops the blanks around a result. The text may be
 * any bytes. Fails if a pattern backtracks too much. */
gboolean rewrites_apply(const Rewrites *rewrites, GString *text, GError **error);

void rewrites_free(Rewrites *rewrites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Rewrites, rewrites_free)
