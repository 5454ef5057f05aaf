#include "windows.h"

#include "base/text.h"

gboolean globs_match(char **globs, const char *text)
{
    for (char **glob = globs; glob && *glob; glob++)
        if (g_pattern_match_simple(*glob, text))
            return TRUE;
    return !globs;
}

const char *window_name(Analysis *analysis, Window *window)
{
    if (G_UNLIKELY(!window->name)) {
        const Name *name = window->logged_name;
        g_autofree char *repaired = repair_text(name->bytes, name->length);
        gsize size = repaired ? strlen(repaired) + 1 : 0;
        window->name =
            repaired ? memcpy(pool_keep(&analysis->pool, size), repaired, size) : name->bytes;
    }
    return window->name;
}

void windows_extend(Analysis *analysis, const EventBatch *batch)
{
    char **globs = analysis->options->filters.window_globs;
    for (; analysis->window_count < batch->name_count; analysis->window_count++) {
        POOL_MAKE_ROOM(&analysis->pool, analysis->windows, analysis->window_count,
                       analysis->window_capacity);
        Window *window = analysis->windows[analysis->window_count] =
            pool_keep(&analysis->pool, sizeof(Window));
        window->id = analysis->window_count;
        window->logged_name = batch->new_names[window->id - batch->first_new_name];
        window->is_selected = !globs || globs_match(globs, window_name(analysis, window));
    }
}

Distribution *window_distribution(Window *window, Pool *pool, guint metric)
{
    if (metric < METRIC_ALLOC)
        return &window->times[metric];
    if (G_UNLIKELY(!window->more))
        window->more =
            pool_keep(pool, (METRIC_ALLOC_ESTIMATE + 1 - METRIC_ALLOC) * sizeof(Distribution));
    return &window->more[metric - METRIC_ALLOC];
}
