#include "formats.h"

#include "evstats/error.h"

#include <errno.h>

static Report *analyse_and_write(const Source *source, const AnalysisOptions *analysis,
                                 const RenderOptions *options, ReportWrite *write, GError **error)
{
    Report *report = analyse_log(source, analysis, error);
    if (report)
        write(report, options);
    return report;
}

static Report *run_text(const Source *source, AnalysisOptions *analysis,
                        const RenderOptions *options, GError **error)
{
    return analyse_and_write(source, analysis, options,
                             options->is_detailed ? write_detailed : write_text, error);
}

static Report *run_json(const Source *source, AnalysisOptions *analysis,
                        const RenderOptions *options, GError **error)
{
    return analyse_and_write(source, analysis, options, write_json, error);
}

static Report *run_benchmark(const Source *source, AnalysisOptions *analysis,
                             const RenderOptions *options, GError **error)
{
    return analyse_and_write(source, analysis, options, write_benchmark, error);
}

const ReportFormat *report_format_find(const char *name, GError **error)
{
    static const ReportFormat formats[] = {
        {"text", 10, FALSE, run_text},     {"json", 1000, FALSE, run_json},
        {"samples", 1, TRUE, run_samples}, {"benchmark", 1, FALSE, run_benchmark},
        {"html", 10, FALSE, run_html},     {"trace", 1, TRUE, run_trace},
        {"folded", 1, FALSE, run_folded},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_equal(name, formats[i].name))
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
