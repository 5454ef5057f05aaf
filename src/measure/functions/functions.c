#include "functions.h"

#include "profile_rows.h"
#include "report/builder.h"

/* Code without symbols is worth a warning from this share of the windows' samples on. */
#define NOTABLE_SHARE 0.1

static Sites *sites_of(Functions *functions)
{
    if (!functions->sites)
        functions->sites =
            sites_new(functions->journals.pool, functions->symbols, functions->wants_stacks);
    return functions->sites;
}

void functions_clear(Functions *functions)
{
    g_clear_pointer(&functions->sites, sites_free);
}

void functions_define(Functions *functions, const Event *event, const char *batch_text)
{
    (event->kind == EVENT_BINARY ? sites_define_binary : sites_define_cost_centre)(
        sites_of(functions), event, batch_text + event->text.offset);
}

guint32 functions_take(Functions *functions, ThreadFunctions *thread, const OpenStart *newest,
                       const Event *sample, const char *batch_text)
{
    gboolean is_stack = sample->kind == EVENT_STACK_SAMPLE;
    functions->has_samples = TRUE;
    functions->has_cost_centres |= is_stack;
    if (!newest || is_stack != functions->has_cost_centres)
        return NO_SITE;
    Sites *sites = sites_of(functions);
    guint32 site = is_stack ? sites_find_stack(sites, sample, batch_text + sample->text.offset)
                            : sites_find_address(sites, sample);
    if (site)
        journal_add(&functions->journals, thread, newest, site, sample->detail);
    return site;
}

static const Site *site_if_in_use(const Functions *functions, guint64 number)
{
    return sites_get_of_source(functions->sites, (guint32)number, functions->has_cost_centres);
}

const Profile *functions_describe(const Functions *functions, const WindowFunctions *window,
                                  Report *report)
{
    return functions->has_samples ? profile_of_counts(window->counts, functions->sites,
                                                      functions->has_cost_centres, report)
                                  : NULL;
}

/* A StackFrame, while frames still move. Numbers count from 1. */
typedef struct {
    guint32 parent;
    const char *name;
    guint64 self_ns;
    guint64 ticks, shared_ticks, shared_ns; /* of a window's frame */
} Draft;

typedef struct {
    const Functions *functions;
    GArray *drafts;
    GHashTable *children; /* by the parent's number and the name */
} Drafts;

static Draft *draft_at(const Drafts *drafts, guint32 number)
{
    return &g_array_index(drafts->drafts, Draft, number - 1);
}

static guint32 draft_child(Drafts *drafts, guint32 parent, const CodePlace *place)
{
    g_autofree char *title = function_title(place->name, place->module);
    g_autofree char *key = g_strdup_printf("%u %s", parent, title);
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(drafts->children, key));
    if (number)
        return number;
    Draft draft = {.parent = parent, .name = g_intern_string(title)};
    g_array_append_val(drafts->drafts, draft);
    g_hash_table_insert(drafts->children, g_steal_pointer(&key),
                        GUINT_TO_POINTER(drafts->drafts->len));
    return drafts->drafts->len;
}

static void sum_ticks(gpointer data, guint32 frame, guint32 site, guint64 ticks)
{
    const Drafts *drafts = data;
    if (site_if_in_use(drafts->functions, site))
        draft_at(drafts, frame)->ticks += ticks;
}

/* Rounds the running sum, so that the parts add up to the frame's time. */
static void share_out(gpointer data, guint32 frame, guint32 number, guint64 ticks)
{
    Drafts *drafts = data;
    Draft *whole = draft_at(drafts, frame);
    if (whole->ticks < MIN_PROFILE_SAMPLES || !site_if_in_use(drafts->functions, number))
        return;
    whole->shared_ticks += ticks;
    guint64 part_ns =
        (guint64)((unsigned __int128)whole->self_ns * whole->shared_ticks / whole->ticks) -
        whole->shared_ns;
    whole->shared_ns += part_ns;

    const Site *calls[MAX_CALL_DEPTH];
    guint depth = 0;
    for (; number && depth < MAX_CALL_DEPTH; number = calls[depth++]->caller)
        calls[depth] = sites_get(drafts->functions->sites, number);
    while (depth > 0)
        frame = draft_child(drafts, frame, &calls[--depth]->place);
    draft_at(drafts, frame)->self_ns += part_ns;
}

void functions_describe_stacks(const Functions *functions, const Stacks *stacks, Report *report)
{
    if (!functions->sites)
        return;
    g_autoptr(GArray) list = g_array_new(FALSE, FALSE, sizeof(Draft));
    g_autoptr(GHashTable) children = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (const StackFrame *frame = report->frames; frame < report->frames + report->frame_count;
         frame++) {
        Draft draft = {.parent = frame->parent ? (guint32)(frame->parent - report->frames) + 1 : 0,
                       .name = frame->name,
                       .self_ns = frame->self_ns};
        g_array_append_val(list, draft);
    }
    Drafts drafts = {functions, list, children};
    stacks_visit_ticks(stacks, sum_ticks, &drafts);
    stacks_visit_ticks(stacks, share_out, &drafts);

    StackFrame *frames = report_allocate(report, list->len * sizeof(StackFrame));
    for (guint32 i = 0; i < list->len; i++) {
        const Draft *draft = draft_at(&drafts, i + 1);
        frames[i] = (StackFrame){.parent = draft->parent ? &frames[draft->parent - 1] : NULL,
                                 .name = draft->name,
                                 .self_ns = draft->self_ns - draft->shared_ns};
    }
    report->frames = frames;
    report->frame_count = list->len;
}

/* An example tells whether that code is the user's own, or a library's. */
static void warn_of_missing_symbols(Report *report)
{
    double samples = 0, without_symbols = 0;
    FunctionRow example = {0};
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        const Profile *profile = window.functions;
        if (!profile || profile->samples < MIN_PROFILE_SAMPLES)
            continue;
        samples += (double)profile->samples;
        without_symbols += (double)profile->samples_without_symbols;
        for (const FunctionRow *row = profile->rows; row < profile->rows + profile->row_count;
             row++)
            if (!row->name && row->samples > example.samples &&
                row->samples <= profile->samples_without_symbols)
                example = *row;
    }
    if (without_symbols > NOTABLE_SHARE * samples)
        report_warn(report, "no_symbols",
                    "%.0f%% of the profile is in code without symbols%s%s; to name it, build its "
                    "package with -fexpose-internal-symbols (GHC 9.2 on) or -g1",
                    100 * without_symbols / samples, example.module ? ", as in " : "",
                    example.module ? example.module : "");
}

void functions_warn(const Functions *functions, gboolean is_wanted, Report *report)
{
    if (is_wanted && !functions->has_samples)
        report_warn(report, "no_profile",
                    "the log has no samples of functions; they need the probe (the package "
                    "evstats-probe) with evstats run --profile, or a profiled build with +RTS -p");
    if (!functions->sites || functions->has_cost_centres)
        return;
    const GPtrArray *problems = sites_problems(functions->sites);
    for (guint i = 0; i < problems->len; i++)
        report_warn(report, "binary", "%s", (const char *)problems->pdata[i]);
    warn_of_missing_symbols(report);
}
