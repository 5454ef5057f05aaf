/*
 * The latest interval, redrawn in place. No mode of the terminal stays changed between two
 * drawings, so there is nothing to restore, however evstats ends.
 */
#include "interval.h"
#include "render/numbers.h"

#include <stdlib.h>

#define TREND_LENGTH 12
#define MIN_NAME_COLUMNS 14
#define COLUMN_GAP 2
#define USUAL_COLUMNS 80
#define USUAL_ROWS 24

#define HOME_AND_NO_WRAP "\033[H\033[?7l"
#define ERASE_LINE "\033[2K"
#define ERASE_BELOW_AND_WRAP "\033[J\033[?7h"

/* Of a window that has had news in one of the last intervals. */
typedef struct {
    guint64 p99_ns[TREND_LENGTH]; /* by the interval's number; 0 for none */
    guint64 last_number;
} Trend;

struct Screen {
    RenderOptions options;
    Report *report; /* or NULL */
    guint64 number; /* of that interval */
    GTree *trends;  /* by name */
    gboolean has_drawn;
};

static int by_name(gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer unused)
{
    return strcmp(a, b);
}

Screen *screen_new(const RenderOptions *options)
{
    Screen *screen = g_new(Screen, 1);
    *screen =
        (Screen){.options = *options, .trends = g_tree_new_full(by_name, NULL, g_free, g_free)};
    return screen;
}

static void age_trends(Screen *screen)
{
    g_autoptr(GPtrArray) faded = g_ptr_array_new();
    for (GTreeNode *node = g_tree_node_first(screen->trends); node; node = g_tree_node_next(node)) {
        Trend *trend = g_tree_node_value(node);
        trend->p99_ns[screen->number % TREND_LENGTH] = 0;
        if (trend->last_number + TREND_LENGTH <= screen->number)
            g_ptr_array_add(faded, g_tree_node_key(node));
    }
    for (guint i = 0; i < faded->len; i++)
        g_tree_remove(screen->trends, faded->pdata[i]);
}

void screen_add(Screen *screen, Report *report)
{
    g_clear_pointer(&screen->report, report_free);
    screen->report = report;
    screen->number++;
    age_trends(screen);
    for (gsize i = 0; i < report->window_count; i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        const Figure *wall = &window.figures[METRIC_WALL];
        Trend *trend = g_tree_lookup(screen->trends, window.name);
        if (!trend)
            g_tree_insert(screen->trends, g_strdup(window.name), trend = g_new0(Trend, 1));
        trend->last_number = screen->number;
        trend->p99_ns[screen->number % TREND_LENGTH] = wall->knows == KNOWS_SHAPE ? wall->p99 : 0;
    }
}

static void add_trend(Table *table, const Screen *screen, const Trend *trend)
{
    static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    guint64 max_ns = 1;
    for (guint i = 0; i < TREND_LENGTH; i++)
        max_ns = MAX(max_ns, trend->p99_ns[i]);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = 1; i <= TREND_LENGTH; i++) {
        guint64 p99_ns = trend->p99_ns[(screen->number + i) % TREND_LENGTH];
        g_string_append(text, p99_ns ? bars[(gsize)(7.5 * (double)p99_ns / (double)max_ns)] : " ");
    }
    table_add(table, "%s", text->str);
}

/* This interval's windows, and then those that have just fallen silent. */
static Table *windows_table(const Screen *screen, guint max_rows)
{
    const Report *report = screen->report;
    Table *table = rates_table_new();
    for (gsize i = 0; i < MIN(report->window_count, max_rows); i++) {
        WindowReport window;
        report_get_window(report, i, &window);
        rates_table_add(table, report, &window);
        add_trend(table, screen, g_tree_lookup(screen->trends, window.name));
    }
    for (GTreeNode *node = g_tree_node_first(screen->trends);
         node && table_row_count(table) < max_rows && !report->omitted_window_count;
         node = g_tree_node_next(node)) {
        const Trend *trend = g_tree_node_value(node);
        if (trend->last_number == screen->number)
            continue;
        rates_table_add(table, report, &(WindowReport){.name = g_tree_node_key(node)});
        add_trend(table, screen, trend);
    }
    return table;
}

/* 0 if it is empty below its heading, and so is left out. */
static guint column_width(const Table *table, guint column)
{
    guint width = 0;
    for (gsize i = column + table->alignments->len; i < table->cells->len;
         i += table->alignments->len)
        width = MAX(width, text_columns(g_array_index(table->cells, Cell, i).text));
    return width ? MAX(width, text_columns(g_array_index(table->cells, Cell, column).text)) : 0;
}

/* A width of 0 empties it. */
static void narrow_column(Table *table, guint column, guint width)
{
    for (gsize i = column; i < table->cells->len; i += table->alignments->len) {
        Cell *cell = &g_array_index(table->cells, Cell, i);
        g_autofree char *text = cell->text;
        cell->text = width ? shorten(text, width) : g_strdup("");
    }
}

/* The names come first. They get what is left once the last columns have made some room. */
static void write_fitted(Table *table, const RenderOptions *options, guint columns)
{
    guint name_width = MIN(column_width(table, 0), MIN_NAME_COLUMNS);
    guint used = 0;
    gboolean is_full = FALSE;
    for (guint column = 1; column < table->alignments->len; column++) {
        guint width = column_width(table, column);
        is_full |= width && name_width + used + COLUMN_GAP + width > columns;
        if (is_full)
            narrow_column(table, column, 0);
        else if (width)
            used += COLUMN_GAP + width;
    }
    narrow_column(table, 0, MAX(columns - used, MIN_NAME_COLUMNS));
    fputc('\n', options->out);
    table_write_text(table, options, 0);
}

static void write_tables(const Screen *screen, const RenderOptions *options, guint columns,
                         guint rows)
{
    enum {
        HEAD_ROWS = 2 /* of a table: a blank one, and the headings */
    };
    const Report *report = screen->report;
    g_autoptr(Table) open = open_table(report, rows / 4);
    rows -= MIN(rows, HEAD_ROWS + (open ? HEAD_ROWS + table_row_count(open) : 0));
    gsize count = report->window_count + report->omitted_window_count;
    guint shown = count > rows && rows > 1 ? rows - 1 : MAX(rows, 1);
    g_autoptr(Table) windows = windows_table(screen, shown);
    if (table_row_count(windows))
        write_fitted(windows, options, columns);
    if (count > table_row_count(windows))
        fprintf(options->out, "and %s\n",
                plural_text(count - table_row_count(windows), "cheaper window").text);
    if (open)
        write_fitted(open, options, columns);
}

static void write_content(const Screen *screen, const RenderOptions *options, guint columns,
                          guint rows, const char *note)
{
    g_autofree char *state = screen->report ? describe_interval(screen->report)
                                            : g_strdup("waiting for the first interval");
    g_autofree char *name = visible_text(options->log_name);
    guint room = columns - MIN(columns, text_columns(state) + 3);
    if (room >= MIN(text_columns(name), MIN_NAME_COLUMNS)) {
        g_autofree char *short_name = shorten(name, room);
        write_styled(options, STYLE_BOLD, short_name);
        fputs("   ", options->out);
    }
    fprintf(options->out, "%s\n", state);
    rows--;
    for (; note && *note && rows > 1; rows--) {
        gsize length = strnlen(note, columns);
        for (gsize space = length; note[length] && space > 0; space--)
            if (note[space] == ' ') {
                length = space;
                break;
            }
        fprintf(options->out, "%.*s\n", (int)length, note);
        note += length + (note[length] == ' ');
    }
    if (screen->report)
        write_tables(screen, options, columns, rows);
}

void screen_draw(Screen *screen, guint columns, guint rows, const char *note)
{
    columns = columns ? columns : USUAL_COLUMNS;
    rows = rows ? rows : USUAL_ROWS;
    char *content = NULL;
    size_t length = 0;
    RenderOptions to_memory = screen->options;
    to_memory.out = open_memstream(&content, &length);
    if (!to_memory.out)
        abort();
    guint usable_rows = MAX(rows - 1, 1); /* the cursor rests on the last */
    write_content(screen, &to_memory, columns, usable_rows, note);
    if (fclose(to_memory.out) != 0)
        abort();
    g_auto(GStrv) lines = g_strsplit(content, "\n", -1);
    free(content);

    g_autoptr(GString) drawing = g_string_new(NULL);
    for (guint i = 1; i < rows && !screen->has_drawn; i++)
        g_string_append_c(drawing, '\n'); /* what was there scrolls up, and is not lost */
    screen->has_drawn = TRUE;
    g_string_append(drawing, HOME_AND_NO_WRAP);
    for (guint i = 0; i < usable_rows && lines[i + 1]; i++)
        g_string_append_printf(drawing, ERASE_LINE "%s\n", lines[i]);
    g_string_append(drawing, ERASE_BELOW_AND_WRAP);
    fwrite(drawing->str, 1, drawing->len, screen->options.out);
}

void screen_free(Screen *screen)
{
    g_clear_pointer(&screen->report, report_free);
    g_tree_unref(screen->trends);
    g_free(screen);
}
