#include "sides.h"

#include "evstats/error.h"
#include "evstats/render.h"
#include "options.h"
#include "reading.h"
#include "terminal.h"

#include <string.h>

/* A name costs twice as much here as in a report, so the refusal has to come sooner. */
#define MAX_COMPARED_NAMES 600000

typedef struct {
    const AnalysisOptions *analysis;
    const Output *output;
    GPtrArray *logs; /* of Run, as is `reports` */
    GPtrArray *reports;
} Loader;

static Run *read_run(const Source *source, const AnalysisOptions *analysis, const char *name,
                     GError **error)
{
    AnalysisOptions bounded = *analysis;
    bounded.max_names = MAX_COMPARED_NAMES;
    g_autoptr(Report) report = read_log(source, &bounded, error);
    if (!report)
        return NULL;
    /* These may leave nothing to compare, and so no comparison to show them in. */
    for (guint i = 0; i < report->warnings->len; i++)
        if (!report->is_complete || !report->window_count)
            print_warning(name, g_array_index(report->warnings, Warning, i).message);
    return run_from_report(report);
}

Run *run_load(const char *path, const char *name, const AnalysisOptions *analysis, GError **error)
{
    g_autoptr(Source) source = source_open(path, analysis->progress, error);
    Run *run = source ? read_run(source, analysis, name, error) : NULL;
    if (!run)
        g_prefix_error(error, "%s: ", name);
    return run;
}

static gboolean load_log(Loader *side, const Source *source, const char *path, GError **error)
{
    Run *run = read_run(source, side->analysis, input_name(path), error);
    if (run)
        g_ptr_array_add(side->logs, run);
    return run != NULL;
}

/* A file in a folder that makes no claim to be a report is passed over. */
static gboolean load_report(Loader *side, const Source *source, gboolean is_optional,
                            GError **error)
{
    gsize length = MIN(source->size_bytes, MAX_STORED_REPORT_BYTES);
    gsize head_bytes = is_optional && length < source->size_bytes ? 4096 : length;
    if (!is_optional && length < source->size_bytes)
        return FAIL(error, LIMIT, "it is no eventlog, and past the limit of %d MiB for a report",
                    MAX_STORED_REPORT_BYTES >> 20);
    g_autofree char *bytes = g_malloc0(head_bytes + 1);
    if (!source_read(source, 0, bytes, head_bytes, error))
        return FALSE;
    if (is_optional && !run_is_claimed_by(bytes, head_bytes))
        return TRUE;
    if (head_bytes < length)
        return FAIL(error, LIMIT, "it is past the limit of %d MiB for a report",
                    MAX_STORED_REPORT_BYTES >> 20);
    if (source->unpacking_fault)
        return FAIL(error, INPUT, "cannot decompress it: %s", source->unpacking_fault);
    Run *run = run_parse(bytes, length, error);
    if (run)
        g_ptr_array_add(side->reports, run);
    return run != NULL;
}

static gboolean load_file(Loader *side, const char *path, gboolean is_optional, GError **error)
{
    guint earlier_runs = side->logs->len + side->reports->len;
    g_autoptr(GError) fault = NULL;
    g_autoptr(Source) source = source_open(path, side->analysis->progress, &fault);
    if (source && source_is_eventlog(source))
        load_log(side, source, path, &fault);
    else if (source)
        load_report(side, source, is_optional, &fault);
    if (side->logs->len + side->reports->len > earlier_runs)
        output_spares(side->output, path, &fault);
    if (!source && is_optional && fault->code == EVSTATS_ERROR_INPUT) {
        if (g_str_has_suffix(path, ".json"))
            print_warning(path, fault->message);
        return TRUE;
    }
    if (!fault)
        return TRUE;
    g_propagate_prefixed_error(error, g_steal_pointer(&fault), "%s: ", input_name(path));
    return FALSE;
}

static int by_name(gconstpointer a, gconstpointer b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* A file that is named like a log has to be one: else a failed run would go unnoticed. */
static gboolean load_folder(Loader *side, const char *folder, GError **error)
{
    g_autoptr(GDir) entries = g_dir_open(folder, 0, error);
    if (!entries)
        return FALSE;
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(entries));)
        if (name[0] != '.')
            g_ptr_array_add(names, g_strdup(name));
    g_ptr_array_sort(names, by_name);

    for (guint i = 0; i < names->len; i++) {
        g_autofree char *path = g_build_filename(folder, names->pdata[i], NULL);
        gboolean is_named_as_log =
            g_regex_match_simple("\\.eventlog(\\.(gz|zst|xz|bz2))?$", path, G_REGEX_RAW, 0);
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR) &&
            !load_file(side, path, !is_named_as_log, error))
            return FALSE;
    }
    return side->logs->len || side->reports->len ||
           FAIL(error, INPUT, "%s: the folder holds no eventlog and no evstats report", folder);
}

static gboolean is_same_run(gconstpointer a, gconstpointer b)
{
    return runs_are_one(a, b);
}

GPtrArray *side_load(const char *path, const AnalysisOptions *analysis, const Output *output,
                     GError **error)
{
    g_autoptr(GPtrArray) logs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GPtrArray) reports = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    Loader side = {analysis, output, logs, reports};
    if (!(g_file_test(path, G_FILE_TEST_IS_DIR) ? load_folder(&side, path, error)
                                                : load_file(&side, path, FALSE, error)))
        return NULL;

    /* A log and its own report are one run; as two, they would make chance look significant. */
    for (guint i = reports->len; i-- > 0;)
        if (g_ptr_array_find_with_equal_func(logs, reports->pdata[i], is_same_run, NULL))
            g_ptr_array_remove_index(reports, i);
    g_ptr_array_extend_and_steal(logs, g_steal_pointer(&reports));
    return g_steal_pointer(&logs);
}
