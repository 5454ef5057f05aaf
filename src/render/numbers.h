/* Numbers as people read them. Results are returned by value, for use inside a printf call. */
#pragma once

#include "evstats/report.h"

typedef struct {
    char text[80];
} NumberText;

/* Three significant digits and a unit: "81.1 µs". */
NumberText amount_text(double value, Unit unit);
/* "1,234,567" */
NumberText count_text(guint64 count);
/* "3 samples", "1 sample" */
NumberText plural_text(guint64 count, const char *noun);
/* "47%", "6.1%", "<0.1%" */
NumberText share_text(double part, double whole);
/* A time of the log, rounded down so that --from takes it: "3.790622 s". */
NumberText moment_text(guint64 time_ns);
/* "0 B to 1.05 MB", rounded outwards, or "at least 2.00 MB". */
NumberText range_text(const Figure *figure);

#define MAX_DECIMAL_BYTES 20
/* May write over that much room, writes no NUL, and returns the end. For formats with a row per
 * sample, where printf would take most of the time. */
char *put_decimal(char *out, guint64 value);
