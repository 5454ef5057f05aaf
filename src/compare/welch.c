#include "welch.h"

#include <math.h>
#include <stdlib.h>

static double mean_of(const double *values, guint count)
{
    double excess = 0; /* over the first, so that equal values give exactly that */
    for (guint i = 0; i < count; i++)
        excess += values[i] - values[0];
    return values[0] + excess / count;
}

static double variance_of_mean(const double *values, guint count)
{
    double mean = mean_of(values, count);
    double squares = 0;
    for (guint i = 0; i < count; i++)
        squares += (values[i] - mean) * (values[i] - mean);
    return squares / (count - 1) / count;
}

Welch welch_compare(const double *first, guint first_count, const double *second,
                    guint second_count)
{
    double a = variance_of_mean(first, first_count);
    double b = variance_of_mean(second, second_count);
    double spread = a * a / (first_count - 1) + b * b / (second_count - 1);
    return (Welch){mean_of(second, second_count) - mean_of(first, first_count), sqrt(a + b),
                   spread > 0 ? (a + b) * (a + b) / spread : 1, mean_of(first, first_count)};
}

typedef struct {
    double first, difference;
} Pair;

static int by_difference(gconstpointer a, gconstpointer b)
{
    double gap = ((const Pair *)a)->difference - ((const Pair *)b)->difference;
    return (gap > 0) - (gap < 0);
}

Welch yuen_compare_pairs(const double *first, const double *second, guint count)
{
    g_autofree Pair *pairs = g_new(Pair, count);
    for (guint i = 0; i < count; i++)
        pairs[i] = (Pair){first[i], second[i] - first[i]};
    qsort(pairs, count, sizeof(Pair), by_difference);

    guint cut = count < 5 ? 0 : MIN(count / 5, (count - 5) / 3);
    guint kept = count - 2 * cut;
    g_autofree double *firsts = g_new0(double, count);
    g_autofree double *clamped = g_new0(double, count);
    for (guint i = 0; i < count; i++) {
        firsts[i] = pairs[i].first;
        clamped[i] = pairs[CLAMP(i, cut, count - 1 - cut)].difference;
    }
    double squares = variance_of_mean(clamped, count) * count * (count - 1);
    return (Welch){mean_of(clamped + cut, kept), sqrt(squares / kept / (kept - 1)), kept - 1,
                   mean_of(firsts + cut, kept)};
}

/* The regularised incomplete beta function, by its continued fraction, evaluated from a fixed
 * depth upwards. That converges fast on the side of the mode to which the symmetry leads. */
static double incomplete_beta(double x, double a, double b)
{
    enum {
        DEPTH = 60
    };
    gboolean is_mirrored = x > (a + 1) / (a + b + 2);
    double p = is_mirrored ? b : a;
    double q = is_mirrored ? a : b;
    x = is_mirrored ? 1 - x : x;

    double tail = 1;
    for (int m = DEPTH; m >= 0; m--) {
        double even = (m + 1) * (q - m - 1) * x / ((p + 2 * m + 1) * (p + 2 * m + 2));
        double odd = -(p + m) * (p + q + m) * x / ((p + 2 * m) * (p + 2 * m + 1));
        tail = 1 + odd / (1 + even / tail);
    }
    double front = exp(lgamma(p + q) - lgamma(p) - lgamma(q) + p * log(x) + q * log1p(-x));
    return is_mirrored ? 1 - front / (p * tail) : front / (p * tail);
}

static double upper_tail(double t, double degrees)
{
    return incomplete_beta(degrees / (degrees + t * t), degrees / 2, 0.5) / 2;
}

double welch_p_value(const Welch *welch)
{
    if (welch->standard_error == 0)
        return welch->difference == 0 ? 0.5 : 0;
    return upper_tail(welch->difference / welch->standard_error, welch->degrees_of_freedom);
}

double welch_margin(const Welch *welch)
{
    /* The quantile lies between those for infinitely many degrees of freedom and for one. */
    double low = 1.95;
    double high = 12.71;
    while (high - low > 1e-4) {
        double middle = (low + high) / 2;
        *(upper_tail(middle, welch->degrees_of_freedom) > 0.025 ? &low : &high) = middle;
    }
    return high * welch->standard_error;
}
