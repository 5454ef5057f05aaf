/* The page's pictures, as inline SVG that report.css colours. */
#pragma once

#include "evstats/render.h"

/* Both need a figure that KNOWS_SHAPE. */
void write_histogram(FILE *out, const Figure *figure, const HistogramBin *bins, guint bin_count);
void write_time_plot(FILE *out, const Figure *wall, const Timeline *timeline,
                     const Timeline *all_pauses);

void write_breakdown_bar(FILE *out, const Breakdown *breakdown);
