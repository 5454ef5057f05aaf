/* Percentiles stay within 1%, and outliers exact, however samples fall across the buckets. */
#include "stats/distribution.h"

#include <math.h>
#include <stdlib.h>

static int rising(const void *a, const void *b)
{
    return (*(const guint64 *)a > *(const guint64 *)b) -
           (*(const guint64 *)a < *(const guint64 *)b);
}

static void assert_percentile(guint64 found, const guint64 *sorted, guint count, guint percent)
{
    guint64 wanted = sorted[(count * percent + 99) / 100 - 1];
    g_assert_cmpfloat(fabs((double)found - (double)wanted), <=, 0.01 * (double)wanted);
}

static void check_random_samples(GRand *random)
{
    guint count = (guint)exp(g_rand_double_range(random, 0, 9.5));
    double scale = exp(g_rand_double_range(random, 0, 26));
    double spread = exp(g_rand_double_range(random, -9, 1.5));
    double first_share = g_rand_double(random);
    g_autofree guint64 *values = g_new(guint64, count);
    Pool pool = {0};
    Distribution parts[2] = {{0}};
    Moments moments = {0};
    for (guint i = 0; i < count; i++) {
        values[i] = (guint64)(scale * exp(spread * pow(g_rand_double(random), 6)));
        distribution_add(&parts[g_rand_double(random) > first_share], &pool, values[i]);
        moments_add(&moments, values[i]);
    }
    Figure figure = {0};
    moments_describe(&moments, &figure);
    shape_describe((Shape){.parts = {&parts[0], &parts[1]}}, &figure);
    pool_clear(&pool);

    qsort(values, count, sizeof *values, rising);
    assert_percentile(figure.p50, values, count, 50);
    assert_percentile(figure.p90, values, count, 90);
    assert_percentile(figure.p99, values, count, 99);
    guint usual = 0;
    guint64 usual_total = 0;
    for (; usual < count && values[usual] <= figure.outliers.fence; usual++)
        usual_total += values[usual];
    g_assert_cmpuint(figure.outliers.count, ==, count - usual);
    g_assert_cmpfloat(figure.outliers.avg_without, ==, (double)usual_total / usual);
}

static void test_against_sorting(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (int round = 0; round < 1500; round++)
        check_random_samples(random);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/distribution/against-sorting", test_against_sorting);
    return g_test_run();
}
