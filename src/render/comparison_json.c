/* The comparison as docs/schemas/compare.schema.json describes it. */
#include "formats.h"
#include "jsonout.h"

#include <math.h>

static json_t *function_json(const GrownFunction *function)
{
    return json_pack("{ss? ss? sf sf sI sI}", "name", function->name, "module", function->module,
                     "base_share", function->shares[SIDE_BASE], "head_share",
                     function->shares[SIDE_HEAD], "base_samples",
                     (json_int_t)function->samples[SIDE_BASE], "head_samples",
                     (json_int_t)function->samples[SIDE_HEAD]);
}

static json_t *result_json(gconstpointer item)
{
    const Result *result = item;
    json_t *interval = isfinite(result->change_high)
                           ? json_pack("[ff]", result->change_low, result->change_high)
                           : json_null();
    json_t *grew =
        result->has_grown_cause
            ? json_pack("{ss sf}", "part", cause_name(result->grown_cause), "by", result->growth_ns)
            : json_null();
    json_t *function =
        result->has_grown_function ? function_json(&result->grown_function) : json_null();
    return json_pack("{ss ss ss ss sf sf so so ss so so si si sb sb}", "window", result->window,
                     "metric", result->metric, "unit", unit_name(result->unit), "source",
                     result->source, "base", result->base, "head", result->head, "change",
                     json_real_or_null(result->change), "interval", interval, "verdict",
                     verdict_name(result->verdict), "grew", grew, "function", function, "base_runs",
                     (int)result->base_runs, "head_runs", (int)result->head_runs, "with_children",
                     result->has_children, "per_load", result->is_per_load);
}

static json_t *skipped_json(gconstpointer item)
{
    const Skipped *skipped = item;
    return json_pack("{ss ss ss}", "window", skipped->window, "metric", skipped->metric, "reason",
                     skipped->reason);
}

static json_t *count_change_json(gconstpointer item)
{
    const CountChange *change = item;
    return json_pack("{ss sf sf}", "window", change->window, "base", change->base, "head",
                     change->head);
}

static json_t *warning_json(gconstpointer item)
{
    const SideWarning *warning = item;
    return json_pack("{ss ss ss}", "side", side_name(warning->side), "code", warning->code,
                     "message", warning->message);
}

static json_t *name_json(gconstpointer item)
{
    return json_string(*(const char *const *)item);
}

static void write_list(FILE *out, const char *key, gconstpointer items, guint count,
                       gsize item_bytes, json_t *(*to_json)(gconstpointer))
{
    fprintf(out, ",\n \"%s\": [", key);
    for (guint i = 0; i < count; i++) {
        begin_json_item(out, i, 2);
        write_json_value(out, to_json((const char *)items + i * item_bytes));
    }
    fputc(']', out);
}

void write_comparison_json(const Comparison *comparison, const RenderOptions *options)
{
    FILE *out = options->out;
    fputc('{', out);
    write_json_members(
        out, json_pack("{ss sb sb si si ss? ss?}", "schema", COMPARE_SCHEMA, "failed",
                       comparison->has_failed, "complete", comparison->is_complete, "base_runs",
                       (int)comparison->base_runs, "head_runs", (int)comparison->head_runs,
                       "load_window", comparison->load_window, "filters", comparison->filters));
    write_list(out, "results", comparison->results->data, comparison->results->len, sizeof(Result),
               result_json);
    write_list(out, "skipped", comparison->skipped->data, comparison->skipped->len, sizeof(Skipped),
               skipped_json);
    write_list(out, "added", comparison->added->pdata, comparison->added->len, sizeof(char *),
               name_json);
    write_list(out, "missing", comparison->missing->pdata, comparison->missing->len, sizeof(char *),
               name_json);
    write_list(out, "count_changes", comparison->count_changes->data,
               comparison->count_changes->len, sizeof(CountChange), count_change_json);
    write_list(out, "warnings", comparison->warnings->data, comparison->warnings->len,
               sizeof(SideWarning), warning_json);
    fputs("}\n", out);
}
