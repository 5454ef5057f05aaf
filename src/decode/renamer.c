#include "renamer.h"

#include "base/rewrite.h"
#include "input/view.h"

/* Beyond what the renamed names themselves would take. */
#define MAX_RECENT_NAMES 130000
#define MAX_RECENT_BYTES (8 << 20)
#define RECENT_BYTES_PER_NAME 256

struct Renamer {
    Rewrites *rewrites;
    GString *text;
    Names recent;    /* as the log has them */
    GArray *numbers; /* for each of those, the guint32 of what it became */
    gsize recent_bytes;
};

Renamer *renamer_new(char *const *rules, GError **error)
{
    Rewrites *rewrites = rewrites_new("--rename", rules, error);
    if (!rewrites)
        return NULL;
    Renamer *renamer = g_new0(Renamer, 1);
    renamer->rewrites = rewrites;
    renamer->text = g_string_new(NULL);
    renamer->numbers = g_array_new(FALSE, FALSE, sizeof(guint32));
    names_init(&renamer->recent);
    return renamer;
}

static gboolean is_full(const Renamer *renamer, const Names *names)
{
    return renamer->recent.count >= MIN(MAX_RECENT_NAMES + names->count, MAX_WINDOW_NAMES) ||
           renamer->recent_bytes > MAX_RECENT_BYTES + (gsize)names->count * RECENT_BYTES_PER_NAME;
}

static void forget(Renamer *renamer)
{
    names_clear(&renamer->recent);
    renamer->recent = (Names){0};
    names_init(&renamer->recent);
    g_array_set_size(renamer->numbers, 0);
    renamer->recent_bytes = 0;
}

G_GNUC_NO_INLINE static gboolean rename_anew(Renamer *renamer, Names *names, const NameQuery *query,
                                             guint32 *number, GError **error)
{
    GString *text = g_string_truncate(renamer->text, 0);
    g_string_append_len(text, (const char *)query->bytes, query->key.length);
    if (!rewrites_apply(renamer->rewrites, text, error))
        return FALSE;
    gsize length = text->len;
    g_string_set_size(text, length + VIEW_PADDING);
    NameQuery renamed;
    names_prepare(names, &renamed, (const guint8 *)text->str, length);
    *number = names_intern(names, &renamed);

    g_array_append_val(renamer->numbers, *number);
    renamer->recent_bytes += query->key.length;
    if (is_full(renamer, names))
        forget(renamer);
    return TRUE;
}

gboolean renamer_intern(Renamer *renamer, Names *names, const NameQuery *query, guint32 *number,
                        GError **error)
{
    guint32 recent = names_intern(&renamer->recent, query);
    if (recent == renamer->numbers->len)
        return rename_anew(renamer, names, query, number, error);
    *number = g_array_index(renamer->numbers, guint32, recent);
    return TRUE;
}

void renamer_free(Renamer *renamer)
{
    rewrites_free(renamer->rewrites);
    g_string_free(renamer->text, TRUE);
    g_array_unref(renamer->numbers);
    names_clear(&renamer->recent);
    g_free(renamer);
}
