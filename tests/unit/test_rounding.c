/* Rounding for the eye must not change a unit wrongly, nor shrink a range. */
#include "render/numbers.h"

static void test_amounts(void)
{
    g_assert_cmpstr(amount_text(0, UNIT_NS).text, ==, "0 ns");
    g_assert_cmpstr(amount_text(999.6, UNIT_NS).text, ==, "1.00 µs");
    g_assert_cmpstr(amount_text(99960, UNIT_NS).text, ==, "100 µs");
    g_assert_cmpstr(amount_text(999600, UNIT_BYTES).text, ==, "1.00 MB");
    g_assert_cmpstr(amount_text(7.2e12, UNIT_NS).text, ==, "7200 s");
    g_assert_cmpstr(amount_text(0.25, UNIT_COUNT).text, ==, "0.25");
}

static void test_ranges_round_outwards(void)
{
    Figure figure = {.unit = UNIT_BYTES, .low = 1999, .high = 2001};
    g_assert_cmpstr(range_text(&figure).text, ==, "1.99 kB to 2.01 kB");
    figure.high = UNBOUNDED;
    g_assert_cmpstr(range_text(&figure).text, ==, "at least 1.99 kB");
}

static void test_shares_never_round_to_all_or_nothing(void)
{
    g_assert_cmpstr(share_text(99999, 100000).text, ==, "99.9%");
    g_assert_cmpstr(share_text(1, 100000).text, ==, "<0.1%");
    g_assert_cmpstr(share_text(5, 5).text, ==, "100%");
}

static void test_counts(void)
{
    g_assert_cmpstr(count_text(0).text, ==, "0");
    g_assert_cmpstr(count_text(100).text, ==, "100");
    g_assert_cmpstr(count_text(G_MAXUINT64).text, ==, "18,446,744,073,709,551,615");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/numbers/amounts", test_amounts);
    g_test_add_func("/numbers/ranges-round-outwards", test_ranges_round_outwards);
    g_test_add_func("/numbers/shares", test_shares_never_round_to_all_or_nothing);
    g_test_add_func("/numbers/counts", test_counts);
    return g_test_run();
}
