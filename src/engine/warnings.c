#include "warnings.h"

#include "describe.h"
#include "report/builder.h"

#include <inttypes.h>

#define MAX_NAMED_WINDOWS 5
#define MAX_QUOTED_CHARACTERS 60

/* A list that names its first few items and counts the others. */
typedef struct {
    GString *text;
    guint64 count;
} List;

static void list_add(List *list, const char *item, guint limit)
{
    if (!list->text)
        list->text = g_string_new(NULL);
    if (list->count++ >= limit)
        return;
    gboolean is_long = g_utf8_strlen(item, -1) > MAX_QUOTED_CHARACTERS;
    g_string_append(list->text, list->count > 1 ? ", \"" : "\"");
    g_string_append_len(list->text, item,
                        is_long ? g_utf8_offset_to_pointer(item, MAX_QUOTED_CHARACTERS) - item
                                : -1);
    g_string_append(list->text, is_long ? "...\"" : "\"");
}

static char *list_finish(List *list, guint limit)
{
    if (!list->text)
        return g_strdup("none");
    if (list->count > limit)
        g_string_append_printf(list->text, " and %" PRIu64 " more", list->count - limit);
    return g_string_free(list->text, FALSE);
}

/* Names the windows for which `amount` is not 0, and adds those up. */
static char *list_windows(const Engine *engine,
                          guint64 (*amount)(const Engine *, const WindowParts *), guint64 *total)
{
    List list = {0};
    *total = 0;
    for (guint32 index = 0; index < reported_count(engine); index++) {
        const WindowParts *window = reported_window(engine, index);
        *total += amount(engine, window);
        if (amount(engine, window))
            list_add(&list, list.count < MAX_NAMED_WINDOWS ? window->window.name : "",
                     MAX_NAMED_WINDOWS);
    }
    return list_finish(&list, MAX_NAMED_WINDOWS);
}

static char *list_strings(char *const *strings)
{
    guint count = g_strv_length((char **)strings);
    List list = {0};
    for (guint i = 0; i < count; i++)
        list_add(&list, strings[i], count);
    return list_finish(&list, count);
}

static guint64 unclosed_of(G_GNUC_UNUSED const Engine *engine, const WindowParts *window)
{
    return window->window.is_selected ? window->starts.unclosed : 0;
}

static guint64 unopened_of(G_GNUC_UNUSED const Engine *engine, const WindowParts *window)
{
    return window->window.is_selected ? window->starts.unopened : 0;
}

static guint64 guesses_of(G_GNUC_UNUSED const Engine *engine, const WindowParts *window)
{
    return window->window.is_selected && window->doubts.has_guesses;
}

static guint64 reversals_of(G_GNUC_UNUSED const Engine *engine, const WindowParts *window)
{
    return window->window.is_selected && window->doubts.is_reversed;
}

static guint64 doubts_of(G_GNUC_UNUSED const Engine *engine, const WindowParts *window)
{
    return window->window.is_selected && !window->doubts.is_reversed &&
           doubts_allow_only_counts(&window->doubts);
}

static guint64 false_exacts_of(const Engine *engine, const WindowParts *window)
{
    return window->window.is_selected && has_false_bytes(engine, window);
}

static guint64 one_of(G_GNUC_UNUSED const Engine *engine, G_GNUC_UNUSED const WindowParts *window)
{
    return 1;
}

/* Not the runtime's own timer for flushing, whose traps are too many for a warning: docs/logs.md.
 */
#define KEEP_EVENTS \
    "Let the program exit normally (handle SIGTERM). From GHC 9.2 on, it can also call " \
    "Debug.Trace.flushEventLog from time to time"

static void warn_of_cut(const Engine *engine, Report *report)
{
    const LogInfo *log = &engine->log;
    if (!log->events) {
        report_warn(report, "cut",
                    "the log has a header but no events: they never left the runtime's "
                    "buffers. " KEEP_EVENTS);
        return;
    }
    g_autofree char *lack =
        log->cut_bytes
            ? g_strdup_printf(", %" PRIu64 " bytes before its last block's end", log->cut_bytes)
            : g_strdup("");
    report_warn(report, "cut",
                "the log is cut at byte %" PRIu64
                "%s. What the runtime had not yet written is lost too "
                "(up to 2 MiB per capability); samples that depend on it are left out",
                log->size_bytes, lack);
}

static void warn_of_losses(const Engine *engine, Report *report)
{
    const LogInfo *log = &engine->log;
    if (log->unpacking_fault)
        report_warn(report, "damaged", "decompression stopped after %" PRIu64 " bytes: %s",
                    log->size_bytes, log->unpacking_fault);
    if (log->cut)
        warn_of_cut(engine, report);
    for (guint i = 0; i < MIN(log->damaged_places, MAX_LISTED_DAMAGE); i++)
        report_warn(report, "damaged",
                    "the log is damaged at byte %" PRIu64 ": %s. %" PRIu64
                    " bytes were skipped, and samples that depend on them are left out",
                    log->damage[i].offset, log->damage[i].reason, log->damage[i].bytes);
    if (log->damaged_places > MAX_LISTED_DAMAGE)
        report_warn(report, "damaged",
                    "it is damaged in %" PRIu64 " places, and %" PRIu64
                    " bytes were skipped in all",
                    log->damaged_places, log->damaged_bytes);
    if (engine->threads.unexplained_gaps && !log->cut && !log->damaged_places)
        report_warn(report, "damaged",
                    "events are missing: a thread turned up out of turn %" PRIu64
                    " times, and its open windows were left out",
                    engine->threads.unexplained_gaps);
    if (has_ragged_end(engine))
        report_warn(report, "stopped",
                    "reading was stopped before every capability had written its events; samples "
                    "that depend on those are left out");
    if (log->runs > 1)
        report_warn(report, "several_runs",
                    "the file joins the logs of %u runs, which are added up", log->runs);
}

static void warn_of_windows(const Engine *engine, Report *report,
                            guint64 (*amount)(const Engine *, const WindowParts *),
                            const char *code, const char *text)
{
    guint64 total;
    g_autofree char *names = list_windows(engine, amount, &total);
    if (total)
        report_warn(report, code, "%s: %s", text, names);
}

static void warn_of_pairing(const Engine *engine, Report *report)
{
    guint64 count;
    g_autofree char *unclosed = list_windows(engine, unclosed_of, &count);
    if (count)
        report_warn(report, "unclosed",
                    "%" PRIu64 " unclosed (a START without an END), left out: %s", count, unclosed);
    g_autofree char *unopened = list_windows(engine, unopened_of, &count);
    if (count)
        report_warn(report, "unopened",
                    "%" PRIu64 " unopened (an END without a START), left out: %s", count, unopened);
    if (engine->pairing.unopened_spans)
        report_warn(report, "unopened", "%" PRIu64 " unopened (a span's end without its beginning)",
                    engine->pairing.unopened_spans);
    warn_of_windows(engine, report, guesses_of, "guessed",
                    "several samples were open at once with no thread or id to tell them apart, so "
                    "figures of single samples are left out");
    warn_of_windows(
        engine, report, reversals_of, "reversed",
        "the END came before the START every time, as lazy evaluation can have it, so there "
        "are no samples of");
    warn_of_windows(
        engine, report, doubts_of, "guessed",
        "a window that may be recursive lost an END, and the log cannot tell which one, so "
        "only counts are given");
    warn_of_windows(
        engine, report, false_exacts_of, "counter_set",
        "the program sets its allocation counter (setAllocationCounter) inside these windows, "
        "so they have no exact bytes without the probe");
    if (engine->threads.are_unordered)
        report_warn(
            report, "guessed",
            "threads moved between capabilities, and a patched GHC's log cannot be put in order "
            "without scheduler events: only counts are given");
    if (engine->untimed_calls)
        report_warn(report, "untimed_calls",
                    "cpu leaves out the C side of %" PRIu64
                    " foreign call(s): a callback restarts the patched GHC's clock",
                    engine->untimed_calls);
}

static void warn_of_no_windows(const Engine *engine, Report *report)
{
    const LogInfo *log = &engine->log;
    g_autofree char *examples = list_strings(log->examples);
    if (engine->log.is_of_compiler)
        report_warn(
            report, "no_windows",
            "no windows: this is GHC's own log, which marks its passes only with -ddump-timings");
    else if (log->other_messages)
        report_warn(
            report, "no_windows",
            "no windows: no message is a marker (--start and --end name other spellings). The log "
            "has %" PRIu64 ", which begin: %s",
            log->other_messages, examples);
    else if (log->stopped)
        report_warn(report, "no_windows",
                    "no windows so far: the runtime holds up to 2 MiB of events per capability, "
                    "until something flushes its log");
    else if (engine->log.cut && engine->log.events)
        report_warn(report, "no_windows",
                    "no windows: if the program was killed, its markers were lost in the runtime's "
                    "buffers. " KEEP_EVENTS);
    else if (engine->log.events)
        report_warn(report, "no_windows",
                    "no windows: the log has no user messages. Put traceEventIO \"START:name\" and "
                    "\"END:name\" around the code, and run it with +RTS -l");
}

static gboolean matches_any_window(const Engine *engine, const char *glob)
{
    for (guint32 id = 0; id < engine->windows.count; id++) {
        const WindowParts *window = window_at(engine, id);
        if (window->window.is_selected && g_pattern_match_simple(glob, window->window.name))
            return TRUE;
    }
    return FALSE;
}

static void warn_of_filters(const Engine *engine, Report *report)
{
    for (char **glob = engine->options.filters.window_globs; glob && *glob; glob++) {
        if (matches_any_window(engine, *glob))
            continue;
        guint64 count;
        g_autofree char *names = list_windows(engine, one_of, &count);
        report_warn(report, "no_match", "no window matches \"%s\"; the log has: %s", *glob, names);
    }
    if (engine->selection.dropped_count && !engine->selection.kept_count) {
        char *const *threads = engine->selection.dropped_threads;
        g_autofree char *names = list_strings(threads);
        report_warn(report, "no_match",
                    "no sample matches --thread, --from and --to. The log has %" PRIu64
                    " in %.6g s, on these threads: %s%s",
                    engine->selection.dropped_count, (double)engine->log.duration_ns / 1e9, names,
                    threads[MAX_DROPPED_THREADS - 1] ? ", ..." : "");
    }
}

void add_warnings(const Engine *engine, Report *report)
{
    warn_of_losses(engine, report);
    warn_of_pairing(engine, report);
    if (engine->options.is_by_interval)
        return;
    if (engine->cut_off_count)
        report_warn(report, "still_open",
                    "%" PRIu64 " still open when reading was stopped, left out",
                    engine->cut_off_count);
    if (!engine->windows.count) {
        warn_of_no_windows(engine, report);
        return;
    }
    warn_of_filters(engine, report);
    if (!report->has_threads)
        report_warn(
            report, "no_threads",
            "the log has no scheduler events, so there are no threads and no CPU time; plain "
            "+RTS -l records them");
    else if (report->is_timed && !engine->pauses.gc_count && report->is_complete)
        report_warn(
            report, "no_gc",
            "the log has no GC events, so \"runnable\" includes GC, and allocation has no range");
}
