#include "terminal.h"

#include "evstats/render.h"

#include <unistd.h>

#define BAR_COLUMNS 30
#define QUIET_US G_USEC_PER_SEC
#define REDRAW_US (G_USEC_PER_SEC / 10)

static gint64 next_drawing_us;
static gboolean is_bar_shown;

static void erase_bar(void)
{
    if (is_bar_shown)
        fputs("\r\033[K", stderr);
    is_bar_shown = FALSE;
}

static void draw_bar(guint64 done_bytes, guint64 total_bytes)
{
    if (done_bytes == total_bytes) {
        erase_bar();
        return;
    }
    gint64 now_us = g_get_monotonic_time();
    if (now_us < next_drawing_us)
        return;
    next_drawing_us = now_us + REDRAW_US;
    is_bar_shown = TRUE;
    if (!total_bytes) {
        fprintf(stderr, "\rreading: %.0f MB\033[K", (double)done_bytes / 1e6);
        return;
    }
    double share = MIN((double)done_bytes / (double)total_bytes, 1);
    g_autofree char *bar = g_strnfill((gsize)(share * BAR_COLUMNS), '#');
    fprintf(stderr, "\r[%-*s] %3.0f%% of %.0f MB\033[K", BAR_COLUMNS, bar, 100 * share,
            (double)total_bytes / 1e6);
}

gboolean is_capable_terminal(FILE *stream)
{
    return isatty(fileno(stream)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

ProgressFunc progress_bar(void)
{
    next_drawing_us = g_get_monotonic_time() + QUIET_US;
    return is_capable_terminal(stderr) ? draw_bar : NULL;
}

void show_status(const char *status)
{
    erase_bar();
    if (status && is_capable_terminal(stderr)) {
        fputs(status, stderr);
        is_bar_shown = TRUE;
    }
}

gboolean wants_colour(FILE *out)
{
    const char *refusal = g_getenv("NO_COLOR");
    return is_capable_terminal(out) && !(refusal && *refusal);
}

void print_failure(const char *message)
{
    g_autofree char *visible = visible_text(message);
    erase_bar();
    fprintf(stderr, "evstats: %s\n", visible);
}

void print_note(const char *words, const char *text)
{
    g_autofree char *visible = visible_text(text);
    erase_bar();
    fprintf(stderr, "note: %s %s\n", words, visible);
}

/* One line each, for whatever reads them; but wrapped for a person. */
void print_warning(const char *about, const char *message)
{
    g_autofree char *whole = about ? g_strconcat(about, ": ", message, NULL) : g_strdup(message);
    g_autofree char *visible = visible_text(whole);
    erase_bar();
    if (isatty(STDERR_FILENO))
        write_paragraph(stderr, "warning: ", visible);
    else
        fprintf(stderr, "warning: %s\n", visible);
}
