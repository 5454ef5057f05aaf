#include "reading.h"

Report *read_log(const Source *source, const AnalysisOptions *options, GError **error)
{
    return analyse_log(source, options, error);
}

Report *read_and_write(const Source *source, const ReportFormat *format, AnalysisOptions *analysis,
                       const RenderOptions *render, GError **error)
{
    return format->run(source, analysis, render, error);
}
