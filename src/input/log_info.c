#include "evstats/log_info.h"

void log_info_copy(LogInfo *copy, const LogInfo *info)
{
    log_info_clear(copy);
    *copy = *info;
    copy->rts = g_strdup(info->rts);
    copy->unread_options = g_strdup(info->unread_options);
    for (guint i = 0; i < MAX_EXAMPLES; i++)
        copy->examples[i] = g_strdup(info->examples[i]);
}

void log_info_add_damage(LogInfo *info, guint64 offset, guint64 bytes, const char *reason)
{
    if (info->damaged_places < MAX_LISTED_DAMAGE)
        info->damage[info->damaged_places] = (Damage){offset, bytes, reason};
    info->damaged_places++;
    info->damaged_bytes += bytes;
}

void log_info_clear(LogInfo *info)
{
    g_free(info->rts);
    g_free(info->unread_options);
    for (guint i = 0; i < MAX_EXAMPLES; i++)
        g_free(info->examples[i]);
    *info = (LogInfo){0};
}
