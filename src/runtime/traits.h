/* What a log can tell. The rest of the analysis asks this, and knows of no dialects. */
#pragma once

#include "evstats/report.h"

#define MAX_COUNTER_NAME_BYTES 40

/* With has_process_counters, the last of the named metrics. */
#define METRIC_RTS_CPU (METRIC_CPU + COUNTER_GC_CPU + 1)

typedef struct {
    gboolean is_known;     /* a header has been seen */
    gboolean has_times;    /* else its times only put the events in order */
    gboolean has_true_cpu; /* from counters; else CPU time is the time on a capability */
    gboolean has_process_counters;
    gboolean counts_markers_bytes; /* its counter includes what withWindow hides */
    MetricTable metrics;
    char counter_names[MAX_NAMED_COUNTERS][MAX_COUNTER_NAME_BYTES + 1];
} LogTraits;

void traits_init(LogTraits *traits);

/* Takes EVENT_SEGMENT. FALSE if the segment is of another dialect than those before it. */
gboolean traits_read_header(LogTraits *traits, const Event *segment);

/* The probe's first record has come. */
void traits_note_probe(LogTraits *traits);

/* The probe's list of its perf counters. Only the first list counts. */
void traits_name_counters(LogTraits *traits, const char *names, gsize length);
