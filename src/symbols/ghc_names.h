/* How GHC spells a binding in symbols and cost centres, and what the source calls it. */
#pragma once

#include <glib.h>

typedef struct {
    char *module;
    char *binding;       /* as GHC has it: $wchecksum */
    gboolean is_closure; /* it lies within a top-level binding */
} GhcSymbol;

/* FALSE if this is not the symbol of a Haskell binding's code. */
gboolean ghc_symbol_parse(const char *symbol, GhcSymbol *parsed);
void ghc_symbol_clear(GhcSymbol *parsed);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GhcSymbol, ghc_symbol_clear)

/* Whether it is a label such as s44t_info, which says only that the code is GHC's. */
gboolean ghc_is_bare_label(const char *symbol);

/* The binding without GHC's decorations: checksum. NULL for one that the compiler made up. */
char *ghc_source_name(const char *binding);

/* Whether it is the stem and a number, as GHC names the pieces of a binding: main1. */
gboolean ghc_is_numbered(const char *name, const char *stem);

/* Whether a source name is the customary one of a local loop, which GHC moves to the top level. */
gboolean ghc_is_loop_name(const char *name);

/* The top-level binding in a name that GHC's DWARF gives, such as sample.failed; or NULL. */
char *ghc_outer_name(const char *debug_name);

/* Any bytes, or NULL, as an interned text in valid UTF-8. */
const char *intern_text(const char *bytes);
