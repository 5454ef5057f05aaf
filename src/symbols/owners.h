/*
 * Which function of the source each address belongs to.
 *
 * The nearest symbol before an address is often not its own, as GHC gives most code none. So a name
 * holds only within its symbol's size, or up to the next symbol of a module that has them all.
 */
#pragma once

#include "code_table.h"
#include "evstats/symbols.h"

typedef struct Owners Owners;

/* `library` is its file's name, interned, or NULL for the program. The rest must outlive this. */
Owners *owners_new(const CodeTable *table, const ElfFile *code, const char *library);
void owners_free(Owners *owners);

/* All but the file and line. */
CodePlace owners_find(Owners *owners, guint64 address);
