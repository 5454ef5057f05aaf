#include "text.h"

#include <string.h>

#define REPLACEMENT "\xef\xbf\xbd"

char *repair_text(const char *bytes, gsize length)
{
    if (g_utf8_validate_len(bytes, length, NULL) && !memchr(bytes, REPLACEMENT[0], length))
        return NULL;
    GString *text = g_string_sized_new(length);
    for (const char *end = bytes + length; bytes < end;) {
        gunichar character = g_utf8_get_char_validated(bytes, end - bytes);
        if (character && character != 0xfffd && g_unichar_validate(character)) {
            g_string_append_unichar(text, character);
            bytes = g_utf8_next_char(bytes);
        } else {
            g_string_append_printf(text, REPLACEMENT "%02x", (guint8)*bytes++);
        }
    }
    return g_string_free(text, FALSE);
}

gboolean can_be_pasted(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return FALSE;
    for (; *text; text = g_utf8_next_char(text)) {
        gunichar character = g_utf8_get_char(text);
        gboolean is_stand_in = character == 0xfffd || (character >= 0x2400 && character <= 0x2421);
        if (character != ' ' &&
            (!g_unichar_isgraph(character) || g_unichar_isspace(character) || is_stand_in))
            return FALSE;
    }
    return TRUE;
}
