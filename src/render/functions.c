#include "functions.h"

#include "numbers.h"
#include "table.h"

#define SHOWN_IN_TEXT 5
#define SHOWN_ON_PAGE 12

static gboolean has_shares(const Profile *profile)
{
    return profile->samples >= MIN_PROFILE_SAMPLES;
}

/* Whole percents, as the sampling error is seldom smaller. */
static char *share_of(const Profile *profile, guint64 samples)
{
    double percent = 100 * (double)samples / (double)profile->samples;
    return percent < 0.5 ? g_strdup("<1%") : g_strdup_printf("%.0f%%", percent);
}

static char *visible_title(const FunctionRow *row)
{
    g_autofree char *title = function_title(row->name, row->module);
    return visible_text(title);
}

static char *visible_line(const FunctionRow *row)
{
    g_autofree char *file = row->file ? g_path_get_basename(row->file) : NULL;
    g_autofree char *line = file ? g_strdup_printf("%s:%u", file, row->line) : g_strdup("");
    return visible_text(line);
}

/* Calls show() for the first rows, and then for one that stands for the rest. */
static void visit_rows(const Profile *profile, gsize max_rows, const RenderOptions *options,
                       void (*show)(gpointer to, const Profile *profile, guint64 samples,
                                    const char *title, const char *line),
                       gpointer to)
{
    gsize shown = options->shows_functions ? profile->row_count : MIN(profile->row_count, max_rows);
    guint64 rest = profile->samples;
    for (const FunctionRow *row = profile->rows; row < profile->rows + shown; row++) {
        g_autofree char *title = visible_title(row);
        g_autofree char *line = visible_line(row);
        show(to, profile, row->samples, title, line);
        rest -= row->samples;
    }
    g_autofree char *title =
        g_strdup_printf("(%zu more; --functions lists all)", profile->row_count - shown);
    if (rest)
        show(to, profile, rest, title, "");
}

static void add_table_row(gpointer table, const Profile *profile, guint64 samples,
                          const char *title, const char *line)
{
    g_autofree char *share = share_of(profile, samples);
    table_add(table, "%s", share);
    table_add(table, "%s", count_text(samples).text);
    table_add(table, "%s", title);
    table_add(table, "%s", line);
}

void write_functions_text(const Profile *profile, const RenderOptions *options)
{
    if (!profile)
        return;
    if (!has_shares(profile)) {
        fprintf(options->out, "  functions: %s, too few for shares\n",
                plural_text(profile->samples, "profile sample").text);
        return;
    }
    g_autofree char *columns = g_strdup_printf("r:share|r:of %s|n:profile samples in|n:mostly at",
                                               count_text(profile->samples).text);
    g_autoptr(Table) table = table_new(columns);
    visit_rows(profile, SHOWN_IN_TEXT, options, add_table_row, table);
    fputc('\n', options->out);
    table_write_text(table, options, 2);
}

static void write_bar(gpointer out, const Profile *profile, guint64 samples, const char *title,
                      const char *line)
{
    g_autofree char *share = share_of(profile, samples);
    g_autofree char *row = g_markup_printf_escaped(
        "<li><meter max=\"%" G_GUINT64_FORMAT "\" value=\"%" G_GUINT64_FORMAT
        "\" title=\"%s\"></meter><b>%s</b><span>%s <small>%s</small></span></li>\n",
        profile->samples, samples, plural_text(samples, "sample").text, share, title, line);
    fputs(row, out);
}

void write_functions_html(const Profile *profile, const RenderOptions *options)
{
    if (!profile)
        return;
    fprintf(options->out, "<h3>Functions</h3><p class=\"remark\">%s%s</p>",
            plural_text(profile->samples, "profile sample").text,
            has_shares(profile) ? "" : ", too few for shares");
    if (!has_shares(profile))
        return;
    fputs("<ol class=\"functions\">\n", options->out);
    visit_rows(profile, SHOWN_ON_PAGE, options, write_bar, options->out);
    fputs("</ol>\n", options->out);
}
