#include "labels.h"

#include "base/text.h"

Role label_role(const char *text)
{
    return g_str_equal(text, "TimerManager")            ? ROLE_TIMER_MANAGER
           : g_str_has_prefix(text, "IOManager on cap") ? ROLE_IO_MANAGER
           : g_str_has_prefix(text, "IOManager")        ? ROLE_JOINT_MANAGER
                                                        : ROLE_USER;
}

/* The address is that of IPv4 or IPv6 with a port, or a Unix socket's path, which is mostly empty.
 */
gsize label_bytes_before_address(const char *text)
{
    static const char warp[] = "Warp HTTP/";
    if (!g_str_has_prefix(text, warp))
        return strlen(text);
    return strlen(warp) + strcspn(text + strlen(warp), " ");
}

static Label *keep_label(Pool *pool, const char *text, gsize length)
{
    Label *label = pool_take(pool, sizeof(Label) + length + 1);
    *label = (Label){.references = 1, .length = (guint32)length};
    memcpy(label->text, text, length);
    label->text[length] = '\0';
    return label;
}

static Label *repair_label(Pool *pool, const char *bytes, gsize length)
{
    g_autofree char *repaired = repair_text(bytes, length);
    return repaired ? keep_label(pool, repaired, strlen(repaired))
                    : keep_label(pool, bytes, length);
}

/* NULL if it stays as it is. */
static Label *relabel(Pool *pool, const char *bytes, gsize length, const LabelRules *rules)
{
    if (!rules->relabels || *rules->error)
        return NULL;
    g_autoptr(GString) text = g_string_new_len(bytes, (gssize)length);
    if (!rewrites_apply(rules->relabels, text, rules->error) ||
        (text->len == length && memcmp(text->str, bytes, length) == 0))
        return NULL;
    return repair_label(pool, text->str, text->len);
}

G_GNUC_NO_INLINE Label *label_new(Pool *pool, const char *bytes, gsize length,
                                  const LabelRules *rules)
{
    Label *logged = repair_label(pool, bytes, length);
    logged->role = label_role(logged->text);
    Label *label = relabel(pool, bytes, length, rules);
    if (!label) {
        logged->is_selected = globs_match(rules->globs, logged->text);
        gsize kept_bytes =
            rules->drops_addresses ? label_bytes_before_address(logged->text) : logged->length;
        if (kept_bytes == logged->length)
            return logged;
        label = keep_label(pool, logged->text, kept_bytes);
    }
    label->role = logged->role;
    label->is_selected = logged->is_selected || globs_match(rules->globs, label->text);
    label_unref(logged, pool);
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
