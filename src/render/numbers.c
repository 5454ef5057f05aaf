#include "numbers.h"

#include <math.h>
#include <string.h>

G_GNUC_PRINTF(1, 2) static NumberText number_text(const char *format, ...)
{
    NumberText number;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(number.text, sizeof number.text, format, arguments);
    va_end(arguments);
    return number;
}

static NumberText rounded_amount(double value, Unit unit, double (*round_off)(double))
{
    static const char *const suffixes[][7] = {
        [UNIT_NS] = {" ns", " µs", " ms", " s"},
        [UNIT_BYTES] = {" B", " kB", " MB", " GB", " TB", " PB"},
        [UNIT_COUNT] = {"", " k", " M", " G", " T", " P"},
    };
    if (unit == UNIT_COUNT && value < 100 && value != floor(value))
        return number_text("%.3g", value);
    double grain = value < 1000 ? 1 : pow(10, floor(log10(value)) - 2);
    value = round_off(value / grain) * grain;
    int step = 0;
    for (; value >= 1000 && suffixes[unit][step + 1]; step++)
        value /= 1000;
    int decimals = step == 0 || value >= 100 ? 0 : value >= 10 ? 1 : 2;
    return number_text("%.*f%s", decimals, value, suffixes[unit][step]);
}

NumberText amount_text(double value, Unit unit)
{
    return rounded_amount(value, unit, round);
}

NumberText count_text(guint64 count)
{
    char digits[MAX_DECIMAL_BYTES] = {0};
    NumberText number = {{0}};
    char *out = number.text;
    const char *end = put_decimal(digits, count);
    for (const char *digit = digits; digit < end; digit++) {
        if (digit > digits && (end - digit) % 3 == 0)
            *out++ = ',';
        *out++ = *digit;
    }
    return number;
}

NumberText plural_text(guint64 count, const char *noun)
{
    return number_text("%s %s%s", count_text(count).text, noun, count == 1 ? "" : "s");
}

NumberText share_text(double part, double whole)
{
    double percent = whole > 0 ? 100 * part / whole : 0;
    if (percent > 0 && percent < 0.1)
        return number_text("<0.1%%");
    if (percent >= 99.5 && part < whole)
        return number_text("%.1f%%", MIN(percent, 99.9));
    return number_text("%.*f%%", percent > 0 && percent < 9.95, percent);
}

NumberText moment_text(guint64 time_ns)
{
    return number_text("%" G_GUINT64_FORMAT ".%06u s", time_ns / 1000000000,
                       (guint)(time_ns % 1000000000 / 1000));
}

NumberText range_text(const Figure *figure)
{
    NumberText low = rounded_amount((double)figure->low, figure->unit, floor);
    if (figure->high == UNBOUNDED)
        return number_text("at least %s", low.text);
    return number_text("%s to %s", low.text,
                       rounded_amount((double)figure->high, figure->unit, ceil).text);
}

#define EIGHT_DIGITS 100000000
#define ZEROS G_GUINT64_CONSTANT(0x3030303030303030)

/* Each number below 10,000 with a byte for each digit, the first in the lowest. */
static guint32 four_digits[10000];

__attribute__((constructor)) static void spell_four_digits(void)
{
    for (guint32 i = 0; i < G_N_ELEMENTS(four_digits); i++)
        four_digits[i] = i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24;
}

static inline guint64 spread_digits(guint32 value)
{
    return four_digits[value / 10000] | (guint64)four_digits[value % 10000] << 32;
}

static inline char *put_digits(char *out, guint64 digits, guint skipped_count)
{
    guint64 text = GUINT64_TO_LE((digits | ZEROS) >> 8 * skipped_count);
    return (char *)memcpy(out, &text, sizeof text) + sizeof text - skipped_count;
}

static inline char *put_short_decimal(char *out, guint32 value)
{
    guint64 digits = spread_digits(value);
    return put_digits(out, digits,
                      (guint)__builtin_ctzll(digits | G_GUINT64_CONSTANT(1) << 56) / 8);
}

char *put_decimal(char *out, guint64 value)
{
    if (value < EIGHT_DIGITS)
        return put_short_decimal(out, (guint32)value);
    guint64 high = value / EIGHT_DIGITS;
    if (high >= EIGHT_DIGITS) {
        out = put_short_decimal(out, (guint32)(high / EIGHT_DIGITS));
        out = put_digits(out, spread_digits((guint32)(high % EIGHT_DIGITS)), 0);
    } else {
        out = put_short_decimal(out, (guint32)high);
    }
    return put_digits(out, spread_digits((guint32)(value % EIGHT_DIGITS)), 0);
}
