/* Any bytes as stored reports, split at form feeds into the runs of a base and a head. */
#include "evstats/render.h"
#include "fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const formats[] = {"text", "markdown", "json"};
    static FILE *sink;
    sink = sink ? sink : fopen("/dev/null", "w");
    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)run_free);
    g_autoptr(GString) input = g_string_new_len((const char *)data, (gssize)size);
    for (char *part = input->str, *end = part + size; part < end;) {
        char *feed = memchr(part, '\f', (gsize)(end - part));
        feed = feed ? feed : end;
        *feed = '\0';
        run_is_claimed_by(part, (gsize)(feed - part));
        Run *run = run_parse(part, (gsize)(feed - part), NULL);
        if (run)
            g_ptr_array_add(runs, run);
        part = feed + 1;
    }

    /* Runs are repeated, so that short inputs reach the significance test too. */
    g_autoptr(GPtrArray) base = g_ptr_array_new();
    g_autoptr(GPtrArray) head = g_ptr_array_new();
    for (guint i = 0; runs->len && i <= size % 12; i++) {
        g_ptr_array_add(base, runs->pdata[i / 3 % runs->len]);
        g_ptr_array_add(head, runs->pdata[runs->len - 1 - i / 3 % runs->len]);
    }
    CompareOptions options = {.filters = &(Filters){.to_ns = UNBOUNDED},
                              .max_runs = size % 5 ? 0 : 6};
    g_autoptr(Comparison) comparison = runs->len ? compare_runs(base, head, &options, NULL) : NULL;
    for (gsize i = 0; comparison && i < G_N_ELEMENTS(formats); i++)
        comparison_format_find(formats[i], NULL)->write(comparison, &(RenderOptions){.out = sink});
    return 0;
}
