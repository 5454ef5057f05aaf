/* Judges one statistic of one window from its values in the runs of each side. */
#pragma once

#include "gates.h"

typedef struct {
    const Gate *gate;
    gboolean is_decisive; /* a large change counts even on few runs */
    GArray *base;         /* of double */
    GArray *head;
} Trial;

gboolean trial_has_test(const Trial *trial);

/* Sets the result's numbers and verdict. test_count trials of the comparison have a test. */
void trial_judge(Trial *trial, guint test_count, Result *result);
