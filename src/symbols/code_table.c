#include "code_table.h"

#include "ghc_names.h"

#include <dwarf.h>
#include <string.h>

/* Code of one compilation unit. libdw's own index needs .debug_aranges, which is often partial. */
typedef struct {
    guint64 start, end;
    Dwarf_Die unit;
} UnitRange;

static gboolean is_in_code(Elf *elf, const GElf_Sym *symbol)
{
    GElf_Shdr section;
    int type = GELF_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_NOTYPE || type == STT_OBJECT ||
            type == STT_GNU_IFUNC) &&
           symbol->st_shndx < SHN_LORESERVE &&
           gelf_getshdr(elf_getscn(elf, symbol->st_shndx), &section) &&
           section.sh_flags & SHF_EXECINSTR;
}

/* FALSE if there is no table of this type. */
static gboolean add_symbols(GArray *procedures, Elf *elf, guint32 type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        GElf_Shdr head;
        if (!gelf_getshdr(section, &head) || head.sh_type != type)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
            Procedure procedure = {.start = symbol.st_value,
                                   .end = symbol.st_value + symbol.st_size,
                                   .symbol = elf_strptr(elf, head.sh_link, symbol.st_name)};
            /* AArch64 marks code and data with $x and $d. */
            if (procedure.symbol && *procedure.symbol && *procedure.symbol != '$' &&
                is_in_code(elf, &symbol))
                g_array_append_val(procedures, procedure);
        }
        return TRUE;
    }
    return FALSE;
}

/* The linker leaves the code that it dropped at or around address 0. */
static gboolean is_linked(guint64 start, guint64 end)
{
    return start > 1 && start < end && end < G_MAXINT64;
}

static const char *text_of(Dwarf_Die *entry, guint name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(entry, name, &attribute));
}

/* NULL for code that GHC has no line for, which would get that of the procedure before. */
static Dwarf_Line *find_line(UnitRange *range, guint64 address)
{
    Dwarf_Line *line = address < range->end ? dwarf_getsrc_die(&range->unit, address) : NULL;
    Dwarf_Addr start;
    return line && dwarf_lineaddr(line, &start) == 0 && start >= range->start ? line : NULL;
}

/* Before 9.2, GHC ends a procedure after its first block, and names one that has no source after a
 * label that may look like any name. */
static void mend_old_unit(Procedure *procedures, UnitRange *ranges, guint count)
{
    for (guint i = 0; i < count; i++) {
        if (i + 1 < count)
            procedures[i].end = ranges[i].end = MAX(ranges[i].end, ranges[i + 1].start);
        if (!find_line(&ranges[i], procedures[i].start))
            procedures[i].debug_name = "";
    }
}

static void add_haskell_unit(CodeTable *table, GArray *procedures, Dwarf_Die *unit)
{
    guint first = procedures->len, first_range = table->units->len;
    const char *module_symbol = NULL;
    Dwarf_Die entry;
    for (int status = dwarf_child(unit, &entry); status == 0;
         status = dwarf_siblingof(&entry, &entry)) {
        Procedure procedure = {.symbol = text_of(&entry, DW_AT_linkage_name),
                               .debug_name = dwarf_diename(&entry)};
        if (!procedure.symbol)
            procedure.symbol = text_of(&entry, DW_AT_MIPS_linkage_name);
        if (dwarf_tag(&entry) != DW_TAG_subprogram || !procedure.symbol || !*procedure.symbol)
            continue;
        if (!module_symbol && strchr(procedure.symbol, '_') != strrchr(procedure.symbol, '_'))
            module_symbol = procedure.symbol;
        if (dwarf_lowpc(&entry, &procedure.start) != 0 ||
            dwarf_highpc(&entry, &procedure.end) != 0 || !is_linked(procedure.start, procedure.end))
            continue;
        UnitRange range = {procedure.start, procedure.end, *unit};
        g_array_append_val(table->units, range);
        procedure.start += procedure.start % 2; /* GHC starts a byte early, for unwinders */
        g_array_append_val(procedures, procedure);
    }
    for (guint i = first; i < procedures->len; i++)
        g_array_index(procedures, Procedure, i).module_symbol = module_symbol;
    const char *producer = text_of(unit, DW_AT_producer);
    if (first < procedures->len && producer &&
        (strstr(producer, " 8.") || strstr(producer, " 9.0.")))
        mend_old_unit(&g_array_index(procedures, Procedure, first),
                      &g_array_index(table->units, UnitRange, first_range),
                      procedures->len - first);
}

static void add_units(CodeTable *table, GArray *procedures)
{
    Dwarf_Die unit;
    guint8 type;
    for (Dwarf_CU *each = NULL;
         dwarf_get_units(table->dwarf, each, &each, NULL, &type, &unit, NULL) == 0;) {
        if (type != DW_UT_compile)
            continue;
        if (dwarf_srclang(&unit) == DW_LANG_Haskell) {
            add_haskell_unit(table, procedures, &unit);
            continue;
        }
        UnitRange range = {.unit = unit};
        Dwarf_Addr base;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &range.start, &range.end)) > 0;)
            if (is_linked(range.start, range.end))
                g_array_append_val(table->units, range);
    }
}

/* For a Procedure or a UnitRange. */
static int by_start(gconstpointer a, gconstpointer b)
{
    guint64 first = *(const guint64 *)a, second = *(const guint64 *)b;
    return (first > second) - (first < second);
}

/* Of two symbols for one address, such as __libc_write and write, users know the plainer. */
static gboolean is_plainer(const char *symbol, const char *other)
{
    gsize underscores = strspn(symbol, "_"), others = strspn(other, "_");
    return underscores != others ? underscores < others : strlen(symbol) < strlen(other);
}

/* Whether they are one procedure. An exposed symbol, _Main_go_r5vR_entry, lies a little before its
 * r5vR_info of the DWARF. */
static gboolean are_twins(const Procedure *first, const Procedure *second)
{
    if (first->start == second->start)
        return TRUE;
    if (second->end == second->start) /* it may be a label within assembly code */
        return second->start < first->end && !first->debug_name;
    if (first->end != first->start || !second->debug_name)
        return FALSE;
    g_autofree char *unique =
        g_strdup_printf("_%.*s_", (int)strcspn(second->symbol, "_"), second->symbol);
    return ghc_is_bare_label(second->symbol) && strstr(first->symbol, unique) != NULL;
}

static void merge_into(Procedure *kept, const Procedure *twin)
{
    gboolean has_size = twin->end > twin->start;
    if (twin->debug_name) {
        kept->debug_name = twin->debug_name;
        kept->module_symbol = twin->module_symbol;
    } else if (has_size != (kept->end > kept->start) ? has_size
                                                     : is_plainer(twin->symbol, kept->symbol)) {
        kept->symbol = twin->symbol;
    }
    kept->end = MAX(kept->end, twin->end);
}

CodeTable *code_table_new(const ElfFile *file)
{
    CodeTable *table = g_new0(CodeTable, 1);
    GArray *procedures = g_array_new(FALSE, FALSE, sizeof(Procedure));
    table->is_stripped = !add_symbols(procedures, file->elf, SHT_SYMTAB);
    if (table->is_stripped)
        add_symbols(procedures, file->elf, SHT_DYNSYM);
    table->units = g_array_new(FALSE, FALSE, sizeof(UnitRange));
    table->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
    if (table->dwarf)
        add_units(table, procedures);
    g_array_sort(table->units, by_start);
    g_array_sort(procedures, by_start); /* stable, so a symbol comes before its DWARF */

    guint count = procedures->len;
    Procedure *all = table->procedures = (Procedure *)g_array_free(procedures, FALSE);
    for (guint i = 0; i < count; i++) {
        if (table->count && are_twins(&all[table->count - 1], &all[i]))
            merge_into(&all[table->count - 1], &all[i]);
        else
            all[table->count++] = all[i];
    }
    return table;
}

void code_table_free(CodeTable *table)
{
    dwarf_end(table->dwarf);
    g_array_unref(table->units);
    g_free(table->procedures);
    g_free(table);
}

static guint rank_by_start(gconstpointer items, guint count, gsize item_bytes, guint64 address)
{
    guint low = 0;
    while (low < count) {
        guint middle = low + (count - low) / 2;
        if (by_start((const char *)items + middle * item_bytes, &address) <= 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

guint code_table_rank(const CodeTable *table, guint64 address)
{
    return rank_by_start(table->procedures, table->count, sizeof(Procedure), address);
}

const char *code_table_find_line(const CodeTable *table, guint64 address, guint *line)
{
    guint rank = rank_by_start(table->units->data, table->units->len, sizeof(UnitRange), address);
    Dwarf_Line *found =
        rank ? find_line(&g_array_index(table->units, UnitRange, rank - 1), address) : NULL;
    int number;
    if (!found || dwarf_lineno(found, &number) != 0 || number <= 0)
        return NULL;
    *line = (guint)number;
    return dwarf_linesrc(found, NULL, NULL);
}
