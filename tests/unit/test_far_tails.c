/* The gate works at p-values far below 0.05, where a rough t distribution would mislead it. */
#include "compare/welch.h"

#include <math.h>

static void assert_tail(double t, double degrees, double wanted)
{
    g_assert_cmpfloat_with_epsilon(welch_p_value(&(Welch){t, 1, degrees, 0}) / wanted, 1, 1e-6);
}

/* One and two degrees of freedom have closed forms. */
static void test_closed_forms(void)
{
    for (int power = -3; power < 10; power++) {
        double t = pow(2.5, power);
        assert_tail(t, 1, atan2(1, t) / G_PI);
        assert_tail(t, 2, 0.5 - t / (2 * sqrt(2 + t * t)));
    }
}

static void test_quantiles(void)
{
    g_assert_cmpfloat_with_epsilon(welch_margin(&(Welch){0, 1, 1, 0}), 12.706, 1e-3);
    g_assert_cmpfloat_with_epsilon(welch_margin(&(Welch){0, 1, 8, 0}), 2.306, 1e-3);
    g_assert_cmpfloat_with_epsilon(welch_margin(&(Welch){0, 1, 120, 0}), 1.980, 1e-3);
}

static void test_unequal_variances(void)
{
    Welch welch = welch_compare((double[]){1, 2, 3}, 3, (double[]){2, 6, 10, 14}, 4);
    g_assert_cmpfloat_with_epsilon(welch.difference, 6, 1e-12);
    g_assert_cmpfloat_with_epsilon(welch.standard_error, sqrt(7), 1e-12);
    g_assert_cmpfloat_with_epsilon(welch.degrees_of_freedom, 49 / (1.0 / 18 + 400.0 / 27), 1e-9);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/welch/closed-forms", test_closed_forms);
    g_test_add_func("/welch/quantiles", test_quantiles);
    g_test_add_func("/welch/unequal-variances", test_unequal_variances);
    return g_test_run();
}
