/* The writer's own numbers and buffering give the same text as Jansson does. */
#include "render/json_writer.h"
#include "render/jsonout.h"

#include <math.h>

typedef struct {
    char *text;
    size_t length;
    FILE *file;
    JsonWriter writer;
    json_t *expected;
} Trial;

static void trial_begin(Trial *trial)
{
    trial->file = open_memstream(&trial->text, &trial->length);
    trial->expected = json_array();
    json_writer_init(&trial->writer, trial->file);
    begin_array(&trial->writer, NULL);
}

static void trial_check(Trial *trial)
{
    end_array(&trial->writer);
    json_writer_clear(&trial->writer);
    g_assert_cmpint(fclose(trial->file), ==, 0);
    char *expected = json_dumps(trial->expected, JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));
    g_assert_cmpstr(trial->text, ==, expected);
    free(expected);
    free(trial->text);
    json_decref(trial->expected);
}

static void add_real_and_neighbours(Trial *trial, double middle)
{
    const double values[] = {nextafter(middle, 0), middle, nextafter(middle, INFINITY)};
    for (gsize i = 0; i < G_N_ELEMENTS(values); i++) {
        emit_real(&trial->writer, NULL, values[i]);
        json_array_append_new(trial->expected, json_real_or_null(values[i]));
    }
}

static void test_reals(void)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    static const double special[] = {0, -0.0, -2.5, NAN, INFINITY};
    Trial trial;
    trial_begin(&trial);
    for (gsize i = 0; i < G_N_ELEMENTS(special); i++)
        add_real_and_neighbours(&trial, special[i]);
    for (int power = -6; power < 20; power++) {
        add_real_and_neighbours(&trial, pow(10, power));
        for (int i = 0; i < 1000; i++) {
            double value = g_rand_double_range(random, 1, 10) * pow(10, power);
            add_real_and_neighbours(&trial, value);
            /* Few binary places give whole numbers, and ties in the last decimal one. */
            add_real_and_neighbours(&trial, ldexp(floor(ldexp(value, i % 16)), -(i % 16)));
        }
    }
    trial_check(&trial);
}

static void test_texts_of_every_length(void)
{
    g_autoptr(GStringChunk) words = g_string_chunk_new(4096);
    g_autoptr(GString) text = g_string_new(NULL);
    Trial trial;
    trial_begin(&trial);
    while (text->len < 100000) {
        const char *word = g_string_chunk_insert(words, text->str);
        emit_text(&trial.writer, NULL, word);
        emit_word(&trial.writer, NULL, word);
        emit_word(&trial.writer, NULL, word);
        for (int i = 0; i < 3; i++)
            json_array_append_new(trial.expected, json_string(word));
        g_string_append(text, text->len < 600 ? text->len % 9 ? "a" : "é\"\033" : word);
    }
    trial_check(&trial);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/json/reals", test_reals);
    g_test_add_func("/json/texts", test_texts_of_every_length);
    return g_test_run();
}
