/* The options that the commands share. */
#pragma once

#include "evstats/analysis.h"

#define WHILE_HELP "For a server: run this shell command, then end the program"
#define PROFILE_HELP "Sample which functions run; needs the probe"

typedef struct {
    char *format;
    gboolean wants_json;
    char *output_path;
    char *from, *to;
    gboolean allows_partial;
    char **binaries;
    char **paths;
    AnalysisOptions analysis; /* complete after parsing, but for the command's own options */
} CommonOptions;

typedef struct {
    const char *parameters; /* what follows the options in the usage line */
    const char *summary;
    const char *formats;
    const char *epilogue;
    const GOptionEntry *entries;        /* the command's own */
    const GOptionEntry *shared_entries; /* those that it shares with another, or NULL */
    gboolean ends_in_command;           /* options after the first other word are not evstats' */
} Usage;

/* Afterwards `format` and `paths` are set. Exits after --help. */
gboolean common_options_parse(CommonOptions *options, const Usage *usage, int argc, char **argv,
                              GError **error);

/* Exits after --help; the error says where to find that. */
gboolean parse_arguments(GOptionContext *context, int argc, char **argv, GError **error);

/* Leaves *time_ns alone if `text` is NULL. */
gboolean parse_time(const char *option, const char *text, guint64 *time_ns, GError **error);

void common_options_clear(CommonOptions *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CommonOptions, common_options_clear)

/* What to call a path in a message. */
const char *input_name(const char *path);
