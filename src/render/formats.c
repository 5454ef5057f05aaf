#include "formats.h"

#include "evstats/error.h"

#include <errno.h>

/* A format that has written each sample wants no more of the report than its warnings. */
static Needs only_warnings(G_GNUC_UNUSED const RenderOptions *options)
{
    return (Needs){.max_windows = 1};
}

const ReportFormat *report_format_find(const char *name, GError **error)
{
    static const ReportFormat formats[] = {
        {"text", 10, .needs = text_needs, .write = write_text},
        {"json", 1000, .write = write_json},
        {"samples", 1, .is_bare = TRUE, .needs = only_warnings, .is_streamed = TRUE,
         .listen = samples_listen, .stop_listening = samples_stop},
        {"benchmark", 1, .is_bare = TRUE, .write = write_benchmark},
        {"html", 10, .needs = html_needs, .write = write_html},
        {"trace", 1, .is_bare = TRUE, .needs_time = "-f trace", .needs = only_warnings,
         .is_streamed = TRUE, .listen = trace_listen, .stop_listening = trace_stop},
        {"folded", 1, .is_bare = TRUE, .needs = folded_needs, .write = write_folded},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(g_str_equal(name, "csv") ? "samples" : name, formats[i].name))
            return &formats[i];
    (void)FAIL(
        error, USAGE,
        "unknown format \"%s\": choose text, json, samples, benchmark, html, trace or folded",
        name);
    return NULL;
}

const ComparisonFormat *comparison_format_find(const char *name, GError **error)
{
    static const ComparisonFormat formats[] = {{"text", write_comparison_text},
                                               {"markdown", write_comparison_markdown},
                                               {"json", write_comparison_json}};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(name, formats[i].name))
            return &formats[i];
    (void)FAIL(error, USAGE, "unknown format \"%s\": choose text, markdown or json", name);
    return NULL;
}

gboolean render_check_output(FILE *out, GError **error)
{
    return (fflush(out) == 0 && !ferror(out)) ||
           FAIL(error, OUTPUT, "cannot write the output: %s", g_strerror(errno));
}
