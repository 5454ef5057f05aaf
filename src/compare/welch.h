/* Whether two small samples differ in their means: Welch's t-test, and Yuen's for pairs. */
#pragma once

#include <glib.h>

typedef struct {
    double difference; /* the second mean less the first */
    double standard_error;
    double degrees_of_freedom;
    double first_mean;
} Welch;

/* Each sample needs two values. */
Welch welch_compare(const double *first, guint first_count, const double *second,
                    guint second_count);

/* Needs two pairs. It leaves out the fifth of them that differ most in each direction, so that
 * disturbed runs neither move the means nor hide a change. Of few pairs it leaves out fewer, as the
 * rest might agree by chance. */
Welch yuen_compare_pairs(const double *first, const double *second, guint count);

/* The one-sided chance of a difference this large, were there none. */
double welch_p_value(const Welch *welch);

/* Half the width of the difference's 95% interval. */
double welch_margin(const Welch *welch);
