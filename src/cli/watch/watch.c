#include "watch.h"

#include "cli/reading.h"
#include "cli/terminal.h"
#include "cutter.h"
#include "evstats/error.h"
#include "pulse.h"

#include <sys/ioctl.h>

#define LOOK_US (50 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE_US (2 * G_TIME_SPAN_SECOND)
/* Redrawing and rewriting take at most about one part in so many of the time. */
#define REFRESH_COST_FACTOR 5

#define NOTHING_FLUSHES \
    "intervals will be late: nothing flushes the log. From GHC 9.2 on, a thread of the program " \
    "can call Debug.Trace.flushEventLog every 0.2 s"

typedef enum {
    SHOWS_JSON_LINES,
    SHOWS_TEXT,
    SHOWS_SCREEN,
    SHOWS_RUN_SO_FAR, /* in a file that is replaced */
} Showing;

typedef struct {
    const WatchOptions *options;
    Showing showing;
    Cutter *cutter;
    Engine *whole;  /* NULL for JSON */
    Screen *screen; /* or NULL */
    Report *last;   /* of JSON */
    Pulse pulse;
    gint64 began_us;
    const char *why_late; /* once it has been said */
    gboolean is_stale;    /* the screen or the file */
    gint64 next_refresh_us;
    struct winsize size;
} Watch;

static gboolean is_format(const ReportFormat *format, const char *name)
{
    return g_str_equal(format->name, name);
}

gboolean watch_check_format(const ReportFormat *format, const Output *output, GError **error)
{
    if (format->is_streamed)
        return FAIL(error, USAGE, "-f %s writes each sample as it comes, and takes no --every",
                    format->name);
    return output->path || is_format(format, "text") || is_format(format, "json") ||
           FAIL(error, USAGE, "--every with -f %s needs -o FILE, which it keeps up to date",
                format->name);
}

static Showing choose_showing(const Source *source, const WatchOptions *options)
{
    if (is_format(options->format, "json"))
        return SHOWS_JSON_LINES;
    if (options->output->path)
        return SHOWS_RUN_SO_FAR;
    return source->inflow && !options->render->is_detailed &&
                   is_capable_terminal(options->render->out)
               ? SHOWS_SCREEN
               : SHOWS_TEXT;
}

static gboolean take_interval(gpointer data, Report *taken, GError **error)
{
    Watch *watch = data;
    const RenderOptions *render = watch->options->render;
    g_autoptr(Report) report = taken;
    watch->is_stale = TRUE;
    if (watch->showing == SHOWS_JSON_LINES) {
        write_interval_json(report, render);
        g_clear_pointer(&watch->last, report_free);
        watch->last = g_steal_pointer(&report);
        return output_publish(watch->options->output, error);
    }
    if (report->from_ns == report->to_ns && !report->window_count)
        return TRUE;
    if (watch->showing == SHOWS_SCREEN)
        screen_add(watch->screen, g_steal_pointer(&report));
    else if (watch->showing == SHOWS_TEXT)
        write_interval_text(report, render);
    return render_check_output(render->out, error);
}

static gboolean replace_file(const Watch *watch, GError **error)
{
    const WatchOptions *options = watch->options;
    g_autoptr(Output) output = output_open(options->output->path, error);
    if (!output)
        return FALSE;
    RenderOptions render = *options->render;
    render.out = output->stream;
    g_autoptr(Report) report = engine_snapshot(watch->whole);
    g_autoptr(GError) fault = NULL;
    /* A format may refuse a report that has too little in it yet. The last one tells of that. */
    return !options->format->write(report, &render, &fault) || output_commit(output, error);
}

static gboolean draw_screen(const Watch *watch, GError **error)
{
    screen_draw(watch->screen, watch->size.ws_col, watch->size.ws_row,
                pulse_is_felt(&watch->pulse) ? NULL : watch->why_late);
    return render_check_output(watch->options->render->out, error);
}

static gboolean refresh(Watch *watch, GError **error)
{
    gint64 now_us = g_get_monotonic_time();
    if (now_us < watch->next_refresh_us)
        return TRUE;
    struct winsize size = watch->size;
    if (watch->screen)
        ioctl(fileno(watch->options->render->out), TIOCGWINSZ, &watch->size);
    if (!watch->is_stale && size.ws_col == watch->size.ws_col && size.ws_row == watch->size.ws_row)
        return TRUE;
    watch->is_stale = FALSE;
    gboolean is_done = watch->screen
                           ? draw_screen(watch, error)
                           : watch->showing != SHOWS_RUN_SO_FAR || replace_file(watch, error);
    watch->next_refresh_us =
        now_us + MAX(LOOK_US, REFRESH_COST_FACTOR * (g_get_monotonic_time() - now_us));
    return is_done;
}

static void say_why_late(Watch *watch, const char *reason)
{
    watch->why_late = reason;
    if (watch->screen)
        watch->is_stale = TRUE;
    else
        print_warning(NULL, reason);
}

static gboolean pass_silence(Watch *watch, GError **error)
{
    if (!watch->why_late && !pulse_is_felt(&watch->pulse) &&
        g_get_monotonic_time() > watch->began_us + PATIENCE_US)
        say_why_late(watch, NOTHING_FLUSHES);
    guint64 idle_until_ns = pulse_idle_until_ns(&watch->pulse);
    return !idle_until_ns || cutter_assume_idle(watch->cutter, idle_until_ns, error);
}

static gboolean feed_log(Watch *watch, Reader *reader, GError **error)
{
    g_autoptr(GError) fault = NULL;
    while (!fault && refresh(watch, &fault)) {
        if (!reader_wait(reader, LOOK_US)) {
            pass_silence(watch, &fault);
            continue;
        }
        const EventBatch *batch = reader_next(reader, &fault);
        if (!batch)
            break;
        pulse_note(&watch->pulse, batch);
        if (!watch->whole || engine_feed(watch->whole, batch, &fault))
            cutter_feed(watch->cutter, batch, &fault);
    }
    if (!fault)
        return cutter_finish(watch->cutter, error);
    g_propagate_error(error, g_steal_pointer(&fault));
    return FALSE;
}

static Report *write_last_report(Watch *watch, GError **error)
{
    const WatchOptions *options = watch->options;
    if (!watch->whole)
        return g_steal_pointer(&watch->last);
    if (watch->screen && !draw_screen(watch, error))
        return NULL;
    if (watch->screen)
        fputc('\n', options->render->out);
    if (!engine_finish(watch->whole, error))
        return NULL;
    g_autoptr(Report) report = engine_snapshot(watch->whole);
    return options->format->write(report, options->render, error) ? g_steal_pointer(&report) : NULL;
}

static void watch_clear(Watch *watch)
{
    g_clear_pointer(&watch->cutter, cutter_free);
    g_clear_pointer(&watch->whole, engine_free);
    g_clear_pointer(&watch->screen, screen_free);
    g_clear_pointer(&watch->last, report_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, watch_clear)

Report *watch_log(const Source *source, const WatchOptions *options, GError **error)
{
    AnalysisOptions analysis = *options->analysis;
    analysis.needs_time = "--every";
    if (options->format->needs)
        analysis.needs = options->format->needs(options->render);
    g_autoptr(Reader) reader = open_reader(source, &analysis, error);
    if (!reader)
        return NULL;

    g_auto(Watch) watch = {.options = options,
                           .showing = choose_showing(source, options),
                           .began_us = g_get_monotonic_time()};
    AnalysisOptions by_interval = analysis;
    if (watch.showing != SHOWS_JSON_LINES && !options->render->is_detailed)
        by_interval.max_rows = 1; /* no thread's row is shown */
    watch.cutter = cutter_new(&by_interval, options->every_ns, take_interval, &watch);
    if (watch.showing != SHOWS_JSON_LINES)
        watch.whole = engine_new(&analysis);
    if (watch.showing == SHOWS_SCREEN)
        watch.screen = screen_new(options->render);
    watch.is_stale = watch.screen != NULL;
    if (options->why_late)
        say_why_late(&watch, options->why_late);
    return feed_log(&watch, reader, error) ? write_last_report(&watch, error) : NULL;
}
