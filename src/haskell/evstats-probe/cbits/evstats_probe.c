/*
 * The evstats probe: logs the CPU time, allocation and perf counters of each Haskell thread,
 * and on request samples of where it runs.
 *
 * Name the package evstats-probe in build-depends, or else:
 *
 *     ghc -O Main.hs evstats_probe.c $(evstats instrument --ghc-options)
 *
 * The options make the linker send some of the runtime's calls through the wrappers below, so
 * the runtime must be linked statically. Records are user messages, described in evstats's
 * docs/record-format.md. Three rules keep the program and its log intact:
 *
 * - post only while this OS thread owns the capability, whose buffer has no lock;
 * - leave errno as it was, since it belongs to the Haskell thread;
 * - keep no pointer to a thread object, which moves at a collection.
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#endif

#include <Rts.h>

#if !defined(__linux__) || !(defined(__x86_64__) || defined(__aarch64__)) || \
    defined(UnregisterisedCompiler)
#error "The evstats probe needs Linux on x86-64 or AArch64"
#endif

/* Each part uses only those before it. "evstats instrument" writes them all as one file. */
// clang-format off
#include "figure.h"
#include "runtime.h"
#include "clock.h"
#include "counters.h"
#include "allocation.h"
#include "sampler.h"
#include "binaries.h"
#include "meter.h"
#include "records.h"
#include "profile.h"
// clang-format on

/* ---- Wrappers: slices and foreign calls ---- */

/* Spans the thread's safe foreign calls, after which it may be on another capability. */
StgRegTable *evstats_run(StgFunPtr code, StgRegTable *registers)
{
    struct figure alloc_counter = stopped_counter(registers->rCurrentTSO);
    alloc_counter.value += take_chunk_bytes(registers->rCurrentTSO->id);

    struct meter meter;
    struct meter *outer = current;
    meter.in_foreign_call = meter.rewinding = false;
    meter.first_hit = own_sampler.hit_count;
    reset_meter(&meter, alloc_counter);
    current = &meter;
    start_meter(&meter);

    registers = real_run(code, registers);

    pause_meter(&meter);
    post_meter(capability_of(registers), 's', &meter, stopped_counter(registers->rCurrentTSO));
    current = outer;
    return registers;
}

/* The bytecode interpreter makes foreign calls outside StgRun, with no meter. */
void *evstats_suspend(StgRegTable *registers, bool interruptible)
{
    struct meter *meter = current;
    if (!meter)
        return real_suspend(registers, interruptible);
    pause_meter(meter);
    post_meter(capability_of(registers), 's', meter, stopped_counter(registers->rCurrentTSO));
    meter->in_foreign_call = true;
    void *token = real_suspend(registers, interruptible);
    start_meter(meter);
    return token;
}

StgRegTable *evstats_resume(void *token)
{
    struct meter *meter = current;
    if (!meter)
        return real_resume(token);
    pause_meter(meter);
    uint64_t returned_ns = logging() ? read_wall_ns() : 0;
    StgRegTable *registers = real_resume(token);
    meter->in_foreign_call = false;
    if (returned_ns && logging())
        post_wait(capability_of(registers), read_wall_ns() - returned_ns);
    post_meter(capability_of(registers), 'f', meter, stopped_counter(registers->rCurrentTSO));
    start_meter(meter);
    return registers;
}

/* ---- Wrappers: what is no part of the foreign call that it happens in ---- */

static struct meter *leave_caller(void)
{
    struct meter *caller = current;
    if (caller)
        pause_meter(caller);
    current = NULL;
    return caller;
}

static void return_to_caller(struct meter *caller)
{
    current = caller;
    if (caller)
        start_meter(caller);
}

/* A callback runs a scheduler of its own, which may also run other threads and collections. */
void evstats_call_in(StgTSO *thread, HaskellObj *result, Capability **cap)
{
    struct meter *caller = leave_caller();
    real_call_in(thread, result, cap);
    return_to_caller(caller);
}

static void collect(void (*real_gc)(void))
{
    struct meter *caller = leave_caller();
    real_gc();
    return_to_caller(caller);
}

void evstats_minor_gc(void)
{
    collect(real_minor_gc);
}

void evstats_major_gc(void)
{
    collect(real_major_gc);
}

void evstats_blocking_gc(void)
{
    collect(real_blocking_gc);
}

/* ---- Wrappers: markers ---- */

/*
 * Posts the record that precedes a user event, unless C code logs it outside any thread. Returns
 * the meter to start once the event is posted, so that no window pays for writing the log.
 */
static struct meter *post_marker_record(Capability *cap, const StgWord *hp)
{
    struct meter *meter = current;
    if (!meter || meter->in_foreign_call || !logging())
        return NULL;
    pause_meter(meter);
    post_meter(cap, 'm', meter, running_counter(&((struct capability_head *)cap)->registers, hp));
    return meter;
}

static void post_text(void (*real_post)(Capability *, char *), Capability *cap, char *text,
                      const StgWord *hp)
{
    /* A window's END follows its bytes at once, and starts the meter again. */
    if (current && !current->in_foreign_call && strncmp(text, "evs1a ", 6) == 0)
        pause_meter(current);
    struct meter *meter = strncmp(text, "evs1", 4) == 0 ? NULL : post_marker_record(cap, hp);
    real_post(cap, text);
    if (meter)
        start_meter(meter);
}

void evstats_message(Capability *cap, char *text, const StgWord *hp)
{
    post_text(real_message, cap, text, hp);
}

void evstats_marker(Capability *cap, char *text, const StgWord *hp)
{
    post_text(real_marker, cap, text, hp);
}

void evstats_binary(Capability *cap, uint8_t *bytes, size_t size, const StgWord *hp)
{
    struct meter *meter = post_marker_record(cap, hp);
    real_binary(cap, bytes, size);
    if (meter)
        start_meter(meter);
}

/* ---- Wrappers: changes to the allocation counter and to the log ---- */

/* Evstats.hs sets the allocation counter to this just before it sets it back. */
#define REWIND_SIGNAL UINT64_C(0x6576737461747321)

/* When the program sets the counter, the meter's start moves along, so no figure changes. */
void evstats_set_counter(StgRegTable *registers, uint64_t value, const StgWord *hp)
{
    struct meter *meter = current;
    if (!meter)
        return;
    bool by_window = meter->rewinding || value == REWIND_SIGNAL;
    meter->rewinding = value == REWIND_SIGNAL;
    if (by_window)
        return;
    /* The primop takes Hp for the first free word, but it is the last used one. */
    struct figure before = running_counter(registers, hp);
    meter->alloc_start_bytes.value += value - sizeof(StgWord) - before.value;
    meter->alloc_start_bytes.known &= before.known;
}

void evstats_grow_stack(Capability *cap, StgTSO *thread)
{
    uint64_t before = stopped_counter(thread).value;
    real_grow_stack(cap, thread);
    if (!current && logging())
        keep_chunk(thread->id, before - stopped_counter(thread).value);
}

bool evstats_start_log(const EventLogWriter *writer)
{
    log_number++;
    return real_start_log(writer);
}

/* ---- Wrappers: the program's own signals ---- */

int evstats_sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    give_up_signal(number);
    return set_action(number, action, old);
}

sighandler_t evstats_signal(int number, sighandler_t handler)
{
    give_up_signal(number);
    return real_signal(number, handler);
}
