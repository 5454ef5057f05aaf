#include "moments.h"

#include <math.h>

#define NOISY_SHARE_OF_AVG 0.3

double sums_avg(const Sums *sums)
{
    return (double)sums->total / (double)sums->count;
}

/* The subtraction is done in integers: in doubles, large and nearly equal samples cancel. */
double sums_stddev(const Sums *sums)
{
    Wide total_squared = (Wide)sums->total * sums->total;
    double count = (double)sums->count;
    Wide whole_part = sums->squares - total_squared / sums->count;
    double deviations = (double)whole_part - (double)(total_squared % sums->count) / count;
    return sqrt(MAX(deviations, 0) / count);
}

/* The squares are at most count * max^2, and the total at most sqrt(count * squares). */
static gboolean may_have_overflowed(const Moments *moments)
{
    double count = (double)moments->sums.count;
    double max = (double)moments->max;
    return count * max * max >= 0x1p127 || count * (double)moments->sums.squares >= 0x1p126 ||
           moments->sums.total >= OVERFLOWED;
}

void moments_describe(const Moments *moments, Figure *figure)
{
    const Sums *sums = &moments->sums;
    figure->count = sums->count;
    if (sums->count == 0 || may_have_overflowed(moments)) {
        figure->knows = sums->count ? KNOWS_COUNT : KNOWS_NOTHING;
        return;
    }
    figure->knows = KNOWS_SPREAD;
    figure->total = sums->total;
    figure->min = ~moments->inverted_min;
    figure->max = moments->max;
    figure->avg = sums_avg(sums);
    figure->stddev = sums_stddev(sums);
    figure->is_noisy = figure->stddev > NOISY_SHARE_OF_AVG * figure->avg &&
                       (double)(figure->max - figure->min) > figure->avg;
}
