#include "highlights.h"

#include "render/numbers.h"
#include "render/views.h"

/* So many windows can matter by CPU time, and as many by waiting. */
#define TOP_COUNT 3
/* Of the CPU time in all windows. */
#define MIN_CPU_SHARE 0.1
#define MIN_WAIT_SHARE 0.02
/* Of a window's wall time. */
#define MIN_WAITING 0.3
#define MAX_NAME_COLUMNS 40

typedef struct {
    gsize windows[TOP_COUNT];
    double values[TOP_COUNT]; /* falling; 0 for an empty place */
} Top;

static void offer(Top *top, gsize window, double value)
{
    for (guint i = 0; i < TOP_COUNT; i++) {
        if (value <= top->values[i])
            continue;
        gsize next_window = top->windows[i];
        double next_value = top->values[i];
        top->windows[i] = window;
        top->values[i] = value;
        window = next_window;
        value = next_value;
    }
}

void highlights_add(Highlights *highlights, gsize window)
{
    highlights->detail_count += !highlights->has_details[window];
    highlights->has_details[window] = TRUE;
}

void highlights_fill(Highlights *highlights, const Report *report, gsize count)
{
    for (gsize i = 0; i < report->window_count && highlights->detail_count < count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        if (window.count)
            highlights_add(highlights, i);
    }
}

GArray *highlights_in_order(const Highlights *highlights, const Tree *tree)
{
    GArray *order = g_array_new(FALSE, FALSE, sizeof(gsize));
    g_autofree guint8 *is_due = g_memdup2(highlights->has_details, tree->report->window_count);
    guint finding_count = highlights->finding_count;
    for (guint i = 0; i < finding_count + tree->lines->len; i++) {
        const TreeLine *line = i < finding_count ? NULL : tree_line(tree, i - finding_count);
        gsize window = line ? line->window : highlights->findings[i].window;
        if (!is_due[window] || (line && line->part))
            continue;
        g_array_append_val(order, window);
        is_due[window] = FALSE;
    }
    return order;
}

/* Of `finding`, the window, cause and amount are set. */
static void add_finding(Highlights *highlights, Finding finding, const char *name, GString *rest)
{
    g_autofree char *visible = visible_name(name);
    finding.name = shorten(visible, MAX_NAME_COLUMNS);
    finding.rest = g_string_free(rest, FALSE);
    guint place = highlights->finding_count++;
    for (; place > 0 && highlights->findings[place - 1].amount_ns < finding.amount_ns; place--)
        highlights->findings[place] = highlights->findings[place - 1];
    highlights->findings[place] = finding;
    highlights_add(highlights, finding.window);
}

static guint64 forked_ns(const WindowReport *window)
{
    const Figure *forked = &window->figures[METRIC_CHILDREN_CPU];
    return forked->knows >= KNOWS_TOTAL ? forked->total : 0;
}

static void find_cpu(Highlights *highlights, const Report *report, gsize index, double all_ns)
{
    WindowReport window;
    report_get_window(report, index, &window);
    GString *rest = g_string_new(NULL);
    g_string_printf(rest, "uses the most CPU time itself: %s",
                    amount_text((double)window.self_ns, UNIT_NS).text);
    if (!report->omitted_window_count)
        g_string_append_printf(rest, ", or %s of the windows' total",
                               share_text((double)window.self_ns, all_ns).text);
    add_finding(
        highlights,
        (Finding){.window = index, .cause = CAUSE_RUNNING, .amount_ns = (double)window.self_ns},
        window.name, g_string_append_c(rest, '.'));
}

static void find_forks(Highlights *highlights, const Report *report, gsize index)
{
    WindowReport window;
    report_get_window(report, index, &window);
    GString *rest = g_string_new(NULL);
    g_string_printf(rest, "forks threads that use %s of CPU time, while it uses %s.",
                    amount_text((double)forked_ns(&window), UNIT_NS).text,
                    amount_text((double)window.figures[METRIC_CPU].total, UNIT_NS).text);
    add_finding(
        highlights,
        (Finding){.window = index, .cause = CAUSE_RUNNING, .amount_ns = (double)forked_ns(&window)},
        window.name, rest);
}

static Cause longest_own_wait(const Tree *tree, gsize index)
{
    Cause longest = 0;
    for (Cause cause = 1; cause < CAUSE_RUNNING; cause++)
        longest = tree->own_ns[index][cause] > tree->own_ns[index][longest] ? cause : longest;
    return longest;
}

static void find_wait(Highlights *highlights, const Tree *tree, gsize index)
{
    WindowReport window;
    report_get_window(tree->report, index, &window);
    Cause cause = longest_own_wait(tree, index);
    double wait_ns = (double)window.breakdown.ns[cause];
    GString *rest = g_string_new(NULL);
    g_string_printf(rest, "%s (%s): %s, or %s of its wall time.", cause_phrase(cause),
                    cause_name(cause), amount_text(wait_ns, UNIT_NS).text,
                    share_text(wait_ns, breakdown_total_ns(&window.breakdown)).text);
    add_finding(highlights, (Finding){.window = index, .cause = cause, .amount_ns = wait_ns},
                window.name, rest);
}

typedef struct {
    Top self, forks, waits;
    double all_self_ns;
} Ranks;

static void rank_window(Ranks *ranks, const Tree *tree, gsize index)
{
    WindowReport window;
    report_get_window(tree->report, index, &window);
    ranks->all_self_ns += (double)window.self_ns;
    offer(&ranks->self, index, (double)window.self_ns);
    if (forked_ns(&window) > window.figures[METRIC_CPU].total)
        offer(&ranks->forks, index, (double)forked_ns(&window));

    Cause cause = longest_own_wait(tree, index);
    double wait_ns = tree->own_ns[index][cause];
    gboolean is_for_children = (cause == CAUSE_MVAR || cause == CAUSE_STM) &&
                               (double)forked_ns(&window) >= MIN_WAITING * wait_ns;
    if (!is_for_children && wait_ns >= MIN_WAITING * breakdown_total_ns(&window.breakdown))
        offer(&ranks->waits, index, wait_ns);
}

Highlights *highlights_new(const Tree *tree)
{
    const Report *report = tree->report;
    Highlights *highlights = g_new0(Highlights, 1);
    highlights->has_details = g_new0(guint8, report->window_count);
    Ranks ranks = {0};
    for (gsize i = 0; i < report->window_count; i++)
        rank_window(&ranks, tree, i);

    if (ranks.self.values[1] > 0 && ranks.self.values[0] > MIN_CPU_SHARE * ranks.all_self_ns)
        find_cpu(highlights, report, ranks.self.windows[0], ranks.all_self_ns);
    if (ranks.forks.values[0] > MIN_CPU_SHARE * ranks.all_self_ns)
        find_forks(highlights, report, ranks.forks.windows[0]);
    for (guint i = 0; i < TOP_COUNT; i++) {
        if (ranks.self.values[i] > (i ? MIN_CPU_SHARE * ranks.all_self_ns : 0))
            highlights_add(highlights, ranks.self.windows[i]);
        if (ranks.waits.values[i] <= MIN_WAIT_SHARE * ranks.all_self_ns)
            continue;
        highlights_add(highlights, ranks.waits.windows[i]);
        if (highlights->finding_count < MAX_FINDINGS &&
            ranks.waits.values[i] > MIN_WAIT_SHARE * ranks.waits.values[0])
            find_wait(highlights, tree, ranks.waits.windows[i]);
    }
    if (!highlights->detail_count)
        highlights_fill(highlights, report, TOP_COUNT);
    return highlights;
}

void highlights_free(Highlights *highlights)
{
    for (guint i = 0; i < highlights->finding_count; i++) {
        g_free(highlights->findings[i].name);
        g_free(highlights->findings[i].rest);
    }
    g_free(highlights->has_details);
    g_free(highlights);
}
