#include "visible.h"

#define CONTROL_PICTURES 0x2400
#define DELETE_PICTURE 0x2421
#define REPLACEMENT "\xef\xbf\xbd"
#define ELLIPSIS "\xe2\x80\xa6"
#define NUL_PICTURE "\xe2\x90\x80"

/* Those that steer a terminal or the order of the text around them, and those that stand for
 * others here. */
static gboolean needs_spelling_out(gunichar character, const Substitute *substitutes)
{
    for (; substitutes && substitutes->character; substitutes++)
        if (character == substitutes->stand_in)
            return TRUE;
    return g_unichar_iscntrl(character) || (character >= 0x2028 && character <= 0x202e) ||
           (character >= 0x2066 && character <= 0x2069) ||
           (character >= CONTROL_PICTURES && character <= DELETE_PICTURE);
}

static gunichar stand_in_for(gunichar character, const Substitute *substitutes)
{
    for (; substitutes && substitutes->character; substitutes++)
        if (character == substitutes->character)
            return substitutes->stand_in;
    if (character == 0x7f)
        return DELETE_PICTURE;
    return character < ' ' ? CONTROL_PICTURES + character : 0;
}

static void spell_out(GString *out, const char *text, const char *end)
{
    for (; text < end; text++)
        g_string_append_printf(out, REPLACEMENT "%02x", (guint8)*text);
}

void append_visible(GString *out, const char *text, const Substitute *substitutes)
{
    while (*text) {
        gunichar character = g_utf8_get_char_validated(text, -1);
        gboolean is_valid = g_unichar_validate(character);
        const char *next = is_valid ? g_utf8_next_char(text) : text + 1;
        gunichar stand_in = stand_in_for(character, substitutes);
        if (stand_in)
            g_string_append_unichar(out, stand_in);
        else if (is_valid && !needs_spelling_out(character, substitutes))
            g_string_append_len(out, text, next - text);
        else
            spell_out(out, text, next);
        text = next;
    }
}

char *visible_text(const char *text)
{
    GString *visible = g_string_new(NULL);
    append_visible(visible, text, NULL);
    return g_string_free(visible, FALSE);
}

char *visible_name(const char *name)
{
    GString *visible = g_string_new(*name ? "" : NUL_PICTURE);
    append_visible(visible, name, NULL);
    if (!text_columns(visible->str))
        spell_out(g_string_truncate(visible, 0), name, name + strlen(name));
    return g_string_free(visible, FALSE);
}

char *visible_thread(const ThreadName *thread)
{
    g_autofree char *label = thread->label ? visible_text(thread->label) : NULL;
    if (!thread->has_tid)
        return g_steal_pointer(&label);
    return g_strdup_printf("%u%s%s", thread->tid, label ? " " : "", label ? label : "");
}

static guint character_columns(const char *text)
{
    gunichar character = g_utf8_get_char(text);
    return g_unichar_iszerowidth(character) ? 0 : 1 + (guint)g_unichar_iswide(character);
}

guint text_columns(const char *visible)
{
    guint columns = 0;
    for (; *visible; visible = g_utf8_next_char(visible))
        columns += character_columns(visible);
    return columns;
}

/* The end of the longest start of the text that fits. */
static const char *fit(const char *text, guint columns)
{
    for (; *text && character_columns(text) <= columns; text = g_utf8_next_char(text))
        columns -= character_columns(text);
    return text;
}

char *shorten(const char *visible, guint columns)
{
    guint width = text_columns(visible);
    if (width <= columns)
        return g_strdup(visible);
    const char *tail = fit(visible, width - columns / 3 + 1);
    const char *head_end = fit(visible, columns - 1 - text_columns(tail));
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head_end - visible), visible, tail);
}

static void write_wrapped(FILE *out, const char *prefix, const char *visible)
{
    guint indent = text_columns(prefix);
    fputs(prefix, out);
    for (const char *end; *(end = fit(visible, REPORT_COLUMNS - indent));) {
        const char *space = g_strrstr_len(visible, end - visible + 1, " ");
        end = space && space > visible ? space : end;
        fprintf(out, "%.*s\n%*s", (int)(end - visible), visible, (int)indent, "");
        visible = end + (*end == ' ');
    }
    fprintf(out, "%s\n", visible);
}

void write_paragraph(FILE *out, const char *prefix, const char *visible)
{
    /* A hint's options get a line of their own, unbroken, to be copied. */
    const char *add = strstr(visible, " add: --");
    gsize word_bytes = add ? (gsize)(add - visible) + strlen(" add:") : strlen(visible);
    g_autofree char *words = g_strndup(visible, word_bytes);
    write_wrapped(out, prefix, words);
    if (add)
        fprintf(out, "%*s%s\n", (int)text_columns(prefix), "", visible + word_bytes + 1);
}

void write_styled(const RenderOptions *options, Style style, const char *visible)
{
    static const char *const codes[] = {NULL, "1", "2", "33", "1;31", "32"};
    if (options->has_colour && codes[style] && *visible)
        fprintf(options->out, "\033[%sm%s\033[0m", codes[style], visible);
    else
        fputs(visible, options->out);
}
