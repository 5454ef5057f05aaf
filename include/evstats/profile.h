/* Which functions ran inside a window, as docs/profiles.md defines it. Part of a Report. */
#pragma once

#include <glib.h>

/* With fewer samples, a share says too little to be shown. */
#define MIN_PROFILE_SAMPLES 20
/* Of a cost-centre stack. */
#define MAX_CALL_DEPTH 255

/* The texts are interned, and NULL where they are not known. */
typedef struct {
    const char *name;
    const char *module;
    const char *file; /* with `line`: where most of its samples lay */
    guint line;
    guint64 samples;
} FunctionRow;

typedef struct {
    const char *source; /* static: "probe" or "cost_centres" */
    guint64 samples;
    guint64 samples_without_symbols; /* of those: in code that a build flag would give names */
    gsize row_count;
    FunctionRow rows[]; /* most samples first */
} Profile;

/* "Main.checksum", "memcpy (libc.so)", "(somewhere in Data.OldList)" or "(unknown)". */
char *function_title(const char *name, const char *module);
