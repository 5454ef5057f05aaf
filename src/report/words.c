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

gboolean globs_match(char **globs, const char *text)
{
    for (char **glob = globs; glob && *glob; glob++)
        if (g_pattern_match_simple(*glob, text))
            return TRUE;
    return !globs;
}
