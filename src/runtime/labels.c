#include "labels.h"

#include "base/text.h"

G_GNUC_NO_INLINE Label *label_new(Pool *pool, const char *bytes, gsize length, char **globs)
{
    g_autofree char *repaired = repair_text(bytes, length);
    if (repaired)
        length = strlen(repaired);
    Label *label = pool_take(pool, sizeof(Label) + length + 1);
    *label = (Label){.references = 1, .length = (guint32)length};
    memcpy(label->text, repaired ? repaired : bytes, length);
    label->text[length] = '\0';

    label->role = g_str_equal(label->text, "TimerManager")            ? ROLE_TIMER_MANAGER
                  : g_str_has_prefix(label->text, "IOManager on cap") ? ROLE_IO_MANAGER
                  : g_str_has_prefix(label->text, "IOManager")        ? ROLE_JOINT_MANAGER
                                                                      : ROLE_USER;
    label->is_selected = globs_match(globs, label->text);
    return label;
}

gboolean thread_tag_matches(const ThreadTag *tag, char **globs)
{
    if (!globs || (tag->label && tag->label->is_selected))
        return TRUE;
    char tid[sizeof "4294967295"]; /* by hand: this runs for each sample, and printf is slow */
    char *digits = tid + sizeof tid - 1;
    *digits = '\0';
    guint32 rest = tag->tid;
    do
        *--digits = (char)('0' + rest % 10);
    while (rest /= 10);
    return tag->has_tid && globs_match(globs, digits);
}
