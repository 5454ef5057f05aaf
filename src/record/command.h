/* A user's command: where the runtime's flags go in it, and why it might write no log. */
#pragma once

#include "evstats/record.h"

gboolean command_has_placeholder(char **command);

/* The command with the flags that make it write the log. */
GStrv command_with_flags(const RecordOptions *options);
