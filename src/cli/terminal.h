/* What goes to standard error: errors, warnings and the progress bar. */
#pragma once

#include "evstats/source.h"

#include <stdio.h>

void print_failure(const char *message);
/* One line: "note: ", the words, and the text. */
void print_note(const char *words, const char *text);
/* `about` names the log among several, or is NULL. */
void print_warning(const char *about, const char *message);

/* Draws a bar once the work has taken a second; NULL unless standard error is a terminal. */
ProgressFunc progress_bar(void);

/* Shows what is going on, if standard error is a terminal, until the next message or NULL. */
void show_status(const char *status);

/* Whether it takes escape sequences. */
gboolean is_capable_terminal(FILE *stream);
gboolean wants_colour(FILE *out);
