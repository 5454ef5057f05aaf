/* The commands. Each takes its own arguments, and returns the exit status or sets an error. */
#pragma once

#include <glib.h>

typedef enum {
    STATUS_FINE = 0,
    STATUS_REGRESSED = 1,
    STATUS_UNUSABLE = 2,
    STATUS_PARTIAL = 3,
    STATUS_PROGRAM_FAILED = 4,
} ExitStatus;

ExitStatus command_report(int argc, char **argv, GError **error);
ExitStatus command_run(int argc, char **argv, GError **error);
ExitStatus command_compare(int argc, char **argv, GError **error);
ExitStatus command_instrument(int argc, char **argv, GError **error);
