#include "evstats/error.h"
#include "figures.h"
#include "replay.h"
#include "samples.h"
#include "scheduling.h"

Engine *engine_new(const AnalysisOptions *options)
{
    Engine *engine = g_new0(Engine, 1);
    engine->options = *options;
    traits_init(&engine->traits);
    engine->waits =
        (Waits){.pool = &engine->pool, .pauses = &engine->pauses, .losses = &engine->losses};
    engine->pairing = (Pairing){.pool = &engine->pool};
    selection_init(&engine->selection, &engine->options.filters);
    char **relabels = options->filters.relabels;
    engine->label_rules = (LabelRules){
        .globs = options->filters.thread_globs,
        .relabels = relabels ? rewrites_new("--relabel", relabels, &engine->error) : NULL,
        .drops_addresses = options->by_label,
        .error = &engine->error};
    figures_init(engine);
    return engine;
}

gboolean engine_feed(Engine *engine, const EventBatch *batch, GError **error)
{
    if (engine->options.max_names && batch->name_count > engine->options.max_names)
        return FAIL(
            error, LIMIT,
            "it is past this command's limit of %u distinct window names; --rename can merge them",
            engine->options.max_names);
    log_info_copy(&engine->log, batch->info);
    while (engine->windows.count < batch->name_count) {
        WindowParts *window = pool_keep(&engine->pool, sizeof(WindowParts));
        windows_add(&engine->windows, &engine->pool, &window->window,
                    batch->new_names[engine->windows.count - batch->first_new_name],
                    engine->options.filters.window_globs);
        if (engine->options.is_by_interval)
            window_await_news(&window->window);
    }
    replay_events(engine, batch->events, batch->count, batch->text);
    if (batch->count)
        engine->now_ns = batch->events[batch->count - 1].time_ns;

    if (!engine->error)
        return !engine->stacks || stacks_check_limit(engine->stacks, error);
    g_propagate_error(error, g_steal_pointer(&engine->error));
    return FALSE;
}

gboolean engine_finish(Engine *engine, GError **error)
{
    samples_begin_observing(engine);
    if (engine->log.stopped && !engine->losses.is_lossy) /* the user has ended the program too */
        losses_note(&engine->losses, &(Event){.time_ns = engine->now_ns, .kind = EVENT_LOSSY});
    scheduling_end_run(engine);
    engine->is_finished = TRUE;
    return !engine->stacks || stacks_check_limit(engine->stacks, error);
}

void engine_free(Engine *engine)
{
    figures_clear(engine);
    g_clear_pointer(&engine->label_rules.relabels, rewrites_free);
    g_clear_error(&engine->error);
    selection_clear(&engine->selection);
    log_info_clear(&engine->log);
    pool_clear(&engine->pool);
    g_free(engine);
}
