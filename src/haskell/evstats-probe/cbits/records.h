/* Writes the records that evstats's docs/record-format.md defines. */
#include <errno.h>
#include <string.h>

/* A tag, then figures or names of at most 17 characters, each after a space. */
enum {
    RECORD_BYTES = 8 + 18 * (2 + MAX_COUNTERS)
};

/* Each writer returns the address after what it wrote. snprintf would cost as much as a clock. */
static char *put_figure(char *to, bool known, bool negative, uint64_t magnitude)
{
    *to++ = ' ';
    if (!known) {
        *to++ = '?';
        return to;
    }
    if (negative)
        *to++ = '-';
    for (int shift = (63 - __builtin_clzll(magnitude | 1U)) & ~3; shift >= 0; shift -= 4)
        *to++ = "0123456789abcdef"[magnitude >> shift & 15U];
    return to;
}

static char *put_name(char *to, const char *name)
{
    *to++ = ' ';
    for (; *name; name++)
        *to++ = (char)(*name == '-' ? '_' : *name);
    return to;
}

static void post_names(Capability *cap)
{
    static _Thread_local unsigned named_in_log;

    if (chosen_count == 0 || named_in_log == log_number)
        return;
    named_in_log = log_number;
    char record[RECORD_BYTES] = "evs1n";
    char *end = record + strlen(record);
    for (size_t i = 0; i < chosen_count; i++)
        end = put_name(end, chosen[i]->name);
    real_message(cap, record);
}

/* Posts what a paused meter holds, and resets it. */
static void post_record(Capability *cap, char kind, struct meter *meter,
                        struct figure alloc_counter)
{
    if (logging()) {
        int saved_errno = errno;
        set_up_once();
        post_names(cap);

        char record[RECORD_BYTES] = {'e', 'v', 's', '1', kind};
        char *end = put_figure(record + 5, meter->cpu_ns.known, false, meter->cpu_ns.value);
        uint64_t bytes = meter->alloc_start_bytes.value - alloc_counter.value;
        bool set_back = bytes > INT64_MAX;
        bool exact = meter->alloc_start_bytes.known && alloc_counter.known && !lost_a_chunk;
        end = put_figure(end, exact, set_back, set_back ? -bytes : bytes);
        for (size_t i = 0; i < chosen_count; i++)
            end = put_figure(end, meter->has_counts, false, meter->counts[i]);
        real_message(cap, record);
        errno = saved_errno;
    }
    reset_meter(meter, alloc_counter);
}

static void post_wait(Capability *cap, uint64_t wait_ns)
{
    int saved_errno = errno;
    char record[RECORD_BYTES] = "evs1w";
    put_figure(record + 5, true, false, wait_ns);
    real_message(cap, record);
    errno = saved_errno;
}
