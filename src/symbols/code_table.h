/* The procedures of a binary in the order of their addresses, from its symbols and GHC's DWARF. */
#pragma once

#include "elf_file.h"

/* Its texts last as long as the table. */
typedef struct {
    guint64 start;
    guint64 end; /* equals start if the binary does not say */
    const char *symbol;
    const char *debug_name;    /* what GHC's DWARF calls it, or NULL */
    const char *module_symbol; /* with DWARF: a symbol that tells its module, or NULL */
} Procedure;

typedef struct {
    Procedure *procedures;
    guint count;
    gboolean is_stripped; /* it has only the symbols that the loader needs */
    Dwarf *dwarf;         /* or NULL */
    GArray *units;
} CodeTable;

/* The file must outlive the table. */
CodeTable *code_table_new(const ElfFile *file);
void code_table_free(CodeTable *table);

/* How many procedures start at or before the address. */
guint code_table_rank(const CodeTable *table, guint64 address);

/* The source file, or NULL. */
const char *code_table_find_line(const CodeTable *table, guint64 address, guint *line);
