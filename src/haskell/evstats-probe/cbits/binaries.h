/* Which loaded file an address lies in, and how evstats can know that file again. */
#include <elf.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_BUILD_ID_BYTES = 64,
    FINGERPRINT_BYTES = 4096,
};

/* A copy of what the loader knows. It holds until a library is unloaded. */
struct binary {
    uintptr_t bias; /* an address in memory, less that in the file */
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const char *name; /* empty for the program */
    unsigned long long unloads;
};

struct identity {
    bool is_build_id; /* else a fingerprint */
    size_t length;
    uint8_t bytes[MAX_BUILD_ID_BYTES];
};

static uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t length)
{
    for (const uint8_t *byte = bytes; length > 0; length--)
        hash = (hash ^ *byte++) * UINT64_C(0x100000001b3);
    return hash;
}

static const uint8_t *segment_bytes(const struct binary *binary, const ElfW(Phdr) * segment)
{
    return (const uint8_t *)(binary->bias + segment->p_vaddr); /* NOLINT(performance-*) */
}

static bool is_code(const ElfW(Phdr) * segment)
{
    return segment->p_type == PT_LOAD && (segment->p_flags & PF_X);
}

struct binary_search {
    uintptr_t address;
    bool (*visit)(const struct binary *binary, void *data);
    void *data;
};

static int visit_if_it_holds_address(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    const struct binary_search *search = data;
    struct binary binary = {info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum,
                            info->dlpi_name ? info->dlpi_name : "", info->dlpi_subs};
    for (size_t i = 0; i < binary.segment_count; i++) {
        const ElfW(Phdr) *segment = &binary.segments[i];
        if (is_code(segment) && search->address - binary.bias - segment->p_vaddr < segment->p_memsz)
            return search->visit(&binary, search->data);
    }
    return 0;
}

/* Calls visit(), which returns true, if the address is in a file. That stays loaded meanwhile. */
static void visit_binary_at(uintptr_t address, bool (*visit)(const struct binary *, void *),
                            void *data)
{
    dl_iterate_phdr(visit_if_it_holds_address, &(struct binary_search){address, visit, data});
}

static bool find_build_id(const uint8_t *notes, size_t size, size_t alignment,
                          struct identity *identity)
{
    for (size_t place = 0; place + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + place);
        size_t text = (place + sizeof *note + note->n_namesz + alignment - 1) & -alignment;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
            text + note->n_descsz <= size && memcmp(note + 1, "GNU", sizeof "GNU") == 0 &&
            note->n_descsz > 0 && note->n_descsz <= MAX_BUILD_ID_BYTES) {
            *identity = (struct identity){.is_build_id = true, .length = note->n_descsz};
            for (size_t i = 0; i < identity->length; i++)
                identity->bytes[i] = notes[text + i];
            return true;
        }
        place = (text + note->n_descsz + alignment - 1) & -alignment;
    }
    return false;
}

/* Some linkers write no build id. docs/record-format.md defines the fingerprint. */
static struct identity identify(const struct binary *binary)
{
    struct identity identity = {.length = sizeof(uint64_t)};
    const ElfW(Phdr) *end = binary->segments + binary->segment_count;
    for (const ElfW(Phdr) *segment = binary->segments; segment < end; segment++)
        if (segment->p_type == PT_NOTE &&
            find_build_id(segment_bytes(binary, segment), segment->p_filesz,
                          segment->p_align == 8 ? 8 : 4, &identity))
            return identity;

    uint64_t hash = 0;
    for (const ElfW(Phdr) *segment = binary->segments; segment < end; segment++) {
        if (!is_code(segment) || !(segment->p_flags & PF_R))
            continue;
        size_t first = segment->p_offset ? 0 : sizeof(ElfW(Ehdr)); /* strip changes that */
        hash += segment->p_filesz;
        for (size_t i = first; i < segment->p_filesz;
             i += segment->p_filesz / FINGERPRINT_BYTES + 1)
            hash = hash_bytes(hash, segment_bytes(binary, segment) + i, 1);
    }
    for (size_t i = 0; i < identity.length; i++)
        identity.bytes[i] = (uint8_t)(hash >> (56 - 8 * i));
    return identity;
}

/* For the caller to free. NULL if there is no such file, as for the kernel's own code. */
static char *find_path(const struct binary *binary)
{
    if (*binary->name && !strchr(binary->name, '/'))
        return NULL;
    return realpath(*binary->name ? binary->name : "/proc/self/exe", NULL);
}
