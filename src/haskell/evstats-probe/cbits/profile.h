/* Writes the sampler's hits as records, each after one that names its binary. */
#include <stdlib.h>
#include <string.h>

enum {
    MAX_RECORD_TICKS = 0xff,
    REMEMBERED_BINARIES = 8,
};

/* A binary that this OS thread has named. */
struct named_binary {
    const void *segments;
    unsigned long long unloads;
    unsigned log_number;
    uint32_t key;
};

struct placed_hit {
    Capability *cap;
    uint32_t key; /* 0 outside any binary */
    uintptr_t address;
};

static char *put_byte(char *to, uint8_t byte)
{
    *to++ = "0123456789abcdef"[byte >> 4];
    *to++ = "0123456789abcdef"[byte & 15U];
    return to;
}

static char *put_path(char *to, const char *path)
{
    *to++ = ' ';
    for (const uint8_t *byte = (const uint8_t *)path; *byte; byte++) {
        bool is_plain = *byte > ' ' && *byte <= '~' && *byte != '%';
        *to++ = (char)(is_plain ? *byte : '%');
        if (!is_plain)
            to = put_byte(to, *byte);
    }
    return to;
}

/* Returns the binary's key, or 0 without memory. */
static uint32_t post_binary(Capability *cap, const struct binary *binary)
{
    struct identity identity = identify(binary);
    uint32_t key = (uint32_t)(hash_bytes(0, identity.bytes, identity.length) >> 16) | 1U;
    char *found = find_path(binary);
    const char *path = found ? found : *binary->name ? binary->name : "?";
    char *record = calloc(1, RECORD_BYTES + 2 * MAX_BUILD_ID_BYTES + 3 * strlen(path));
    if (record) {
        char *end = put_figure(stpcpy(record, "evs1b"), true, false, key);
        end = put_name(end, *binary->name ? "library" : "program");
        end = stpcpy(end, identity.is_build_id ? " " : " x");
        for (size_t i = 0; i < identity.length; i++)
            end = put_byte(end, identity.bytes[i]);
        put_path(end, path);
        real_message(cap, record);
    } else {
        key = 0;
    }
    free(record);
    free(found);
    return key;
}

static bool place_hit(const struct binary *binary, void *data)
{
    static _Thread_local struct named_binary named[REMEMBERED_BINARIES];
    static _Thread_local unsigned named_count;

    struct placed_hit *hit = data;
    hit->address -= binary->bias;
    for (const struct named_binary *each = named; each < named + REMEMBERED_BINARIES; each++)
        if (each->segments == binary->segments && each->unloads == binary->unloads &&
            each->log_number == log_number)
            hit->key = each->key;
    if (!hit->key) {
        hit->key = post_binary(hit->cap, binary);
        named[named_count++ % REMEMBERED_BINARIES] =
            (struct named_binary){binary->segments, binary->unloads, log_number, hit->key};
    }
    return true;
}

static void post_hit(Capability *cap, struct hit hit)
{
    struct placed_hit placed = {.cap = cap, .address = hit.address};
    visit_binary_at(hit.address, place_hit, &placed);
    for (uint64_t ticks; hit.ticks > 0; hit.ticks -= ticks) {
        ticks = hit.ticks < MAX_RECORD_TICKS ? hit.ticks : MAX_RECORD_TICKS;
        char record[RECORD_BYTES] = "evs1p";
        char *end = put_figure(record + 5, true, false, placed.key);
        end = put_figure(end, true, false, placed.key ? placed.address : 0);
        put_figure(end, true, false, ticks);
        real_message(cap, record);
    }
}

/* Posts all that a paused meter holds, and resets it. */
static void post_meter(Capability *cap, char kind, struct meter *meter, struct figure alloc_counter)
{
    if (own_sampler.hit_count > meter->first_hit) {
        int saved_errno = errno;
        for (size_t i = meter->first_hit; i < own_sampler.hit_count && logging(); i++)
            post_hit(cap, own_sampler.hits[i]);
        own_sampler.hit_count = meter->first_hit;
        errno = saved_errno;
    }
    post_record(cap, kind, meter, alloc_counter);
}
