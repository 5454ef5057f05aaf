#include "owners.h"

#include "ghc_names.h"

#include <string.h>

#define RUNTIME_MODULE "RTS"
#define C_MODULE "C"
#define LONG_JUMP_BYTES 5
#define MAX_INFO_TABLE_BYTES 32
/* How far, in procedures, the search for who jumps to one goes; and through how many helpers. */
#define MAX_SEARCHED 256
#define MAX_HELPER_DEPTH 8

typedef enum {
    KIND_UNREAD,
    KIND_FOREIGN,
    KIND_TOP_LEVEL,
    KIND_CLOSURE,
} Kind;

/* What is known of a procedure. The texts are interned, or NULL. */
typedef struct {
    Kind kind;
    gboolean is_method;
    gboolean is_settled;
    const char *module;
    const char *name; /* by its symbol; once it is settled, its owner's */
} Facts;

struct Owners {
    const CodeTable *table;
    const ElfFile *code;
    const char *library;
    Facts *facts;
};

Owners *owners_new(const CodeTable *table, const ElfFile *code, const char *library)
{
    Owners owners = {table, code, library, g_new0(Facts, table->count)};
    return g_memdup2(&owners, sizeof owners);
}

void owners_free(Owners *owners)
{
    g_free(owners->facts);
    g_free(owners);
}

static Facts read_facts(const Owners *owners, const Procedure *procedure)
{
    g_auto(GhcSymbol) parsed = {0};
    if (ghc_symbol_parse(procedure->symbol, &parsed)) {
        g_autofree char *name = ghc_source_name(parsed.binding);
        return (Facts){.kind = parsed.is_closure ? KIND_CLOSURE : KIND_TOP_LEVEL,
                       .is_method = strstr(parsed.binding, "$c") != NULL,
                       .module = intern_text(parsed.module),
                       .name = intern_text(name)};
    }
    if (procedure->debug_name || (!owners->library && ghc_is_bare_label(procedure->symbol))) {
        g_auto(GhcSymbol) sibling = {0};
        if (procedure->module_symbol)
            ghc_symbol_parse(procedure->module_symbol, &sibling);
        return (Facts){.kind = *procedure->symbol == 'r' ? KIND_TOP_LEVEL : KIND_CLOSURE,
                       .module = intern_text(sibling.module)};
    }
    /* A C compiler's copies of a function end in .part.0 and the like; versions in @GLIBC_2.2. */
    g_autofree char *name = g_strndup(procedure->symbol, 1 + strcspn(procedure->symbol + 1, ".@"));
    const char *module = g_str_has_prefix(name, "stg_") ? RUNTIME_MODULE
                         : owners->library              ? owners->library
                                                        : C_MODULE;
    return (Facts){.kind = KIND_FOREIGN,
                   .is_settled = TRUE,
                   .module = g_intern_string(module),
                   .name = intern_text(name)};
}

static Facts *facts_of(Owners *owners, guint index)
{
    if (owners->facts[index].kind == KIND_UNREAD)
        owners->facts[index] = read_facts(owners, &owners->table->procedures[index]);
    return &owners->facts[index];
}

/* Whether the procedure and the next are Haskell, and of one module. */
static gboolean has_next_in_module(Owners *owners, guint index)
{
    const Facts *facts = facts_of(owners, index);
    return index + 1 < owners->table->count && facts->kind != KIND_FOREIGN && facts->module &&
           facts_of(owners, index + 1)->kind != KIND_FOREIGN &&
           facts_of(owners, index + 1)->module == facts->module;
}

/* Only -fexpose-internal-symbols gives Haskell code a symbol without a size. */
static guint64 end_of(Owners *owners, guint index)
{
    const Procedure *procedure = &owners->table->procedures[index];
    return procedure->end == procedure->start && has_next_in_module(owners, index)
               ? procedure[1].start
               : procedure->end;
}

/* An exposed symbol lies before the procedure's info table, and any other after it. */
static gboolean is_entry(const Procedure *procedure, guint64 address)
{
    guint64 offset = address - procedure->start;
    return !offset ||
           (*procedure->symbol == '_' && offset <= MAX_INFO_TABLE_BYTES && offset % 8 == 0);
}

/* Looks for x86-64's jmp and its conditional kin. */
static gboolean has_jump(const Owners *owners, guint64 start, guint64 end, const Procedure *target)
{
    const guint8 *code = elf_file_code(owners->code, start, end);
    for (gsize i = 0; code && start + i + 2 <= end; i++) {
        if (code[i] == 0xeb && is_entry(target, start + i + 2 + (guint64)(gint8)code[i + 1]))
            return TRUE;
        gboolean is_long = code[i] == 0xe9 || (i && code[i - 1] == 0x0f && code[i] >> 4 == 8);
        if (!is_long || start + i + LONG_JUMP_BYTES > end)
            continue;
        gint32 distance;
        memcpy(&distance, code + i + 1, sizeof distance);
        if (is_entry(target, start + i + LONG_JUMP_BYTES + (guint64)GINT32_FROM_LE(distance)))
            return TRUE;
    }
    return FALSE;
}

static gboolean jumps_to(Owners *owners, guint index, const Procedure *target)
{
    return has_jump(owners, owners->table->procedures[index].start, end_of(owners, index), target);
}

static const char *settle(Owners *owners, guint index, guint depth);

/* The one function that jumps to a helper, which GHC puts before its users; or NULL. */
/* NOLINTNEXTLINE(misc-no-recursion): at most MAX_HELPER_DEPTH deep */
static const char *find_only_user(Owners *owners, guint helper, guint depth)
{
    const Procedure *procedures = owners->table->procedures;
    if (depth >= MAX_HELPER_DEPTH || !elf_file_is_x86_64(owners->code))
        return NULL;
    const char *user = NULL;
    for (guint i = helper; i < helper + MAX_SEARCHED && has_next_in_module(owners, i); i++) {
        if (has_jump(owners, end_of(owners, i), procedures[i + 1].start, &procedures[helper]))
            return NULL; /* from code without a symbol */
        if (!jumps_to(owners, i + 1, &procedures[helper]))
            continue;
        const char *name = settle(owners, i + 1, depth + 1);
        if (name && user && name != user)
            return NULL;
        user = name ? name : user;
    }
    return user;
}

/* GHC often compiles save to a mere jump to save1, and numbers the methods of a module's instances.
 * Any other number may be the source's own. */
static const char *find_unnumbered(Owners *owners, guint index)
{
    const Procedure *procedures = owners->table->procedures;
    const Facts *facts = &owners->facts[index];
    for (guint i = index; i < index + MAX_SEARCHED && has_next_in_module(owners, i); i++) {
        const char *name = facts_of(owners, i + 1)->name;
        if (name && ghc_is_numbered(facts->name, name) && elf_file_is_x86_64(owners->code) &&
            (facts->is_method ||
             end_of(owners, i + 1) - procedures[i + 1].start <= LONG_JUMP_BYTES) &&
            jumps_to(owners, i + 1, &procedures[index]))
            return name;
    }
    return facts->name;
}

static const char *debug_name_of(const Owners *owners, guint index)
{
    const char *debug_name = owners->table->procedures[index].debug_name;
    g_autofree char *name = debug_name ? ghc_outer_name(debug_name) : NULL;
    return intern_text(name);
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *name_top_level(Owners *owners, guint index, guint depth)
{
    const char *own = owners->facts[index].name;
    const char *debug_name = debug_name_of(owners, index);
    if (own && !ghc_is_loop_name(own)) {
        if (!g_ascii_isdigit(own[strlen(own) - 1]))
            return own;
        return debug_name && ghc_is_numbered(own, debug_name) ? debug_name
                                                              : find_unnumbered(owners, index);
    }
    gboolean trusts_dwarf = debug_name && (!own || ghc_is_loop_name(debug_name));
    const char *user = trusts_dwarf ? NULL : find_only_user(owners, index, depth);
    user = user ? user : debug_name;
    return user || !own ? user : g_intern_static_string("go");
}

/* A binding's closures lie right before it. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static const char *settle(Owners *owners, guint index, guint depth)
{
    Facts *facts = facts_of(owners, index);
    if (facts->is_settled)
        return facts->name;
    guint top = index;
    while (owners->facts[top].kind == KIND_CLOSURE && has_next_in_module(owners, top))
        top++;
    const char *name = NULL;
    if (facts->kind == KIND_TOP_LEVEL)
        name = name_top_level(owners, index, depth);
    else if (owners->facts[top].kind == KIND_TOP_LEVEL)
        name = settle(owners, top, depth);
    facts->name = name ? name : debug_name_of(owners, index);
    facts->is_settled = TRUE;
    return facts->name;
}

CodePlace owners_find(Owners *owners, guint64 address)
{
    guint rank = code_table_rank(owners->table, address);
    if (rank && address < end_of(owners, rank - 1)) {
        const char *name = settle(owners, rank - 1, 0);
        return (CodePlace){.name = name, .module = owners->facts[rank - 1].module};
    }
    if (rank && has_next_in_module(owners, rank - 1))
        return (CodePlace){.module = owners->facts[rank - 1].module, .lacks_symbol = TRUE};
    gboolean is_beside_haskell =
        (rank && facts_of(owners, rank - 1)->kind != KIND_FOREIGN) ||
        (rank < owners->table->count && facts_of(owners, rank)->kind != KIND_FOREIGN);
    return (CodePlace){.module = owners->library, .lacks_symbol = is_beside_haskell};
}
