/* A comparison for a terminal, for a pull request and for scripts. */
#include "formats.h"
#include "jsonout.h"
#include "numbers.h"
#include "table.h"

#include <math.h>

/* Keeps a pull request's comment within what a site accepts. Regressions are never left out of
 * the text. */
#define MAX_ROWS 200
#define MAX_NAMES 20

/* How a format shows a name among other words. */
typedef char *(*NameQuoter)(const char *visible);

static char *change_text(double change)
{
    if (isnan(change))
        return g_strdup("from 0");
    return change >= 9 ? g_strdup_printf("%.3gx", change + 1)
                       : g_strdup_printf("%+.*f%%", fabs(change) < 1, 100 * change);
}

static char *metric_text(const Result *result)
{
    g_autofree char *metric = visible_text(result->metric);
    return g_strconcat(metric, result->has_children ? "+children" : "",
                       result->is_per_load ? "/load" : "", NULL);
}

static void add_result(Table *table, const Result *result)
{
    static const Style styles[VERDICT_COUNT] = {STYLE_BAD, STYLE_GOOD, STYLE_WARNING, STYLE_DIM};
    g_autofree char *window = visible_name(result->window);
    g_autofree char *metric = metric_text(result);
    g_autofree char *change = change_text(result->change);
    g_autofree char *low = change_text(result->change_low);
    g_autofree char *high = change_text(result->change_high);
    table_add(table, "%s", verdict_name(result->verdict))->style = styles[result->verdict];
    table_add(table, "%s", window);
    table_add(table, "%s", metric);
    table_add(table, "%s", amount_text(result->base, result->unit).text);
    table_add(table, "%s", amount_text(result->head, result->unit).text);
    table_add(table, "%s", change);
    if (isfinite(result->change_high))
        table_add(table, "%s to %s", low, high);
    table_end_row(table);
}

static Table *results_table(const Comparison *comparison, guint count)
{
    Table *table = table_new("l:verdict|n:window|l:metric|r:base|r:head|r:change|r:95% interval");
    for (guint i = 0; i < count; i++)
        add_result(table, &g_array_index(comparison->results, Result, i));
    return table;
}

static char *describe_outcome(const Comparison *comparison)
{
    GString *text = g_string_new(comparison->has_failed ? "Failed:" : "Passed:");
    const char *separator = " ";
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (verdict == VERDICT_REGRESSED || comparison->verdict_counts[verdict])
            g_string_append_printf(text, "%s%u %s", separator, comparison->verdict_counts[verdict],
                                   verdict_name(verdict));
        separator = ", ";
    }
    if (comparison->missing->len)
        g_string_append_printf(text, ", %u missing", comparison->missing->len);
    g_string_append_printf(text, " (%s against %u)", plural_text(comparison->head_runs, "run").text,
                           comparison->base_runs);
    return g_string_free(text, FALSE);
}

static char *describe_regression(const Result *result, NameQuoter quote)
{
    g_autofree char *visible = visible_name(result->window);
    g_autofree char *name = quote(visible);
    g_autofree char *metric = metric_text(result);
    g_autofree char *change = change_text(result->change);
    return g_strdup_printf("%s regressed: %s from %s to %s%s%s%s", name, metric,
                           amount_text(result->base, result->unit).text,
                           amount_text(result->head, result->unit).text,
                           isnan(result->change) ? "" : " (", isnan(result->change) ? "" : change,
                           isnan(result->change) ? "" : ")");
}

static void write_grown_function(const GrownFunction *function, NameQuoter quote, FILE *out)
{
    g_autofree char *title = function_title(function->name, function->module);
    g_autofree char *visible = visible_text(title);
    g_autofree char *name = quote(visible);
    fprintf(out, "  - %s grew most: from %.0f%% of %s to %.0f%% of %s\n", name,
            100 * function->shares[SIDE_BASE],
            plural_text(function->samples[SIDE_BASE], "profile sample").text,
            100 * function->shares[SIDE_HEAD], count_text(function->samples[SIDE_HEAD]).text);
}

/* Each window's first GrownFunction, by the window's name. */
static GHashTable *find_grown_functions(const Comparison *comparison)
{
    GHashTable *functions = g_hash_table_new(NULL, NULL);
    for (guint i = comparison->verdict_counts[VERDICT_REGRESSED]; i > 0; i--) {
        Result *result = &g_array_index(comparison->results, Result, i - 1);
        if (result->has_grown_function)
            g_hash_table_insert(functions, (gpointer)result->window, &result->grown_function);
    }
    return functions;
}

/* A line for each window that fails the gate, with its largest change. */
static void write_headlines(const Comparison *comparison, guint max_windows, NameQuoter quote,
                            FILE *out)
{
    g_autoptr(GHashTable) windows = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) functions = find_grown_functions(comparison);
    for (guint i = 0; i < comparison->verdict_counts[VERDICT_REGRESSED]; i++) {
        const Result *result = &g_array_index(comparison->results, Result, i);
        if (g_hash_table_add(windows, (gpointer)result->window) &&
            g_hash_table_size(windows) <= max_windows) {
            g_autofree char *line = describe_regression(result, quote);
            fprintf(out, "- %s\n", line);
            if (g_hash_table_contains(functions, result->window))
                write_grown_function(g_hash_table_lookup(functions, result->window), quote, out);
        }
    }
    for (guint i = 0; comparison->fails_on_missing && i < comparison->missing->len; i++) {
        g_hash_table_add(windows, comparison->missing->pdata[i]);
        if (g_hash_table_size(windows) <= max_windows) {
            g_autofree char *visible = visible_name(comparison->missing->pdata[i]);
            g_autofree char *name = quote(visible);
            fprintf(out, "- %s is missing from the head\n", name);
        }
    }
    if (g_hash_table_size(windows) > max_windows)
        fprintf(out, "- and %u more\n", g_hash_table_size(windows) - max_windows);
    fputs(g_hash_table_size(windows) ? "\n" : "", out);
}

static void write_warnings(const Comparison *comparison, gboolean is_markdown, FILE *out)
{
    for (guint i = 0; i < MIN(comparison->warnings->len, MAX_NAMES); i++) {
        const SideWarning *warning = &g_array_index(comparison->warnings, SideWarning, i);
        g_autofree char *message = visible_text(warning->message);
        g_autofree char *escaped = is_markdown ? escape_markdown(message) : NULL;
        g_autofree char *line = g_strdup_printf("Warning from the %s: %s", side_name(warning->side),
                                                is_markdown ? escaped : message);
        if (is_markdown)
            fprintf(out, "%s\n\n", line);
        else
            write_paragraph(out, "- ", line);
    }
}

/* Notes, each a heading with a list of windows; the headings keep their first order. */
typedef struct {
    NameQuoter quote;
    GPtrArray *lines;   /* of GString */
    GHashTable *counts; /* heading to its Note */
} Notes;

typedef struct {
    GString *text;
    guint count;
} Note;

static void add_note(Notes *notes, const char *heading, const char *window, const char *remark)
{
    Note *note = g_hash_table_lookup(notes->counts, heading);
    if (!note) {
        g_autofree char *visible = visible_text(heading);
        note = g_new0(Note, 1);
        note->text = g_string_new(visible);
        g_hash_table_insert(notes->counts, g_strdup(heading), note);
        g_ptr_array_add(notes->lines, note);
    }
    if (!window || note->count++ >= MAX_NAMES)
        return;
    g_autofree char *visible = visible_name(window);
    g_autofree char *name = notes->quote(visible);
    g_string_append_printf(note->text, "%s%s%s", note->count > 1 ? ", " : ": ", name, remark);
}

static void note_results(Notes *notes, const Comparison *comparison)
{
    g_autoptr(GHashTable) partial = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) explained = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < comparison->results->len; i++) {
        const Result *result = &g_array_index(comparison->results, Result, i);
        if ((result->base_runs < comparison->base_runs ||
             result->head_runs < comparison->head_runs) &&
            g_hash_table_add(partial, (gpointer)result->window))
            add_note(notes, "Judged on the runs that have the figure", result->window, "");
        if (!result->has_grown_cause || !g_hash_table_add(explained, (gpointer)result->window))
            continue;
        g_autofree char *remark =
            g_strdup_printf(" (%s, by %s a sample)", cause_name(result->grown_cause),
                            amount_text(result->growth_ns, UNIT_NS).text);
        add_note(notes, "The part of wall time that grew most", result->window, remark);
    }
    if (comparison->verdict_counts[VERDICT_INCONCLUSIVE])
        add_note(notes,
                 MIN(comparison->base_runs, comparison->head_runs) < RUNS_FOR_A_TEST
                     ? "Inconclusive changes may be luck. Add runs: with 5 a side, they are tested."
                     : "Inconclusive changes are within the runs' scatter. More runs may tell.",
                 NULL, NULL);
    if (comparison->load_window)
        add_note(notes,
                 "The load seems to run for a fixed time, so costs are per call. It is counted in "
                 "calls of",
                 comparison->load_window, "");
    if (!comparison->is_complete)
        add_note(notes, "A log is cut or damaged, so some of its samples are missing.", NULL, NULL);
}

static void note_windows(Notes *notes, const Comparison *comparison)
{
    for (guint i = 0; i < comparison->missing->len; i++)
        add_note(notes, "Missing from the head", comparison->missing->pdata[i], "");
    for (guint i = 0; i < comparison->added->len; i++)
        add_note(notes, "Added in the head", comparison->added->pdata[i], "");
    for (guint i = 0; i < comparison->count_changes->len; i++) {
        const CountChange *change = &g_array_index(comparison->count_changes, CountChange, i);
        g_autofree char *remark = g_strdup_printf(
            " (%.10g to %.10g)", round(change->base * 10) / 10, round(change->head * 10) / 10);
        add_note(notes, "Samples per run changed", change->window, remark);
    }
    for (guint i = 0; i < comparison->skipped->len; i++) {
        const Skipped *skipped = &g_array_index(comparison->skipped, Skipped, i);
        g_autofree char *heading =
            g_strdup_printf("Skipped %s, as %s", skipped->metric, skipped->reason);
        add_note(notes, heading, skipped->window, "");
    }
}

/* Whether there were any. */
static gboolean write_notes(const Comparison *comparison, guint shown_results, NameQuoter quote,
                            void (*write_line)(FILE *, const char *), FILE *out)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new();
    g_autoptr(GHashTable) counts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Notes notes = {quote, lines, counts};
    if (shown_results < comparison->results->len) {
        g_autofree char *heading = g_strdup_printf("%u more results are in -f json.",
                                                   comparison->results->len - shown_results);
        add_note(&notes, heading, NULL, NULL);
    }
    note_results(&notes, comparison);
    note_windows(&notes, comparison);
    for (guint i = 0; i < lines->len; i++) {
        Note *note = lines->pdata[i];
        if (note->count > MAX_NAMES)
            g_string_append_printf(note->text, " and %u more", note->count - MAX_NAMES);
        fputs(i ? "" : "\n", out);
        write_line(out, note->text->str);
        g_string_free(note->text, TRUE);
    }
    return lines->len > 0;
}

static char *quote_plainly(const char *visible)
{
    return g_strdup_printf("\"%s\"", visible);
}

static void write_wrapped_item(FILE *out, const char *line)
{
    write_paragraph(out, "- ", line);
}

static void write_markdown_item(FILE *out, const char *line)
{
    fprintf(out, "- %s\n", line);
}

static void write_filters(const Comparison *comparison, NameQuoter quote, FILE *out)
{
    if (!comparison->filters)
        return;
    g_autofree char *visible = visible_text(comparison->filters);
    g_autofree char *quoted = quote(visible);
    fprintf(out, "Filtered by %s\n\n", quoted);
}

void write_comparison_text(const Comparison *comparison, const RenderOptions *options)
{
    guint count =
        MAX(MIN(comparison->results->len, MAX_ROWS), comparison->verdict_counts[VERDICT_REGRESSED]);
    g_autofree char *outcome = describe_outcome(comparison);
    g_autoptr(Table) table = results_table(comparison, count);
    write_styled(options, comparison->has_failed ? STYLE_BAD : STYLE_BOLD, outcome);
    fputs("\n\n", options->out);
    write_filters(comparison, g_strdup, options->out);
    write_headlines(comparison, G_MAXUINT, quote_plainly, options->out);
    table_write_text(table, options, 0);
    if (!write_notes(comparison, count, quote_plainly, write_wrapped_item, options->out) &&
        comparison->warnings->len)
        fputc('\n', options->out);
    write_warnings(comparison, FALSE, options->out);
}

void write_comparison_markdown(const Comparison *comparison, const RenderOptions *options)
{
    guint count = MIN(comparison->results->len, MAX_ROWS);
    g_autofree char *outcome = describe_outcome(comparison);
    g_autoptr(Table) table = results_table(comparison, count);
    fprintf(options->out, "### evstats compare\n\n%s\n\n", outcome);
    write_filters(comparison, escape_markdown, options->out);
    write_headlines(comparison, MAX_ROWS, escape_markdown, options->out);
    write_warnings(comparison, TRUE, options->out);
    fputs("<details><summary>All results</summary>\n\n", options->out);
    table_write_markdown(table, options->out);
    write_notes(comparison, count, escape_markdown, write_markdown_item, options->out);
    fputs("\n</details>\n", options->out);
}
