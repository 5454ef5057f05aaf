/* What a reader of the report has to know of the log behind it. */
#include "summary.h"
#include "windows.h"

#include <inttypes.h>

#define MAX_NAMED_WINDOWS 5
#define MAX_QUOTED_CHARACTERS 60

G_GNUC_PRINTF(3, 4) static void warn(Analysis *analysis, const char *code, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    Warning warning = {code, g_strdup_vprintf(format, arguments)};
    va_end(arguments);
    g_array_append_val(analysis->report->warnings, warning);
}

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
static char *list_windows(Analysis *analysis, guint64 (*amount)(const Window *), guint64 *total)
{
    List list = {0};
    *total = 0;
    for (guint32 id = 0; id < analysis->window_count; id++) {
        Window *window = window_at(analysis, id);
        *total += amount(window);
        if (amount(window))
            list_add(&list, list.count < MAX_NAMED_WINDOWS ? window_name(analysis, window) : "",
                     MAX_NAMED_WINDOWS);
    }
    return list_finish(&list, MAX_NAMED_WINDOWS);
}

static char *list_strings(char *const *strings, guint count)
{
    List list = {0};
    for (guint i = 0; i < count; i++)
        list_add(&list, strings[i], count);
    return list_finish(&list, count);
}

static guint64 unclosed_of(const Window *window)
{
    return window->is_selected ? window->unclosed : 0;
}

static guint64 unopened_of(const Window *window)
{
    return window->is_selected ? window->unopened : 0;
}

static guint64 guesses_of(const Window *window)
{
    return window->is_selected && window->has_guesses;
}

static guint64 reversals_of(const Window *window)
{
    return window->is_selected && window->is_reversed;
}

static guint64 doubts_of(const Window *window)
{
    return window->is_selected && !window->is_reversed && window_is_in_doubt(window);
}

static guint64 false_exacts_of(const Window *window)
{
    return window->is_selected && window->has_false_exact;
}

static guint64 one_of(G_GNUC_UNUSED const Window *window)
{
    return 1;
}

/* A timer that flushes races with an unthreaded runtime, and stops after 0.3 s of idleness. */
#define KEEP_EVENTS \
    "Let the program exit normally (handle SIGTERM). From GHC 9.2 on, it can also call " \
    "Debug.Trace.flushEventLog, or, only if built with -threaded, run with " \
    "+RTS --eventlog-flush-interval=0.1"

static void warn_of_cut(Analysis *analysis)
{
    const LogInfo *log = &analysis->report->log;
    if (!log->events) {
        warn(analysis, "cut",
             "the log has a header but no events: they never left the runtime's "
             "buffers. " KEEP_EVENTS);
        return;
    }
    g_autofree char *lack =
        log->cut_bytes
            ? g_strdup_printf(", %" PRIu64 " bytes before its last block's end", log->cut_bytes)
            : g_strdup("");
    warn(analysis, "cut",
         "the log is cut at byte %" PRIu64 "%s. What the runtime had not yet written is lost too "
         "(up to 2 MiB per capability); samples that depend on it are left out",
         log->size_bytes, lack);
}

static void warn_of_losses(Analysis *analysis)
{
    const LogInfo *log = &analysis->report->log;
    if (log->unpacking_fault)
        warn(analysis, "damaged", "decompression stopped after %" PRIu64 " bytes: %s",
             log->size_bytes, log->unpacking_fault);
    if (log->cut)
        warn_of_cut(analysis);
    for (guint i = 0; i < MIN(log->damaged_places, MAX_LISTED_DAMAGE); i++)
        warn(analysis, "damaged",
             "the log is damaged at byte %" PRIu64 ": %s. %" PRIu64
             " bytes were skipped, and samples that depend on them are left out",
             log->damage[i].offset, log->damage[i].reason, log->damage[i].bytes);
    if (log->damaged_places > MAX_LISTED_DAMAGE)
        warn(analysis, "damaged",
             "it is damaged in %" PRIu64 " places, and %" PRIu64 " bytes were skipped in all",
             log->damaged_places, log->damaged_bytes);
    if (analysis->unexplained_gaps && !log->cut && !log->damaged_places)
        warn(analysis, "damaged",
             "events are missing: a thread turned up out of turn %" PRIu64
             " times, and its open windows were left out",
             analysis->unexplained_gaps);
    if (log->runs > 1)
        warn(analysis, "several_runs", "the file joins the logs of %u runs, which are added up",
             log->runs);
}

static void warn_of_pairing(Analysis *analysis)
{
    guint64 count;
    g_autofree char *unclosed = list_windows(analysis, unclosed_of, &count);
    if (count)
        warn(analysis, "unclosed", "%" PRIu64 " unclosed (a START without an END), left out: %s",
             count, unclosed);
    g_autofree char *unopened = list_windows(analysis, unopened_of, &count);
    if (count)
        warn(analysis, "unopened", "%" PRIu64 " unopened (an END without a START), left out: %s",
             count, unopened);
    if (analysis->unopened_spans)
        warn(analysis, "unopened", "%" PRIu64 " unopened (a span's end without its beginning)",
             analysis->unopened_spans);
    g_autofree char *guessed = list_windows(analysis, guesses_of, &count);
    if (count)
        warn(analysis, "guessed",
             "several samples were open at once with no thread or id to tell them apart, so "
             "figures of single samples are left out: %s",
             guessed);
    g_autofree char *reversed = list_windows(analysis, reversals_of, &count);
    if (count)
        warn(analysis, "reversed",
             "the END came before the START every time, as lazy evaluation can have it, so there "
             "are no samples of: %s",
             reversed);
    g_autofree char *doubted = list_windows(analysis, doubts_of, &count);
    if (count)
        warn(analysis, "guessed",
             "a window that may be recursive lost an END, and the log cannot tell which one, so "
             "only counts are given: %s",
             doubted);
    g_autofree char *withdrawn = list_windows(analysis, false_exacts_of, &count);
    if (count)
        warn(analysis, "counter_set",
             "the program sets its allocation counter (setAllocationCounter) inside these windows, "
             "so they have no exact bytes without the probe: %s",
             withdrawn);
    if (analysis->has_unordered_threads)
        warn(analysis, "guessed",
             "threads moved between capabilities, and a patched GHC's log cannot be put in order "
             "without scheduler events: only counts are given");
    if (analysis->untimed_calls)
        warn(analysis, "untimed_calls",
             "cpu leaves out the C side of %" PRIu64
             " foreign call(s): a callback restarts the patched GHC's clock",
             analysis->untimed_calls);
}

static void warn_of_no_windows(Analysis *analysis)
{
    LogInfo *markers = &analysis->report->log;
    g_autofree char *examples = list_strings(markers->examples, g_strv_length(markers->examples));
    if (analysis->report->log.is_of_compiler)
        warn(analysis, "no_windows",
             "no windows: this is GHC's own log, which marks its passes only with -ddump-timings");
    else if (markers->other_messages)
        warn(analysis, "no_windows",
             "no windows: no message is a marker (--start and --end name other spellings). The log "
             "has %" PRIu64 ", which begin: %s",
             markers->other_messages, examples);
    else if (analysis->report->log.cut && analysis->report->log.events)
        warn(analysis, "no_windows",
             "no windows: if the program was killed, its markers were lost in the runtime's "
             "buffers. " KEEP_EVENTS);
    else if (analysis->report->log.events)
        warn(analysis, "no_windows",
             "no windows: the log has no user messages. Put traceEventIO \"START:name\" and "
             "\"END:name\" around the code, and run it with +RTS -l");
}

static gboolean matches_any_window(Analysis *analysis, const char *glob)
{
    for (guint32 id = 0; id < analysis->window_count; id++) {
        Window *window = window_at(analysis, id);
        if (window->is_selected && g_pattern_match_simple(glob, window_name(analysis, window)))
            return TRUE;
    }
    return FALSE;
}

static void warn_of_filters(Analysis *analysis)
{
    for (char **glob = analysis->options->filters.window_globs; glob && *glob; glob++) {
        if (matches_any_window(analysis, *glob))
            continue;
        guint64 count;
        g_autofree char *names = list_windows(analysis, one_of, &count);
        warn(analysis, "no_match", "no window matches \"%s\"; the log has: %s", *glob, names);
    }
    if (analysis->dropped_samples && !analysis->kept_samples) {
        GPtrArray *threads = analysis->dropped_threads;
        g_autofree char *names = list_strings((char **)threads->pdata, threads->len);
        warn(analysis, "no_match",
             "no sample matches --thread, --from and --to. The log has %" PRIu64
             " in %.6g s, on these threads: %s%s",
             analysis->dropped_samples, (double)analysis->report->log.duration_ns / 1e9, names,
             threads->len == MAX_FILTER_EXAMPLES ? ", ..." : "");
    }
}

void add_warnings(Analysis *analysis)
{
    const Report *report = analysis->report;
    warn_of_losses(analysis);
    warn_of_pairing(analysis);
    if (!analysis->window_count) {
        warn_of_no_windows(analysis);
        return;
    }
    warn_of_filters(analysis);
    if (!report->has_threads)
        warn(analysis, "no_threads",
             "the log has no scheduler events, so there are no threads and no CPU time; plain "
             "+RTS -l records them");
    else if (report->is_timed && !analysis->has_collections && report->is_complete)
        warn(analysis, "no_gc",
             "the log has no GC events, so \"runnable\" includes GC, and allocation has no range");
}
