/* Text from a log on its way to a screen: made harmless, measured and cut. */
#pragma once

#include "evstats/render.h"

#define REPORT_COLUMNS 100

/* A character that a format cannot carry, and the look-alike that takes its place. */
typedef struct {
    gunichar character;
    gunichar stand_in;
} Substitute;

/* As visible_text(), with more substitutes, which end in a zero. Those that map a character to
 * itself let a control character through. */
void append_visible(GString *out, const char *text, const Substitute *substitutes);

/* A window's name as visible text, which one that is empty or has no width is too. */
char *visible_name(const char *name);

/* "7 worker-3", as visible text; NULL if nothing is known. */
char *visible_thread(const ThreadName *thread);

guint text_columns(const char *visible);

/* Keeps both ends of a text that is too wide, as names often differ only in their last part. */
char *shorten(const char *visible, guint columns);

typedef enum {
    STYLE_PLAIN,
    STYLE_BOLD,
    STYLE_DIM,
    STYLE_WARNING,
    STYLE_BAD,
    STYLE_GOOD,
} Style;

void write_styled(const RenderOptions *options, Style style, const char *visible);
