#include "hints.h"

#include "base/text.h"
#include "report/builder.h"

#include <stdbool.h>

#define MAX_EXAMINED_NAMES 2000
#define MAX_NAME_BYTES 200
#define MAX_HINTED_RULES 3
#define MANY_NAMES 10
#define MANY_LABELS 5      /* among the ten rows of a table */
#define LONG_TABLE_ROWS 50 /* with fewer, a label per worker is no nuisance */
#define MANY_CONNECTIONS 4
#define DIGITS "0123456789"

/* Names that one rule would make into one. */
typedef struct {
    const char *first, *second; /* examples */
    guint count;
    guint64 unclosed, unopened;
    gsize common_bytes;          /* of `first`, with which they all begin */
    bool varies[MAX_NAME_BYTES]; /* the number at this place in `first` is another in others */
} NameGroup;

typedef struct {
    GHashTable *by_key;
    GPtrArray *in_order;
} NameGroups;

static NameGroups groups_new(void)
{
    return (NameGroups){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                        g_ptr_array_new_with_free_func(g_free)};
}

static void groups_clear(NameGroups *groups)
{
    g_hash_table_unref(groups->by_key);
    g_ptr_array_unref(groups->in_order);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(NameGroups, groups_clear)

/* Takes over the key. */
static NameGroup *join(NameGroups *groups, char *key, const char *name)
{
    NameGroup *group = g_hash_table_lookup(groups->by_key, key);
    if (group) {
        g_free(key);
    } else {
        group = g_memdup2(&(NameGroup){name, .common_bytes = strlen(name)}, sizeof(NameGroup));
        g_hash_table_insert(groups->by_key, key, group);
        g_ptr_array_add(groups->in_order, group);
    }
    if (++group->count == 2)
        group->second = name;
    return group;
}

static gboolean can_be_quoted(const char *name)
{
    return strnlen(name, MAX_NAME_BYTES + 1) <= MAX_NAME_BYTES && can_be_pasted(name);
}

/* `text` is what the names become, as it is. */
static void append_rule(GString *options, const char *option, const char *pattern, const char *text)
{
    g_autoptr(GString) replacement = g_string_new(text);
    g_string_replace(replacement, "\\", "\\\\", 0);
    g_string_replace(replacement, "=>", "=\\x{3e}", 0);
    g_autofree char *rule = g_strconcat(pattern, "=>", replacement->str, NULL);
    g_autofree char *quoted = g_shell_quote(rule);
    g_string_append_printf(options, " %s %s", option, quoted);
}

/* Of a number such as 17, 1.5 or 1,2 at the start of the text; 0 if there is none. */
static gsize number_bytes(const char *text)
{
    gsize bytes = strspn(text, DIGITS);
    while (bytes && (text[bytes] == '.' || text[bytes] == ',') && g_ascii_isdigit(text[bytes + 1]))
        bytes += 1 + strspn(text + bytes + 1, DIGITS);
    return bytes;
}

static void join_by_numbers(NameGroups *groups, const char *name)
{
    if (!strpbrk(name, DIGITS) || !can_be_quoted(name))
        return;
    GString *key = g_string_new(NULL);
    for (const char *next = name; *next; next += MAX(number_bytes(next), 1))
        g_string_append_c(key, g_ascii_isdigit(*next) ? '0' : *next);
    NameGroup *group = join(groups, g_string_free(key, FALSE), name);

    for (const char *first = group->first; *(first += strcspn(first, DIGITS));) {
        name += strcspn(name, DIGITS);
        gsize bytes = number_bytes(first);
        group->varies[first - group->first] |=
            bytes != number_bytes(name) || memcmp(first, name, bytes) != 0;
        first += bytes;
        name += number_bytes(name);
    }
}

/* A number that all have in common stays, as in /api/v2/item/N. */
static void append_number_rule(GString *options, const char *option, const NameGroup *group)
{
    g_autoptr(GString) pattern = g_string_new("^");
    g_autoptr(GString) text = g_string_new(NULL);
    for (const char *next = group->first; *next;) {
        gsize bytes = g_ascii_isdigit(*next) ? number_bytes(next) : strcspn(next, DIGITS);
        gboolean varies = group->varies[next - group->first];
        g_autofree char *escaped = g_regex_escape_string(next, (int)bytes);
        g_string_append(pattern, varies ? "\\d[\\d.,]*" : escaped);
        g_string_append_len(text, varies ? "N" : next, varies ? 1 : (gssize)bytes);
        next += bytes;
    }
    append_rule(options, option, g_string_append_c(pattern, '$')->str, text->str);
}

/* Returns the first group of at least `many`, or NULL. */
static const NameGroup *append_number_rules(GString *options, const char *option,
                                            const NameGroups *groups, guint many)
{
    const NameGroup *first = NULL;
    guint count = 0;
    for (guint i = 0; i < groups->in_order->len; i++) {
        const NameGroup *group = groups->in_order->pdata[i];
        if (group->count < many)
            continue;
        first = first ? first : group;
        append_number_rule(options, option, group);
        if (++count > MAX_HINTED_RULES) {
            append_rule(g_string_truncate(options, 0), option, "\\d+([.,]\\d+)*", "N");
            break;
        }
    }
    return first;
}

static guint32 examined_count(const Engine *engine)
{
    return MIN(engine->windows.count, MAX_EXAMINED_NAMES);
}

static gboolean hint_at_numbered_names(const Engine *engine, Report *report)
{
    g_auto(NameGroups) groups = groups_new();
    for (guint32 id = 0; id < examined_count(engine); id++)
        if (window_at(engine, id)->window.is_selected)
            join_by_numbers(&groups, window_at(engine, id)->window.name);
    g_autoptr(GString) options = g_string_new(NULL);
    const NameGroup *group = append_number_rules(options, "--rename", &groups, MANY_NAMES);
    if (group)
        report_warn(report, "numbered_names",
                    "many names differ only in a number, such as \"%s\" and \"%s\". To make them "
                    "one window, add:%s",
                    group->first, group->second, options->str);
    return group != NULL;
}

static gboolean is_in_word(char byte)
{
    return g_ascii_isalnum(byte) || byte == '_' || (guint8)byte >= 0x80;
}

static void join_by_first_word(NameGroups *groups, const WindowParts *window)
{
    const char *name = window->window.name;
    gsize length = 0;
    while (name[length] && !is_in_word(name[length]))
        length++;
    while (is_in_word(name[length]))
        length++;
    NameGroup *group = join(groups, g_strndup(name, length), name);
    group->unclosed += window->starts.unclosed;
    group->unopened += window->starts.unopened;
    gsize common = 0;
    while (common < group->common_bytes && name[common] == group->first[common])
        common++;
    /* Back to the end of a word that both have whole. */
    while (common > length && (!is_in_word(name[common - 1]) || is_in_word(name[common]) ||
                               is_in_word(group->first[common])))
        common--;
    group->common_bytes = common;
}

static gboolean is_one_sided(const WindowParts *window)
{
    return window->window.is_selected && !window->starts.unclosed != !window->starts.unopened &&
           !row_table_cost(&window->totals.rows).count;
}

/* STARTs and ENDs that begin alike, and come in about equal numbers, but never meet. */
static void hint_at_differing_ends(const Engine *engine, Report *report)
{
    g_auto(NameGroups) groups = groups_new();
    for (guint32 id = 0; id < examined_count(engine); id++)
        if (is_one_sided(window_at(engine, id)) &&
            can_be_quoted(window_at(engine, id)->window.name))
            join_by_first_word(&groups, window_at(engine, id));
    g_autoptr(GString) options = g_string_new(NULL);
    const NameGroup *first = NULL;
    for (guint i = 0, count = 0; i < groups.in_order->len && count < MAX_HINTED_RULES; i++) {
        const NameGroup *group = groups.in_order->pdata[i];
        guint64 pairs = MIN(group->unclosed, group->unopened);
        if (pairs < 2 || MAX(group->unclosed, group->unopened) > 2 * pairs)
            continue;
        g_autofree char *stem = g_strndup(group->first, group->common_bytes);
        g_autofree char *escaped = g_regex_escape_string(stem, -1);
        g_autofree char *pattern = g_strdup_printf("^%s\\W.*", escaped);
        append_rule(options, "--rename", pattern, stem);
        first = count++ ? first : group;
    }
    if (first)
        report_warn(report, "differing_names",
                    "STARTs and ENDs miss each other, as their names only begin alike, such as "
                    "\"%s\" and \"%s\". To pair them, add:%s",
                    first->first, first->second, options->str);
}

static void hint_at_labels(Report *report)
{
    g_auto(NameGroups) groups = groups_new();
    gsize count = MIN(rows_count(report->threads), MAX_EXAMINED_NAMES);
    guint connections = 0;
    guint64 unfolded_rows = 0; /* at most */
    for (gsize i = 0; i < count; i++) {
        RowReport row;
        rows_get(report->threads, i, &row);
        unfolded_rows += row.is_folded ? row.thread_count : 1;
        const char *label = row.thread.label;
        connections += label && label_bytes_before_address(label) < strlen(label);
        if (label && report->is_by_label && label_role(label) == ROLE_USER)
            join_by_numbers(&groups, label);
    }
    g_autoptr(GString) options = g_string_new(NULL);
    const NameGroup *group = append_number_rules(options, "--relabel", &groups, MANY_LABELS);
    if (group && unfolded_rows >= LONG_TABLE_ROWS)
        report_warn(report, "numbered_labels",
                    "many labels differ only in a number, such as \"%s\" and \"%s\". To make them "
                    "one row, add:%s",
                    group->first, group->second, options->str);
    if (!report->is_by_label && connections >= MANY_CONNECTIONS)
        report_warn(report, "connection_labels",
                    "warp has a thread for each connection. To make them one row, add: --by label");
}

void add_hints(const Engine *engine, Report *report)
{
    /* Beside real windows, one pair is more likely talk, such as a server's start and stop. */
    if (engine->log.unread_pairs > (engine->windows.count ? 1U : 0U))
        report_warn(report, "unread_markers",
                    "some ignored messages look like markers. To read them, add: %s",
                    engine->log.unread_options);
    if (!hint_at_numbered_names(engine, report))
        hint_at_differing_ends(engine, report);
    hint_at_labels(report);
}
