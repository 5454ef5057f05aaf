#include "listing.h"

#include "render/numbers.h"
#include "render/views.h"

/* Deeper lines give their depth as a number. */
#define MAX_DRAWN_DEPTH 6
/* Of its own CPU time: a window that forks so much is worth a column in a narrow table. */
#define MIN_FORKED_SHARE 0.1

/* `goes_on` says for each depth whether more lines follow there. */
static char *draw_branch(const TreeLine *line, gboolean *goes_on)
{
    GString *branch = g_string_new(NULL);
    if (line->depth <= MAX_DRAWN_DEPTH)
        goes_on[line->depth] = !line->is_last;
    for (guint depth = 1; depth < MIN(line->depth, MAX_DRAWN_DEPTH); depth++)
        g_string_append(branch, goes_on[depth] ? "│ " : "  ");
    if (line->depth > MAX_DRAWN_DEPTH)
        g_string_append_printf(branch, "%u› ", line->depth);
    else if (line->depth)
        g_string_append(branch, line->is_last ? "└ " : "├ ");
    return g_string_free(branch, FALSE);
}

/* What holds for all rows of the overview. */
typedef struct {
    double most_cpu_ns;
    gboolean shows_forked, shows_cpu_avg;
} Layout;

static Layout choose_layout(const Report *report, gboolean is_wide)
{
    Layout layout = {.most_cpu_ns = 1, .shows_forked = is_wide, .shows_cpu_avg = is_wide};
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        double cpu_ns = (double)window.figures[METRIC_CPU].total;
        layout.most_cpu_ns = MAX(layout.most_cpu_ns, cpu_ns);
        layout.shows_forked |=
            (double)window.figures[METRIC_CHILDREN_CPU].total > MIN_FORKED_SHARE * cpu_ns;
    }
    return layout;
}

static void add_whole(Table *table, const WindowReport *window, Layout layout)
{
    static const Figure none;
    const Figure *cpu = &window->figures[METRIC_CPU];
    const Figure *forked = &window->figures[METRIC_CHILDREN_CPU];
    const Figure *alloc = &window->figures[METRIC_ALLOC];
    const Figure *wall = &window->figures[METRIC_WALL];
    add_count(table, window->count);
    add_amount(table, cpu, KNOWS_TOTAL, (double)cpu->total)->share =
        (double)cpu->total / layout.most_cpu_ns;
    add_amount(table, cpu, KNOWS_TOTAL, (double)window->self_ns)->share =
        (double)window->self_ns / layout.most_cpu_ns;
    add_amount(table, layout.shows_forked ? forked : &none, KNOWS_TOTAL, (double)forked->total);
    add_amount(table, layout.shows_cpu_avg ? cpu : &none, KNOWS_TOTAL, cpu->avg);
    add_amount(table, alloc, KNOWS_TOTAL, alloc->avg);
    add_amount(table, wall, KNOWS_TOTAL, wall->avg);
    add_amount(table, wall, KNOWS_SHAPE, (double)wall->p99);
    add_causes(table, &window->breakdown, 1);
}

static const char *note_for(Scope scope, const WindowReport *window)
{
    static const char *const notes[] = {
        [SCOPE_RECURSIVE] = " (recursive)", [SCOPE_ALL] = " (all)", [SCOPE_PART] = " (part)"};
    if (window->count || !(window->unclosed || window->unopened))
        return notes[scope];
    return !window->unopened ? " (no END)" : window->unclosed ? " (unpaired)" : " (no START)";
}

static void add_part(Table *table, const WindowParent *part)
{
    add_count(table, part->count)->style = STYLE_DIM;
    if (part->has_cpu)
        table_add(table, "%s", amount_text((double)part->cpu_ns, UNIT_NS).text)->style = STYLE_DIM;
    table_end_row(table);
}

Table *overview_table(const Tree *tree, gboolean is_wide)
{
    Table *table = table_new("n:window|r:count|r:cpu total|r:self|r:forked|r:cpu avg|r:alloc avg|"
                             "r:wall avg|r:wall p99|l:mostly");
    gboolean goes_on[MAX_DRAWN_DEPTH + 1] = {0};
    Layout layout = choose_layout(tree->report, is_wide);
    for (guint i = 0; i < tree->lines->len; i++) {
        const TreeLine *line = tree_line(tree, i);
        WindowReport window;
        report_get_window(tree->report, line->window, &window);
        g_autofree char *name = visible_name(window.name);
        Cell *cell = table_add(table, "%s", name);
        cell->link = window.count ? g_strdup_printf("window-%zu", line->window) : NULL;
        cell->branch = draw_branch(line, goes_on);
        cell->note = note_for(line->scope, &window);
        cell->style = line->part ? STYLE_DIM : STYLE_PLAIN;
        if (line->part)
            add_part(table, line->part);
        else
            add_whole(table, &window, layout);
    }
    return table;
}

char *describe_overview(const Tree *tree)
{
    guint scopes = 0;
    for (guint i = 0; i < tree->lines->len; i++)
        scopes |= 1U << tree_line(tree, i)->scope;
    g_autoptr(GString) text = g_string_new(NULL);
    if (scopes & 1 << SCOPE_PART)
        g_string_append(text, " (part) has only the samples inside that parent.");
    if (scopes & 1 << SCOPE_ALL)
        g_string_append(text, " (all) has all samples, wherever they opened.");
    if (scopes & 1 << SCOPE_RECURSIVE)
        g_string_append(text, " (recursive) opens inside itself, so only self counts time once.");
    if (tree->report->omitted_window_count)
        g_string_append_printf(text, " Not listed: %s with less CPU time.",
                               plural_text(tree->report->omitted_window_count, "window").text);
    return text->len ? g_strdup(text->str + 1) : NULL;
}

static void add_figure(Table *table, const Figure *figure)
{
    if (is_telling(figure)) {
        table_add(table, "%s", figure->metric);
        add_statistics_cells(table, figure);
    }
    if (is_telling(figure) && is_misled(figure))
        table_add(table, "! %s%s", figure->is_range ? "~" : "",
                  amount_text(figure->outliers.avg_without, figure->unit).text)
            ->style = STYLE_WARNING;
    table_end_row(table);
}

Table *other_windows_table(const Tree *tree, const Highlights *highlights)
{
    Table *table = table_new("n:window|l:|" STATISTICS_COLUMNS "|l:avg w/o outliers");
    for (guint i = 0; i < tree->lines->len; i++) {
        const TreeLine *line = tree_line(tree, i);
        WindowReport window;
        report_get_window(tree->report, line->window, &window);
        if (line->part || highlights->has_details[line->window] || !window.count)
            continue;
        g_autofree char *name = visible_name(window.name);
        g_autofree char *threads = describe_threads(tree->report, &window);
        const Figure *cpu = &window.figures[METRIC_CPU];
        table_add(table, "%s", name)->anchor = g_strdup_printf("window-%zu", line->window);
        add_figure(table, is_telling(cpu) ? cpu : &window.figures[METRIC_WALL]);
        if (!threads && !is_telling(&window.figures[METRIC_ALLOC]))
            continue;
        Cell *cell = table_add(table, "%s", threads ? threads : "");
        cell->branch = g_strdup("  ");
        cell->style = STYLE_DIM;
        add_figure(table, &window.figures[METRIC_ALLOC]);
    }
    return table;
}
