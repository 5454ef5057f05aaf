/*
 * The runtime's side: which of its calls are wrapped, and what may be asked of it. The list of
 * linker options in evstats-probe.cabal names the same functions.
 */
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define WRAPPER(name) __asm__("__wrap_" #name)
#define ORIGINAL(name) __asm__("__real_" #name)
/* Weak, for functions that only some runtimes have. The others never call the wrapper. */
#define OPTIONAL(name) ORIGINAL(name) __attribute__((weak))
/* A package is also built as a shared library, from which the runtime hides these. */
#ifdef EVSTATS_PROBE_IS_PACKAGE
#define STATIC_ONLY(name) OPTIONAL(name)
#else
#define STATIC_ONLY(name) ORIGINAL(name)
#endif
#define CALLED_FROM_ASSEMBLY __attribute__((used, visibility("hidden")))

StgRegTable *real_run(StgFunPtr code, StgRegTable *registers) STATIC_ONLY(StgRun);
void *real_suspend(StgRegTable *registers, bool interruptible) ORIGINAL(suspendThread);
StgRegTable *real_resume(void *token) ORIGINAL(resumeThread);
void real_call_in(StgTSO *thread, HaskellObj *result, Capability **cap)
    ORIGINAL(scheduleWaitThread);
void real_minor_gc(void) ORIGINAL(performGC);
void real_major_gc(void) ORIGINAL(performMajorGC);
void real_blocking_gc(void) OPTIONAL(performBlockingMajorGC);
void real_message(Capability *cap, char *text) OPTIONAL(traceUserMsg);
void real_marker(Capability *cap, char *text) OPTIONAL(traceUserMarker);
void real_binary(Capability *cap, uint8_t *bytes, size_t size) OPTIONAL(traceUserBinaryMsg);
void real_grow_stack(Capability *cap, StgTSO *thread) STATIC_ONLY(threadStackOverflow);
bool real_start_log(const EventLogWriter *writer) ORIGINAL(startEventLogging);
/* The options ask for these two with -u, since a weak reference pulls nothing from a static libc.
 */
int real_sigaction(int number, const struct sigaction *action, struct sigaction *old)
    OPTIONAL(sigaction);
sighandler_t real_signal(int number, sighandler_t handler) OPTIONAL(signal);

StgRegTable *evstats_run(StgFunPtr code, StgRegTable *registers) WRAPPER(StgRun);
void *evstats_suspend(StgRegTable *registers, bool interruptible) WRAPPER(suspendThread);
StgRegTable *evstats_resume(void *token) WRAPPER(resumeThread);
void evstats_call_in(StgTSO *thread, HaskellObj *result, Capability **cap)
    WRAPPER(scheduleWaitThread);
void evstats_minor_gc(void) WRAPPER(performGC);
void evstats_major_gc(void) WRAPPER(performMajorGC);
void evstats_blocking_gc(void) WRAPPER(performBlockingMajorGC);
void evstats_grow_stack(Capability *cap, StgTSO *thread) WRAPPER(threadStackOverflow);
bool evstats_start_log(const EventLogWriter *writer) WRAPPER(startEventLogging);
int evstats_sigaction(int number, const struct sigaction *action, struct sigaction *old)
    WRAPPER(sigaction);
sighandler_t evstats_signal(int number, sighandler_t handler) WRAPPER(signal);

CALLED_FROM_ASSEMBLY void evstats_message(Capability *cap, char *text, const StgWord *hp);
CALLED_FROM_ASSEMBLY void evstats_marker(Capability *cap, char *text, const StgWord *hp);
CALLED_FROM_ASSEMBLY void evstats_binary(Capability *cap, uint8_t *bytes, size_t size,
                                         const StgWord *hp);
CALLED_FROM_ASSEMBLY void evstats_set_counter(StgRegTable *registers, uint64_t value,
                                              const StgWord *hp);

/*
 * A running thread's allocation counter lags behind its heap pointer, Hp, which lives in a machine
 * register. These wrappers pass it on. The last one wraps a primop, which is entered by a jump
 * with its argument in rbx and the register table in r13.
 */
#define STUB(name, code) \
    __asm__(".pushsection .text\n.p2align 4\n.globl __wrap_" #name "\n.type __wrap_" #name \
            ", %function\n__wrap_" #name ":\n" code "\n.popsection")

#if defined(__x86_64__)
#define KNOWS_HEAP_POINTER true
STUB(traceUserMsg, "mov %r12, %rdx; jmp evstats_message");
STUB(traceUserMarker, "mov %r12, %rdx; jmp evstats_marker");
STUB(traceUserBinaryMsg, "mov %r12, %rcx; jmp evstats_binary");
STUB(stg_setThreadAllocationCounterzh,
     "push %rbp; mov %rsp, %rbp; and $-16, %rsp;"
     "mov %r13, %rdi; mov %rbx, %rsi; mov %r12, %rdx; call evstats_set_counter;"
     "leave; jmp __real_stg_setThreadAllocationCounterzh@PLT");
#else
#define KNOWS_HEAP_POINTER false
STUB(traceUserMsg, "mov x2, xzr; b evstats_message");
STUB(traceUserMarker, "mov x2, xzr; b evstats_marker");
STUB(traceUserBinaryMsg, "mov x3, xzr; b evstats_binary");
STUB(stg_setThreadAllocationCounterzh, "b __real_stg_setThreadAllocationCounterzh");
#endif

/*
 * Without its linker options nothing calls the probe, and the linker would drop it in silence. It
 * keeps a constructor, though, and names it when it cannot find __real_StgRun.
 */
__attribute__((constructor)) static void evstats_probe_needs_its_linker_options(void)
{
    static volatile bool never;
    if (never)
        real_run(NULL, NULL);
}

/* The start of the runtime's opaque Capability. */
struct capability_head {
    StgFunTable functions;
    StgRegTable registers;
};

static Capability *capability_of(StgRegTable *registers)
{
    return (Capability *)((char *)registers - offsetof(struct capability_head, registers));
}

/* A record is a user event, and only scheduler events can say whose it is. */
static bool logging(void)
{
    return RtsFlags.TraceFlags.user && RtsFlags.TraceFlags.scheduler &&
           eventLogStatus() == EVENTLOG_RUNNING;
}
