#include "unread.h"

#include "base/text.h"

#include <string.h>

#define MAX_MESSAGE_BYTES 200
#define MAX_HINTED_SPELLINGS 8
#define SPELLINGS_PER_SIDE 2
#define SEPARATORS " :,;|/-_."

typedef enum {
    SIDE_START,
    SIDE_END,
    SIDE_COUNT
} Side;

static const char *const keywords[SIDE_COUNT][16] = {
    {"start", "starts", "started", "starting", "begin", "begins", "beginning", "enter", "entering",
     "before"},
    {"end", "ends", "ended", "ending", "stop", "stopped", "finish", "finished", "done", "exit",
     "exiting", "leave", "leaving", "completed", "after"},
};

/* What the messages have said of a text that may be a window's name. */
typedef struct Candidate Candidate;
struct Candidate {
    struct {
        const char *spellings[SPELLINGS_PER_SIDE]; /* that would read the ignored messages */
        guint count;
        gboolean is_read; /* a marker has this name */
    } sides[SIDE_COUNT];
    Candidate *tag; /* "app" if this is the "x" of "app start x" */
    gboolean is_tag;
};

struct Unread {
    GHashTable *by_name;
    GPtrArray *candidates; /* those in ignored messages, in order */
    GStringChunk *texts;
    gboolean has_changed;
};

Unread *unread_new(void)
{
    Unread *unread = g_new(Unread, 1);
    *unread = (Unread){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                       g_ptr_array_new(), g_string_chunk_new(256), FALSE};
    return unread;
}

static Candidate *candidate_for(Unread *unread, const char *start, const char *end)
{
    g_autofree char *name = g_strstrip(g_strndup(start, (gsize)(end - start)));
    Candidate *candidate = g_hash_table_lookup(unread->by_name, name);
    if (!candidate) {
        candidate = g_new0(Candidate, 1);
        g_hash_table_insert(unread->by_name, g_steal_pointer(&name), candidate);
    }
    return candidate;
}

void unread_note_marker(Unread *unread, guint8 kind, Text name)
{
    if (name.end - name.start <= MAX_MESSAGE_BYTES)
        candidate_for(unread, (const char *)name.start, (const char *)name.end)
            ->sides[kind - EVENT_START]
            .is_read = TRUE;
    unread->has_changed = TRUE;
}

static Candidate *note(Unread *unread, const char *name, const char *name_end, Side side,
                       const char *spelling)
{
    if (name == name_end || !can_be_pasted(spelling))
        return NULL;
    Candidate *candidate = candidate_for(unread, name, name_end);
    if (!candidate->sides[SIDE_START].count && !candidate->sides[SIDE_END].count)
        g_ptr_array_add(unread->candidates, candidate);
    candidate->sides[side].count++;
    const char **spellings = candidate->sides[side].spellings;
    const char *kept = g_string_chunk_insert_const(unread->texts, spelling);
    spellings[spellings[0] && spellings[0] != kept] = kept;
    unread->has_changed = TRUE;
    return candidate;
}

static gboolean has_any(const char *start, const char *end, const char *bytes)
{
    return start + strcspn(start, bytes) < end;
}

/* The name may stand before the keyword, or after it. */
static void note_keyword(Unread *unread, const char *message, const char *word,
                         const char *word_end, Side side)
{
    const char *before = word;
    while (before > message && strchr(SEPARATORS, before[-1]))
        before--;
    const char *after = word_end + strspn(word_end, SEPARATORS);
    const char *end = after + strlen(after);

    g_autofree char *suffix =
        g_strdup_printf("{}%.*s%s", (int)(word_end - before), before, word_end < end ? "{*}" : "");
    Candidate *tag = note(unread, message, before, side, suffix);
    if (tag && (!g_ascii_isalpha(*after) || strchr(after, '=')))
        return;
    gboolean has_varying_tag = has_any(message, before, "0123456789{");
    const char *fixed = has_varying_tag ? before : message;
    g_autofree char *prefix =
        g_strdup_printf("%s%.*s{}", has_varying_tag ? "{*}" : "", (int)(after - fixed), fixed);
    Candidate *candidate = note(unread, after, end, side, prefix);
    if (candidate)
        candidate->tag = tag;
}

/* A word is a run of letters, or one hump of camel case. */
static const char *end_of_word(const char *word)
{
    const char *end = word + 1;
    while (g_ascii_isalpha(*end) && !(g_ascii_isupper(*end) && g_ascii_islower(end[-1])))
        end++;
    return end;
}

static Side side_of(const char *word, gsize length)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (const char *const *keyword = keywords[side]; *keyword; keyword++)
            if ((*word | ' ') == **keyword && strlen(*keyword) == length &&
                g_ascii_strncasecmp(word, *keyword, length) == 0)
                return side;
    return SIDE_COUNT;
}

void unread_note_other(Unread *unread, Text message)
{
    if (message.end - message.start > MAX_MESSAGE_BYTES)
        return;
    g_autofree char *text =
        g_strchomp(g_strndup((const char *)message.start, (gsize)(message.end - message.start)));
    gsize signs = strspn(text, "+->< ");
    if (signs && *text != ' ' && g_ascii_isalpha(text[signs]))
        note_keyword(unread, text, text, text + signs,
                     has_any(text, text + signs, "+>") ? SIDE_START : SIDE_END);
    for (const char *word = text, *end; *word; word = end) {
        end = g_ascii_isalpha(*word) ? end_of_word(word) : word + 1;
        Side side = end > word + 1 ? side_of(word, (gsize)(end - word)) : SIDE_COUNT;
        if (side != SIDE_COUNT)
            note_keyword(unread, text, word, end, side);
    }
}

/* One side may be read already. Each side that is not needs about as many messages as the other. */
static guint count_pairs(const Candidate *candidate)
{
    guint fewest = G_MAXUINT, most = 0;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (!candidate->sides[side].is_read) {
            fewest = MIN(fewest, candidate->sides[side].count);
            most = MAX(most, candidate->sides[side].count);
        }
    }
    return most && most <= 2 * fewest ? fewest : 0;
}

static void add_option(GPtrArray *options, Side side, const char *spelling)
{
    g_autofree char *quoted = g_shell_quote(spelling);
    g_autofree char *option = g_strconcat(side == SIDE_START ? "--start " : "--end ", quoted, NULL);
    if (!g_ptr_array_find_with_equal_func(options, option, g_str_equal, NULL))
        g_ptr_array_add(options, g_steal_pointer(&option));
}

static void add_options_for(GPtrArray *options, const Candidate *candidate)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (guint i = 0; i < SPELLINGS_PER_SIDE && !candidate->sides[side].is_read; i++)
            if (candidate->sides[side].spellings[i])
                add_option(options, side, candidate->sides[side].spellings[i]);
}

void unread_describe(Unread *unread, const GArray *spellings, LogInfo *info)
{
    if (!unread->has_changed || !unread->candidates->len)
        return;
    unread->has_changed = FALSE;
    Candidate **candidates = (Candidate **)unread->candidates->pdata;
    for (guint i = 0; i < unread->candidates->len; i++)
        if (candidates[i]->tag && candidates[i]->tag != candidates[i] && count_pairs(candidates[i]))
            candidates[i]->tag->is_tag = TRUE;

    g_autoptr(GPtrArray) options = g_ptr_array_new_null_terminated(8, g_free, TRUE);
    info->unread_pairs = 0;
    for (guint i = 0; i < unread->candidates->len && options->len < MAX_HINTED_SPELLINGS; i++) {
        guint pairs = candidates[i]->is_tag ? 0 : count_pairs(candidates[i]);
        info->unread_pairs += pairs;
        if (pairs)
            add_options_for(options, candidates[i]);
    }
    /* The options replace the usual spellings, so those in use have to be among them. */
    for (guint i = 0; i < spellings->len; i++) {
        const Spelling *spelling = &g_array_index(spellings, Spelling, i);
        if (spelling->is_usual && spelling->is_in_use)
            add_option(options, spelling->kind - EVENT_START, spelling->text);
    }
    g_free(info->unread_options);
    info->unread_options = info->unread_pairs ? g_strjoinv(" ", (char **)options->pdata) : NULL;
}

void unread_free(Unread *unread)
{
    g_hash_table_unref(unread->by_name);
    g_ptr_array_unref(unread->candidates);
    g_string_chunk_free(unread->texts);
    g_free(unread);
}
