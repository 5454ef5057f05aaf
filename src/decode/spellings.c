#include "spellings.h"

#include "evstats/error.h"

#include <string.h>

#define NAME_HOLE "{}"
#define ANY_HOLE "{*}"

/* The commonest come first. */
static const struct {
    const char *prefix;
    guint8 kind;
    IdRule id_rule;
} usual[] = {
    {"START:", EVENT_START, ID_NONE},
    {"END:", EVENT_END, ID_NONE},
    {"STOP:", EVENT_END, ID_NONE},
    {"START ", EVENT_START, ID_OPTIONAL},
    {"STOP ", EVENT_END, ID_OPTIONAL},
    {"END ", EVENT_END, ID_OPTIONAL},
    {"GHC:started:", EVENT_START, ID_NONE},
    {"GHC:finished:", EVENT_END, ID_NONE},
    {"ot2 begin span ", EVENT_START, ID_SPAN},
    {"ot2 end span ", EVENT_END, ID_SPAN},
    {"BEGIN ", EVENT_START, ID_OPTIONAL},
    {"BEGIN:", EVENT_START, ID_NONE},
};

static IdRule id_rule_of(const char *text)
{
    for (gsize i = 0; i < G_N_ELEMENTS(usual); i++)
        if (g_str_equal(text, usual[i].prefix))
            return usual[i].id_rule;
    return !strstr(text, NAME_HOLE) && g_str_has_suffix(text, " ") ? ID_OPTIONAL : ID_NONE;
}

static void split_at_holes(Spelling *spelling)
{
    g_autofree char *whole =
        g_strconcat(spelling->text, strstr(spelling->text, NAME_HOLE) ? "" : NAME_HOLE, NULL);
    g_autoptr(GStrvBuilder) literals = g_strv_builder_new();
    char *literal = whole;
    guint hole = 0;
    for (char *next = whole; (next = strchr(next, '{')); next++) {
        gboolean is_name = g_str_has_prefix(next, NAME_HOLE);
        if (!is_name && !g_str_has_prefix(next, ANY_HOLE))
            continue;
        if (is_name)
            spelling->name_hole = hole;
        hole++;
        *next = '\0';
        g_strv_builder_add(literals, literal);
        literal = next + strlen(is_name ? NAME_HOLE : ANY_HOLE);
    }
    g_strv_builder_add(literals, g_strchomp(literal));
    spelling->literals = g_strv_builder_end(literals);
    spelling->is_prefix = hole == 1 && !*literal;
}

static Spelling *add(GArray *spellings, const char *text, guint8 kind)
{
    Spelling spelling = {.kind = kind, .id_rule = id_rule_of(text), .text = text};
    split_at_holes(&spelling);
    spelling.prefix_length = strlen(spelling.literals[0]);
    gsize head_bytes = MIN(spelling.prefix_length, sizeof spelling.head);
    memcpy(&spelling.head, spelling.literals[0], head_bytes);
    memset(&spelling.head_mask, 0xff, head_bytes);
    g_array_append_val(spellings, spelling);
    return &g_array_index(spellings, Spelling, spellings->len - 1);
}

static gboolean add_own(GArray *spellings, const char *text, guint8 kind, GError **error)
{
    const char *option = kind == EVENT_START ? "--start" : "--end";
    if (!*text)
        return FAIL(error, USAGE, "%s needs a text that is not empty", option);
    if (strstr(text, NAME_HOLE) != g_strrstr(text, NAME_HOLE))
        return FAIL(error, USAGE, "%s '%s': only one {} can be the name; {*} is any other text",
                    option, text);
    const Spelling *added = add(spellings, text, kind);
    for (char **literal = added->literals + 1; literal[1]; literal++)
        if (!**literal)
            return FAIL(error, USAGE, "%s '%s': some text has to keep {*} apart from the name",
                        option, text);
    for (const Spelling *other = (Spelling *)spellings->data; other < added; other++)
        if (other->kind != kind && other->name_hole == added->name_hole &&
            g_strv_equal((const char **)other->literals, (const char **)added->literals))
            return FAIL(error, USAGE, "--start and --end cannot both be '%s'", text);
    return TRUE;
}

static int fixed_bytes(const Spelling *spelling)
{
    gsize bytes = 0;
    for (char **literal = spelling->literals; *literal; literal++)
        bytes += strlen(*literal);
    return (int)bytes;
}

static int by_falling_fixed_bytes(gconstpointer a, gconstpointer b)
{
    return fixed_bytes(b) - fixed_bytes(a);
}

static void clear_spelling(gpointer spelling)
{
    g_strfreev(((Spelling *)spelling)->literals);
}

GArray *spellings_new(const ReaderOptions *options, GError **error)
{
    g_autoptr(GArray) spellings = g_array_new(FALSE, FALSE, sizeof(Spelling));
    g_array_set_clear_func(spellings, clear_spelling);
    for (char **text = options->starts; text && *text; text++)
        if (!add_own(spellings, *text, EVENT_START, error))
            return NULL;
    for (char **text = options->ends; text && *text; text++)
        if (!add_own(spellings, *text, EVENT_END, error))
            return NULL;
    for (gsize i = 0; i < G_N_ELEMENTS(usual); i++)
        if (!(usual[i].kind == EVENT_START ? options->starts : options->ends))
            add(spellings, usual[i].prefix, usual[i].kind)->is_usual = TRUE;
    /* No two usual spellings fit one message. The sort is stable. */
    if (options->starts || options->ends)
        g_array_sort(spellings, by_falling_fixed_bytes);
    return g_steal_pointer(&spellings);
}

gboolean reader_check_spellings(const ReaderOptions *options, GError **error)
{
    g_autoptr(GArray) spellings = spellings_new(options, error);
    return spellings != NULL;
}

/* Each hole but the last takes as little as it can, so nothing is ever tried twice. */
Text spelling_find_name(const Spelling *spelling, Text text)
{
    const guint8 *next = text.start;
    const guint8 *end = text.end;
    Text name = {0};
    for (guint hole = 0; spelling->literals[hole + 1]; hole++) {
        const char *literal = spelling->literals[hole + 1];
        gsize length = strlen(literal);
        const guint8 *from = next;
        if (!spelling->literals[hole + 2]) {
            end = MAX(next, trim(text).end);
            from = end - MIN(length, (gsize)(end - next));
        }
        const guint8 *found = memmem(from, (gsize)(end - from), literal, length);
        if (!found)
            return (Text){0};
        if (hole == spelling->name_hole)
            name = (Text){next, found};
        next = found + length;
    }
    return name;
}
