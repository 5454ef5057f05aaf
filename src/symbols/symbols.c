#include "evstats/symbols.h"

#include "ghc_names.h"
#include "owners.h"

#include <string.h>

struct Binary {
    const char *library; /* its file's name, or NULL for a program */
    char *problem;
    ElfFile *own_file, *debug_part;
    CodeTable *table; /* NULL if there is no file to read */
    Owners *owners;
};

struct Symbols {
    GHashTable *stand_ins; /* id to ElfFile */
    GHashTable *binaries;  /* by id and path */
};

static void binary_free(gpointer data)
{
    Binary *binary = data;
    g_clear_pointer(&binary->owners, owners_free);
    g_clear_pointer(&binary->table, code_table_free);
    g_clear_pointer(&binary->debug_part, elf_file_free);
    g_clear_pointer(&binary->own_file, elf_file_free);
    g_free(binary->problem);
    g_free(binary);
}

Symbols *symbols_new(char **paths, GError **error)
{
    g_autoptr(Symbols) symbols = g_new(Symbols, 1);
    symbols->stand_ins =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)elf_file_free);
    symbols->binaries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, binary_free);
    for (; paths && *paths; paths++) {
        ElfFile *file = elf_file_open(*paths, error);
        if (!file) {
            g_prefix_error(error, "--binary: %s ", *paths);
            return NULL;
        }
        g_hash_table_replace(symbols->stand_ins, file->id, file);
    }
    return g_steal_pointer(&symbols);
}

void symbols_free(Symbols *symbols)
{
    g_hash_table_unref(symbols->binaries);
    g_hash_table_unref(symbols->stand_ins);
    g_free(symbols);
}

static const ElfFile *open_as_logged(const Symbols *symbols, Binary *binary, const char *id,
                                     const char *path)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(ElfFile) file = elf_file_open(path, &fault);
    if (file && g_str_equal(file->id, id))
        return binary->own_file = g_steal_pointer(&file);
    binary->problem =
        g_strdup_printf("the functions of %s have no names: it %s; %s", intern_text(path),
                        file ? "has been rebuilt since the run" : fault->message,
                        g_hash_table_size(symbols->stand_ins)
                            ? "and --binary gives another build than the one that ran"
                            : "give the build that ran with --binary");
    return NULL;
}

static void load(const Symbols *symbols, Binary *binary, const char *id, const char *path)
{
    const ElfFile *file = g_hash_table_lookup(symbols->stand_ins, id);
    if (!file && binary->library && !strchr(path, '/')) /* the kernel's own, which has no file */
        return;
    file = file ? file : open_as_logged(symbols, binary, id, path);
    if (!file)
        return;
    binary->debug_part = elf_file_open_debug_part(file);
    binary->table = code_table_new(binary->debug_part ? binary->debug_part : file);
    binary->owners = owners_new(binary->table, file, binary->library);
    if (binary->table->is_stripped && !binary->library)
        binary->problem = g_strdup_printf("the functions of %s have no names: it is stripped; give "
                                          "the same build, unstripped, with --binary",
                                          intern_text(path));
}

Binary *symbols_find(Symbols *symbols, const char *id, const char *path, gboolean is_program)
{
    g_autofree char *key = g_strconcat(id, " ", path, NULL);
    Binary *binary = g_hash_table_lookup(symbols->binaries, key);
    if (binary)
        return binary;
    binary = g_new0(Binary, 1);
    g_autofree char *name = g_path_get_basename(path);
    char *version = strstr(name, ".so.");
    if (version) /* so that it is the same module after an upgrade */
        version[strlen(".so")] = '\0';
    binary->library = is_program ? NULL : intern_text(name);
    load(symbols, binary, id, path);
    g_hash_table_insert(symbols->binaries, g_steal_pointer(&key), binary);
    return binary;
}

const char *binary_problem(const Binary *binary)
{
    return binary->problem;
}

CodePlace binary_locate(Binary *binary, guint64 address)
{
    if (!binary->table)
        return (CodePlace){.module = binary->library};
    CodePlace place = owners_find(binary->owners, address);
    place.lacks_symbol &= !binary->problem;
    const char *file = code_table_find_line(binary->table, address, &place.line);
    if (file) {
        g_autofree char *tidy =
            g_path_is_absolute(file) ? g_canonicalize_filename(file, NULL) : NULL;
        place.file = intern_text(tidy ? tidy : file);
    }
    return place;
}
