#include "rewrite.h"

#include "evstats/error.h"

#include <string.h>

#define ARROW "=>"
#define REGEX_FLAGS (G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY)
/* Enough for a plain pattern on the longest message, and reached within milliseconds. */
#define STEP_LIMIT "(*LIMIT_MATCH=1000000)"
/* GRegex needs UTF-8 without NUL, so any other byte passes through it as a private-use character.
 */
#define FIRST_STAND_IN 0x10fe00U

typedef struct {
    const char *text;
    GRegex *regex;
    const char *replacement;
} Rule;

struct Rewrites {
    const char *option;
    gsize count;
    Rule rules[];
};

/* GRegex would put nothing in the place of a group that the pattern lacks. */
static gboolean check_groups(const GRegex *regex, const char *replacement, GError **error)
{
    for (const char *next = replacement; (next = strchr(next, '\\')); next += 2) {
        gboolean is_bracketed = next[1] == 'g';
        if (!is_bracketed && !g_ascii_isdigit(next[1]))
            continue;
        g_autofree char *group =
            is_bracketed ? g_strndup(next + 3, strcspn(next + 3, ">")) : g_strndup(next + 1, 1);
        if (g_ascii_isdigit(*group)
                ? g_ascii_strtoll(group, NULL, 10) > g_regex_get_capture_count(regex)
                : g_regex_get_string_number(regex, group) < 0)
            return FAIL(error, USAGE, "the pattern has no group %s", group);
    }
    return TRUE;
}

static gboolean compile(Rule *rule, GError **error)
{
    const char *arrow = g_strrstr(rule->text, ARROW);
    if (!g_utf8_validate(rule->text, -1, NULL))
        return FAIL(error, USAGE, "it is not UTF-8; a dot matches any other byte");
    if (!arrow || arrow == rule->text)
        return FAIL(error, USAGE, "expected REGEX=>TEXT, in quotes, such as '[0-9]+=>N'");
    rule->replacement = arrow + strlen(ARROW);

    /* It is compiled as it was typed first, so that an error quotes that. */
    g_autofree char *pattern = g_strndup(rule->text, (gsize)(arrow - rule->text));
    g_autoptr(GRegex) typed = g_regex_new(pattern, REGEX_FLAGS, 0, error);
    if (!typed || !g_regex_check_replacement(rule->replacement, NULL, error) ||
        !check_groups(typed, rule->replacement, error))
        return FALSE;
    g_autofree char *limited = g_strconcat(STEP_LIMIT, pattern, NULL);
    rule->regex = g_regex_new(limited, REGEX_FLAGS, 0, error);
    return rule->regex != NULL;
}

Rewrites *rewrites_new(const char *option, char *const *rules, GError **error)
{
    gsize count = rules ? g_strv_length((char **)rules) : 0;
    g_autoptr(Rewrites) rewrites = g_malloc0(sizeof(Rewrites) + count * sizeof(Rule));
    rewrites->option = option;
    for (; rewrites->count < count; rewrites->count++) {
        g_autoptr(GError) fault = NULL;
        Rule *rule = &rewrites->rules[rewrites->count];
        rule->text = rules[rewrites->count];
        if (!compile(rule, &fault)) {
            (void)FAIL(error, USAGE, "%s '%s': %s", option, rule->text, fault->message);
            return NULL;
        }
    }
    return g_steal_pointer(&rewrites);
}

static gboolean is_stand_in(gunichar character)
{
    return character - FIRST_STAND_IN <= G_MAXUINT8;
}

static char *hide_bytes(const GString *text)
{
    GString *hidden = g_string_sized_new(text->len);
    for (const char *next = text->str, *end = next + text->len; next < end;) {
        gunichar character = g_utf8_get_char_validated(next, end - next);
        gboolean is_plain = character && g_unichar_validate(character) && !is_stand_in(character);
        g_string_append_unichar(hidden, is_plain ? character : FIRST_STAND_IN + (guint8)*next);
        next = is_plain ? g_utf8_next_char(next) : next + 1;
    }
    return g_string_free(hidden, FALSE);
}

static void restore_bytes(GString *text, const char *hidden)
{
    g_string_truncate(text, 0);
    for (; *hidden; hidden = g_utf8_next_char(hidden)) {
        gunichar character = g_utf8_get_char(hidden);
        if (is_stand_in(character))
            g_string_append_c(text, (char)(character - FIRST_STAND_IN));
        else
            g_string_append_unichar(text, character);
    }
}

typedef struct {
    const char *replacement;
    int last_end; /* of the match before, or -1 */
} Replacing;

/* As in sed, an empty match that touches the one before does not count: ".*=>x" gives one x. */
static gboolean replace_match(const GMatchInfo *match, GString *result, gpointer data)
{
    Replacing *replacing = data;
    int end;
    g_match_info_fetch_pos(match, 0, NULL, &end);
    if (end != replacing->last_end) {
        g_autofree char *text = g_match_info_expand_references(match, replacing->replacement, NULL);
        g_string_append(result, text);
    }
    replacing->last_end = end;
    return FALSE;
}

/* NULL if the pattern gives up, or cuts a character in two. */
static char *apply_rule(const Rule *rule, const char *text)
{
    g_autoptr(GError) fault = NULL;
    Replacing replacing = {rule->replacement, -1};
    g_autofree char *result =
        g_regex_replace_eval(rule->regex, text, -1, 0, 0, replace_match, &replacing, &fault);
    if (fault || !g_utf8_validate(result, -1, NULL))
        return NULL;
    if (replacing.last_end >= 0)
        g_strstrip(result);
    return g_steal_pointer(&result);
}

gboolean rewrites_apply(const Rewrites *rewrites, GString *text, GError **error)
{
    g_autofree char *hidden = hide_bytes(text);
    for (const Rule *rule = rewrites->rules; rule < rewrites->rules + rewrites->count; rule++) {
        g_autofree char *before = g_steal_pointer(&hidden);
        hidden = apply_rule(rule, before);
        if (!hidden) {
            g_autofree char *shown = g_utf8_make_valid(text->str, (gssize)MIN(text->len, 60));
            return FAIL(
                error, LIMIT,
                "%s '%s' is past the limit on backtracking for \"%s\"; simplify the pattern",
                rewrites->option, rule->text, shown);
        }
    }
    restore_bytes(text, hidden);
    return TRUE;
}

void rewrites_free(Rewrites *rewrites)
{
    for (gsize i = 0; i < rewrites->count; i++)
        g_regex_unref(rewrites->rules[i].regex);
    g_free(rewrites);
}
