#include "elf_file.h"

#include "evstats/error.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define FINGERPRINT_BYTES 4096
#define FNV_PRIME G_GUINT64_CONSTANT(0x100000001b3)

/* The probe takes the same from memory; docs/record-format.md defines it. */
static char *take_fingerprint(Elf *elf)
{
    guint64 hash = 0;
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || !(segment.p_flags & PF_R))
            continue;
        const Elf_Data *code =
            elf_getdata_rawchunk(elf, (int64_t)segment.p_offset, segment.p_filesz, ELF_T_BYTE);
        hash += segment.p_filesz;
        for (gsize k = segment.p_offset ? 0 : sizeof(Elf64_Ehdr); code && k < code->d_size;
             k += code->d_size / FINGERPRINT_BYTES + 1)
            hash = (hash ^ ((const guint8 *)code->d_buf)[k]) * FNV_PRIME;
    }
    return g_strdup_printf("x%016" G_GINT64_MODIFIER "x", hash);
}

static char *identify(Elf *elf)
{
    const void *bytes;
    ssize_t length = dwelf_elf_gnu_build_id(elf, &bytes);
    if (length <= 0)
        return take_fingerprint(elf);
    GString *id = g_string_new(NULL);
    for (ssize_t i = 0; i < length; i++)
        g_string_append_printf(id, "%02x", ((const guint8 *)bytes)[i]);
    return g_string_free(id, FALSE);
}

static gboolean read_head(ElfFile *file, GError **error)
{
    struct stat status;
    if (file->fd < 0 || fstat(file->fd, &status) != 0)
        return FAIL(error, INPUT, "cannot be read: %s", g_strerror(errno));
    elf_version(EV_CURRENT);
    file->elf = S_ISREG(status.st_mode) ? elf_begin(file->fd, ELF_C_READ, NULL) : NULL;
    GElf_Ehdr head;
    if (!gelf_getehdr(file->elf, &head) || (head.e_type != ET_EXEC && head.e_type != ET_DYN))
        return FAIL(error, INPUT, "is not a Linux program or library");
    if (head.e_shoff + (guint64)head.e_shnum * head.e_shentsize > (guint64)status.st_size)
        return FAIL(error, INPUT, "is cut short");
    file->id = identify(file->elf);
    return TRUE;
}

ElfFile *elf_file_open(const char *path, GError **error)
{
    g_autoptr(ElfFile) file = g_new0(ElfFile, 1);
    /* A log may name anything, and merely opening a device can set it off. */
    if (g_file_test(path, G_FILE_TEST_EXISTS) && !g_file_test(path, G_FILE_TEST_IS_REGULAR)) {
        file->fd = -1;
        (void)FAIL(error, INPUT, "is not a Linux program or library");
        return NULL;
    }
    file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    return read_head(file, error) ? g_steal_pointer(&file) : NULL;
}

ElfFile *elf_file_open_debug_part(const ElfFile *file)
{
    g_autofree char *path =
        g_strdup_printf("/usr/lib/debug/.build-id/%.2s/%s.debug", file->id, file->id + 2);
    g_autoptr(ElfFile) part = elf_file_open(path, NULL);
    return part && g_str_equal(part->id, file->id) ? g_steal_pointer(&part) : NULL;
}

void elf_file_free(ElfFile *file)
{
    elf_end(file->elf);
    if (file->fd >= 0)
        close(file->fd);
    g_free(file->id);
    g_free(file);
}

const guint8 *elf_file_code(const ElfFile *file, guint64 start, guint64 end)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
        GElf_Shdr head;
        if (!gelf_getshdr(section, &head) || head.sh_type != SHT_PROGBITS ||
            !(head.sh_flags & SHF_EXECINSTR) || start < head.sh_addr || end < start ||
            end - head.sh_addr > head.sh_size)
            continue;
        const Elf_Data *code = elf_getdata(section, NULL);
        if (code && code->d_buf && end - head.sh_addr <= code->d_size)
            return (const guint8 *)code->d_buf + (start - head.sh_addr);
    }
    return NULL;
}

gboolean elf_file_is_x86_64(const ElfFile *file)
{
    GElf_Ehdr head;
    return gelf_getehdr(file->elf, &head) && head.e_machine == EM_X86_64;
}
