#include "labels.h"

#include "names.h"

Label *label_new(Pool *pool, Label *previous, const char *bytes, gsize length, char **globs)
{
    if (previous && previous->is_verbatim && previous->length == length &&
        memcmp(previous->text, bytes, length) == 0)
        return label_ref(previous);

    g_autofree char *repaired = repair_text(bytes, length);
    if (repaired)
        length = strlen(repaired);
    Label *label = pool_take(pool, sizeof(Label) + length + 1);
    *label = (Label){.references = 1, .length = (guint32)length, .is_verbatim = !repaired};
    memcpy(label->text, repaired ? repaired : bytes, length);
    label->text[length] = '\0';

    if (g_str_equal(label->text, "TimerManager"))
        label->role = ROLE_TIMER_MANAGER;
    else if (g_str_has_prefix(label->text, "IOManager"))
        label->role = ROLE_IO_MANAGER;
    label->is_selected = globs_match(globs, label->text);
    return label;
}
