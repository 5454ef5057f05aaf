/*
 * Addresses in programs and libraries to the names that their source has, by the rules of
 * docs/profiles.md. Only local files are read, and none before a log names it.
 */
#pragma once

#include <glib.h>

/* What is not known is NULL or 0. The texts are interned, and valid UTF-8. */
typedef struct {
    const char *name;
    const char *module;
    const char *file;
    guint line;
    gboolean lacks_symbol; /* it is code of GHC's, or may be, that has none */
} CodePlace;

typedef struct Symbols Symbols;
typedef struct Binary Binary;

/* `paths` is NULL, or files that may stand in for those that logs name. Fails if one is no binary.
 */
Symbols *symbols_new(char **paths, GError **error);
void symbols_free(Symbols *symbols);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Symbols, symbols_free)

/* Takes the fields of an evs1b record. The result lasts as long as `symbols`, and is never NULL. */
Binary *symbols_find(Symbols *symbols, const char *id, const char *path, gboolean is_program);

/* One line on why the binary's code gets no names, or NULL. */
const char *binary_problem(const Binary *binary);

/* `address` is as in the file. */
CodePlace binary_locate(Binary *binary, guint64 address);
