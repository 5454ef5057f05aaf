/* The model's names for things, and its filters' patterns. */
#include "evstats/report.h"

const char *cause_name(Cause cause)
{
    static const char *const names[CAUSE_COUNT] = {"eventlog", "gc",        "gc_sync", "runnable",
                                                   "foreign",  "sleep",     "io",      "mvar",
                                                   "stm",      "blackhole", "other",   "running"};
    return names[cause];
}

const char *unit_name(Unit unit)
{
    static const char *const names[] = {"ns", "bytes", "count"};
    return names[unit];
}

static void append_texts(GString *options, const char *option, char **texts)
{
    for (; texts && *texts; texts++) {
        g_autofree char *quoted = g_shell_quote(*texts);
        g_string_append_printf(options, " %s %s", option, quoted);
    }
}

static void append_time(GString *options, const char *option, guint64 time_ns)
{
    gboolean is_in_ms = time_ns < 1000000000;
    char number[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(number, sizeof number, "%.15g", (double)time_ns / (is_in_ms ? 1e6 : 1e9));
    g_string_append_printf(options, " %s %s%s", option, number, is_in_ms ? "ms" : "s");
}

char *describe_filters(const Filters *filters)
{
    g_autoptr(GString) options = g_string_new(NULL);
    append_texts(options, "--window", filters->window_globs);
    append_texts(options, "--thread", filters->thread_globs);
    if (filters->from_ns > 0)
        append_time(options, "--from", filters->from_ns);
    if (filters->to_ns != UNBOUNDED)
        append_time(options, "--to", filters->to_ns);
    append_texts(options, "--rename", filters->renames);
    append_texts(options, "--relabel", filters->relabels);
    return options->len ? g_strdup(options->str + 1) : NULL;
}

gboolean globs_match(char **globs, const char *text)
{
    for (char **glob = globs; glob && *glob; glob++)
        if (g_pattern_match_simple(*glob, text))
            return TRUE;
    return !globs;
}
