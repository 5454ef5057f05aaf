/* put_decimal() works in groups of digits, and writes past its end: it must agree with printf at
 * every length, and stay inside the room that it asks for. */
#include "render/numbers.h"

static void check(guint64 value)
{
    g_autofree char *room = g_malloc(MAX_DECIMAL_BYTES);
    g_autofree char *expected = g_strdup_printf("%" G_GUINT64_FORMAT, value);
    g_autofree char *text = g_strndup(room, (gsize)(put_decimal(room, value) - room));
    g_assert_cmpstr(text, ==, expected);
}

static void test_at_each_length(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    guint64 power = 1;
    for (int digits = 1; digits <= MAX_DECIMAL_BYTES; digits++, power *= 10) {
        check(power - 1);
        check(power);
        for (int i = 0; i < 1000; i++)
            check(power + ((guint64)g_rand_int(random) << 32 | g_rand_int(random)) % power);
    }
    check(G_MAXUINT64);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/decimal/at-each-length", test_at_each_length);
    return g_test_run();
}
