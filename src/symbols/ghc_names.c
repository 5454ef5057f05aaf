#include "ghc_names.h"

#include "base/text.h"

#include <string.h>

/* The Z-encoding: pairs of the letter after the escape, and what it stands for. */
static const char lower_escapes[] = "zza&b|c^d$e=g>h#i.l<m-n!p+q'r\\s/t*u_v%";
static const char upper_escapes[] = "ZZL(R)M[N]C:";

static const char *decode_tuple(GString *text, const char *digits)
{
    char *end;
    guint64 arity = g_ascii_strtoull(digits, &end, 10);
    if ((*end != 'T' && *end != 'H') || arity > 64)
        return NULL;
    g_string_append(text, *end == 'H' ? "(#" : "(");
    for (; arity > 1; arity--)
        g_string_append_c(text, ',');
    g_string_append(text, *end == 'H' ? "#)" : ")");
    return end + 1;
}

/* Returns what follows the escape, or NULL if it is none. */
static const char *decode_escape(GString *text, const char *escape)
{
    if (g_ascii_isdigit(escape[1]) && *escape == 'Z')
        return decode_tuple(text, escape + 1);
    if (g_ascii_isdigit(escape[1])) {
        char *end;
        guint64 code = g_ascii_strtoull(escape + 1, &end, 16);
        if (*end != 'U' || !code || code > G_MAXINT32 || !g_unichar_validate((gunichar)code))
            return NULL;
        g_string_append_unichar(text, (gunichar)code);
        return end + 1;
    }
    for (const char *pair = *escape == 'z' ? lower_escapes : upper_escapes; *pair; pair += 2) {
        if (*pair == escape[1]) {
            g_string_append_c(text, pair[1]);
            return escape + 2;
        }
    }
    return NULL;
}

static char *z_decode(const char *encoded)
{
    GString *text = g_string_new(NULL);
    while (encoded && *encoded) {
        if (*encoded == 'z' || *encoded == 'Z')
            encoded = decode_escape(text, encoded);
        else
            g_string_append_c(text, *encoded++);
    }
    return g_string_free(text, !encoded);
}

static gboolean matches(GRegex **regex, const char *pattern, const char *text, GMatchInfo **match)
{
    if (g_once_init_enter(regex))
        g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    return g_regex_match(*regex, text, 0, match);
}

/* [package_]Module_name_info, or with -fexpose-internal-symbols _[package_]Module_name_s44t_entry,
 * where the unique's first letter is r at the top level. */
gboolean ghc_symbol_parse(const char *symbol, GhcSymbol *parsed)
{
    static GRegex *regex;
    g_autoptr(GMatchInfo) match = NULL;
    if (!matches(&regex,
                 "^(?!stg_)(_)?(?:[[:alnum:]]+_)?\?(?:ZC)?([A-Z][[:alnum:]]*)_([[:alnum:]]+)"
                 "(?(1)_([[:alpha:]])[[:alnum:]]*)_(?:con_)?(?:info|entry|slow)$",
                 symbol, &match))
        return FALSE;
    g_auto(GStrv) parts = g_match_info_fetch_all(match);
    *parsed = (GhcSymbol){z_decode(parts[2]), z_decode(parts[3]), parts[4] && *parts[4] != 'r'};
    return parsed->module && parsed->binding;
}

void ghc_symbol_clear(GhcSymbol *parsed)
{
    g_free(parsed->module);
    g_free(parsed->binding);
}

gboolean ghc_is_bare_label(const char *symbol)
{
    static GRegex *regex;
    return matches(&regex, "^(_blk_[[:alnum:]]+|[a-zL][[:alnum:]]+_(info|entry|slow|ret))$", symbol,
                   NULL);
}

/* Workers, specialisations, wrappers, methods, default methods, pattern synonyms, and what was
 * made polymorphic to be moved out. */
static const char *skip_prefixes(const char *binding)
{
    for (;;) {
        if (g_str_has_prefix(binding, "poly_"))
            binding += strlen("poly_");
        else if (g_str_has_prefix(binding, "$dm"))
            binding += strlen("$dm");
        else if (binding[0] == '$' && binding[1] && strchr("wsWcmb", binding[1]) && binding[2])
            binding += strlen("$w");
        else
            return binding;
    }
}

/* An instance's dictionary, $fShowItem, is among these. So are its numbered pieces, which other
 * instances may share. */
static char *unless_made_up(const char *name, gsize length)
{
    static GRegex *regex;
    g_autofree char *copy = g_strndup(name, length);
    return matches(&regex, "^(\\$[[:alpha:]].*|(lvl|sat|ds|eta|ipv|wild|lvl_.*)[0-9]*|)$", copy,
                   NULL)
               ? NULL
               : g_steal_pointer(&copy);
}

/* GHC exports a hidden binding as user_hidden, after the first that uses it. The user's name is
 * only good for a loop: $fArbitraryKeyMap_$sfromList is fromList, for whoever calls it. */
char *ghc_source_name(const char *binding)
{
    static GRegex *regex;
    binding = skip_prefixes(binding);
    g_autoptr(GMatchInfo) match = NULL;
    if (!matches(&regex, "^(.+?)_(\\$[[:alpha:]].*|(?:poly_)?go[0-9]*)$", binding, &match))
        return unless_made_up(binding, strlen(binding));
    int user_length;
    g_match_info_fetch_pos(match, 1, NULL, &user_length);
    const char *rest = skip_prefixes(binding + user_length + 1);
    const char *rest_end = strstr(rest, "_$");
    g_autofree char *hidden =
        unless_made_up(rest, rest_end ? (gsize)(rest_end - rest) : strlen(rest));
    char *user =
        hidden && !ghc_is_loop_name(hidden) ? NULL : unless_made_up(binding, (gsize)user_length);
    return user ? user : g_steal_pointer(&hidden);
}

gboolean ghc_is_numbered(const char *name, const char *stem)
{
    gsize length = strlen(stem);
    return g_str_has_prefix(name, stem) && name[length] &&
           !name[length + strspn(name + length, "0123456789")];
}

gboolean ghc_is_loop_name(const char *name)
{
    return g_str_equal(name, "go") || ghc_is_numbered(name, "go");
}

char *ghc_outer_name(const char *debug_name)
{
    static GRegex *label;
    if (matches(&label, "^(L[0-9]{6,}|[[:alnum:]_]+_(info|entry|slow)|)$", debug_name, NULL))
        return NULL;
    gboolean is_operator = g_ascii_ispunct(*debug_name) && *debug_name != '_';
    gsize length = is_operator ? strspn(debug_name, "!#$%&*+./<=>?@\\^|-~:") : 0;
    if (length > 1 && debug_name[length] && debug_name[length - 1] == '.')
        length--;
    return g_strndup(debug_name, length ? length : strcspn(debug_name, "."));
}

const char *intern_text(const char *bytes)
{
    g_autofree char *repaired = bytes ? repair_text(bytes, strlen(bytes)) : NULL;
    return g_intern_string(repaired ? repaired : bytes);
}
