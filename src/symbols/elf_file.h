/* An open program or library. It is read through libelf and plain libdw, which look for nothing on
 * the network, and is not mapped, since a build may overwrite it meanwhile. */
#pragma once

#include <elfutils/libdw.h>
#include <gelf.h>
#include <glib.h>

typedef struct {
    int fd;
    Elf *elf;
    char *id; /* as in an evs1b record */
} ElfFile;

/* The error says what is wrong, without the path. */
ElfFile *elf_file_open(const char *path, GError **error);
/* The file's symbols and DWARF where a distribution installs them apart; or NULL. */
ElfFile *elf_file_open_debug_part(const ElfFile *file);
void elf_file_free(ElfFile *file);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ElfFile, elf_file_free)

/* The bytes of code from `start` to `end`, or NULL. They last as long as the file. */
const guint8 *elf_file_code(const ElfFile *file, guint64 start, guint64 end);
gboolean elf_file_is_x86_64(const ElfFile *file);
