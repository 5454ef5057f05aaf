/* Welch's t-test: whether two small samples with unequal variances differ in their means. */
#pragma once

#include <glib.h>

typedef struct {
    double difference; /* the second mean less the first */
    double standard_error;
    double degrees_of_freedom;
} Welch;

/* Each sample needs two values. */
Welch welch_compare(const double *first, guint first_count, const double *second,
                    guint second_count);

/* The one-sided chance of a difference this large, were there none. */
double welch_p_value(const Welch *welch);

/* Half the width of the difference's 95% interval. */
double welch_margin(const Welch *welch);

double mean_of(const double *values, guint count);
