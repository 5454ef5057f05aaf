/* A private folder for the log of a program that evstats runs. It goes however evstats ends. */
#pragma once

#include <glib.h>

typedef struct {
    char *folder;
    char *log_path; /* absolute */
} Scratch;

/* Inside `parent`, or for NULL where temporary files go. */
Scratch *scratch_new(const char *parent, GError **error);
gboolean scratch_has_log(const Scratch *scratch);
/* Moves the log, within the parent's file system. */
gboolean scratch_keep_log(const Scratch *scratch, const char *path, GError **error);
void scratch_free(Scratch *scratch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scratch, scratch_free)
