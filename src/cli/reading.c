#include "reading.h"

#include "evstats/engine.h"

Reader *open_reader(const Source *source, const AnalysisOptions *options, GError **error)
{
    return reader_new(
        source, &(ReaderOptions){options->starts, options->ends, options->filters.renames}, error);
}

/* `out` is where samples are being written meanwhile, or NULL. */
static gboolean feed_log(Engine *engine, const Source *source, const AnalysisOptions *options,
                         FILE *out, GError **error)
{
    g_autoptr(GError) fault = NULL;
    g_autoptr(Reader) reader = open_reader(source, options, &fault);
    for (const EventBatch *batch; !fault && (batch = reader_next(reader, &fault));) {
        if (options->progress)
            options->progress(batch->done_bytes, batch->total_bytes);
        if (engine_feed(engine, batch, &fault) && out && ferror(out))
            render_check_output(out, &fault);
    }
    if (options->progress)
        options->progress(1, 1);
    if (!fault)
        return TRUE;
    g_propagate_error(error, g_steal_pointer(&fault));
    return FALSE;
}

static Report *analyse(const Source *source, const AnalysisOptions *options, FILE *out,
                       GError **error)
{
    g_autoptr(Engine) engine = engine_new(options);
    if (!feed_log(engine, source, options, out, error) || !engine_finish(engine, error))
        return NULL;
    return engine_snapshot(engine);
}

Report *read_log(const Source *source, const AnalysisOptions *options, GError **error)
{
    return analyse(source, options, NULL, error);
}

Report *read_and_write(const Source *source, const ReportFormat *format,
                       const AnalysisOptions *analysis, const RenderOptions *render, GError **error)
{
    AnalysisOptions options = *analysis;
    if (format->needs)
        options.needs = format->needs(render);
    if (format->needs_time)
        options.needs_time = format->needs_time;
    if (format->is_streamed)
        options.observer = format->listen(&options.filters, render);

    g_autoptr(Report) report = analyse(source, &options, render->out, error);
    if (format->is_streamed)
        format->stop_listening(options.observer.data, report != NULL);
    else if (report && !format->write(report, render, error))
        return NULL;
    return g_steal_pointer(&report);
}
