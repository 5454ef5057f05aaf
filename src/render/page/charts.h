/* The page's pictures, as inline SVG that report.css colours. Each mark has its values in a title,
 * which a browser shows on hover. */
#pragma once

#include "evstats/render.h"

/* Both need a figure that KNOWS_SHAPE. `noun` is "sample" or "pause". */
void write_histogram(FILE *out, const Figure *figure, const HistogramBin *bins, guint bin_count);
void write_time_plot(FILE *out, const Figure *figure, const Timeline *timeline, const char *title,
                     const char *noun);
