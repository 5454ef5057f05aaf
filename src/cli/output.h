/* Where a result goes. A regular file is replaced only once the new one is whole. */
#pragma once

#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>

typedef struct {
    FILE *stream;
    char *path; /* NULL unless a draft will take its place */
    char *draft_path;
    gboolean replaces_file;
    struct stat replaced;
} Output;

/* NULL and "-" are standard output. */
Output *output_open(const char *path, GError **error);
/* Fails if the output would take the place of this input. */
gboolean output_spares(const Output *output, const char *input, GError **error);
/* Puts what has been written so far in the file's place, and leaves it open for more. */
gboolean output_publish(Output *output, GError **error);
gboolean output_commit(Output *output, GError **error);
/* Discards what was not committed. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)

/* Where a file of this name would be written, though it may not exist yet; or NULL, with errno. */
char *follow_links(const char *path);
/* Whether two such places are one. */
gboolean is_same_place(const char *a, const char *b);
