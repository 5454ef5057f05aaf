#include "traits.h"

void traits_init(LogTraits *traits)
{
    *traits = (LogTraits){
        .has_times = TRUE,
        .metrics = {
            {"wall", "cpu", "alloc", [METRIC_CHILDREN_CPU] = "children_cpu", "children_alloc"},
            {[METRIC_ALLOC] = UNIT_BYTES, [METRIC_CHILDREN_ALLOC] = UNIT_BYTES}}};
}

gboolean traits_read_header(LogTraits *traits, const Event *segment)
{
    static const LogTraits patched = {
        .has_true_cpu = TRUE,
        .has_process_counters = TRUE,
        .counts_markers_bytes = TRUE,
        .metrics = {{"wall", "cpu", "alloc", "process_cpu", "process_user", "process_system",
                     "gc_cpu", "rts_cpu"},
                    {[METRIC_ALLOC] = UNIT_BYTES}}};
    gboolean has_times = !(segment->detail & SEGMENT_UNTIMED);
    if (!traits->is_known && !has_times)
        *traits = patched;
    traits->is_known = TRUE;
    return traits->has_times == has_times;
}

void traits_note_probe(LogTraits *traits)
{
    traits->has_true_cpu = TRUE;
}

static gboolean is_usable_name(const MetricTable *metrics, const char *name)
{
    for (Metric metric = 0; metric < METRIC_COUNT; metric++)
        if (g_strcmp0(name, metrics->names[metric]) == 0)
            return FALSE;
    gsize length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_");
    return length > 0 && length <= MAX_COUNTER_NAME_BYTES && !name[length];
}

void traits_name_counters(LogTraits *traits, const char *names, gsize length)
{
    MetricTable *metrics = &traits->metrics;
    if (metrics->names[METRIC_NAMED])
        return;
    g_autofree char *list = g_strndup(names, length);
    g_auto(GStrv) words = g_strsplit(list, " ", MAX_NAMED_COUNTERS + 1);
    for (guint i = 0; i < MAX_NAMED_COUNTERS && words[i] && is_usable_name(metrics, words[i]);
         i++) {
        g_strlcpy(traits->counter_names[i], words[i], sizeof traits->counter_names[i]);
        metrics->names[METRIC_NAMED + i] = traits->counter_names[i];
        metrics->units[METRIC_NAMED + i] =
            g_str_has_suffix(words[i], "_clock") ? UNIT_NS : UNIT_COUNT;
    }
}
