/* Sums of large values must neither cancel nor wrap around unnoticed. */
#include "stats/moments.h"

#include <math.h>

static void test_nearly_equal_values(void)
{
    Moments moments = {0};
    for (guint64 i = 0; i < 4000; i++)
        moments_add(&moments, G_GUINT64_CONSTANT(1000000000000000) + i % 4);
    Figure figure = {0};
    moments_describe(&moments, &figure);
    g_assert_cmpfloat_with_epsilon(figure.stddev, sqrt(1.25), 1e-12);
    g_assert_cmpuint(figure.max - figure.min, ==, 3);
    g_assert_false(figure.is_noisy);
}

static void test_total_past_63_bits(void)
{
    Moments moments = {0};
    for (guint64 count = 1; count <= 9; count++) {
        moments_add(&moments, G_MAXINT64 / 5 * 2);
        Moments merged = {0};
        Figure figure = {0};
        moments_merge(&merged, &moments);
        moments_describe(&merged, &figure);
        g_assert_cmpuint(figure.count, ==, count);
        g_assert_cmpint(figure.knows, ==, count <= 2 ? KNOWS_SPREAD : KNOWS_COUNT);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/moments/nearly-equal-values", test_nearly_equal_values);
    g_test_add_func("/moments/total-past-63-bits", test_total_past_63_bits);
    return g_test_run();
}
