/* Where a result goes. A regular file is replaced only once the new one is whole. */
#pragma once

#include <glib.h>
#include <stdio.h>

typedef struct {
    FILE *stream;
    char *path; /* NULL unless a draft will take its place */
    char *draft_path;
} Output;

/* NULL and "-" are standard output. `inputs` ends in NULL; none of them may be the output. */
Output *output_open(const char *path, char **inputs, GError **error);
gboolean output_commit(Output *output, GError **error);
/* Discards what was not committed. */
void output_free(Output *output);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Output, output_free)
