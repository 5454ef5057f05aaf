#include "charts.h"

#include "render/numbers.h"
#include "render/views.h"

#include <math.h>

/* The drawing area within a view of 400 by 190. */
#define LEFT 50.0
#define RIGHT 382.0
#define TOP 16.0
#define BOTTOM 168.0
#define BAR_COUNT 60
#define MAX_TICKS 6

/* A logarithmic axis. Values below 1 count as 1. */
typedef struct {
    double low, high;
    double from_place, to_place;
} Axis;

static Axis axis_new(double low, double high, double from_place, double to_place)
{
    return (Axis){MAX(low, 1) / 1.3, MAX(high, 1) * 1.3, from_place, to_place};
}

static double share_along(const Axis *axis, double value)
{
    return CLAMP(log(MAX(value, 1) / axis->low) / log(axis->high / axis->low), 0, 1);
}

static double place_on(const Axis *axis, double value)
{
    return axis->from_place + share_along(axis, value) * (axis->to_place - axis->from_place);
}

/* Round values on the axis: the densest kind of which there are not too many. */
static guint choose_ticks(const Axis *axis, double *ticks)
{
    static const struct {
        int decades;
        double factors[8];
    } kinds[] = {{1, {1, 1.5, 2, 3, 4, 5, 7}},
                 {1, {1, 2, 5}},
                 {1, {1, 3}},
                 {1, {1}},
                 {2, {1}},
                 {3, {1}},
                 {6, {1}}};
    guint count = 0;
    for (gsize kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        count = 0;
        for (int power = 0; power < 20; power += kinds[kind].decades) {
            for (const double *factor = kinds[kind].factors; *factor > 0; factor++) {
                double tick = *factor * pow(10, power);
                if (tick >= axis->low && tick <= axis->high && tick == floor(tick) &&
                    count++ < MAX_TICKS)
                    ticks[count - 1] = tick;
            }
        }
        if (count <= MAX_TICKS)
            break;
    }
    return MIN(count, MAX_TICKS);
}

/* "10 µs" rather than "10.0 µs". */
static void write_label(FILE *out, double x, double y, const char *anchor, double value, Unit unit)
{
    NumberText amount = amount_text(value, unit);
    char *suffix;
    double number = g_ascii_strtod(amount.text, &suffix);
    fprintf(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%g%s</text>", x, y, anchor, number,
            value > 0 ? suffix : "");
}

static void begin_chart(FILE *out, const Axis *vertical, Unit unit, const char *title)
{
    double ticks[MAX_TICKS];
    guint count = choose_ticks(vertical, ticks);
    fprintf(out,
            "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 400 190\" role=\"img\" "
            "aria-label=\"%s\">",
            title, title);
    for (guint i = 0; i < count; i++) {
        double y = place_on(vertical, ticks[i]);
        fprintf(out, "<path class=\"grid\" d=\"M%g %.1fH%g\"/>", LEFT, y, RIGHT);
        write_label(out, LEFT - 5, y + 3.5, "end", ticks[i], unit);
    }
    fprintf(out, "<path class=\"axis\" d=\"M%g %gH%g\"/>", LEFT, BOTTOM, RIGHT);
}

static void write_tick(FILE *out, double x, double value, Unit unit)
{
    fprintf(out, "<path class=\"axis\" d=\"M%.1f %gv4\"/>", x, BOTTOM);
    write_label(out, x, BOTTOM + 15, "middle", value, unit);
}

void write_histogram(FILE *out, const Figure *figure, const HistogramBin *bins, guint bin_count)
{
    double fence = (double)figure->outliers.fence;
    Axis values = axis_new((double)figure->min, MAX((double)figure->max, fence), LEFT, RIGHT);
    double bars[2][BAR_COUNT] = {{0}}; /* by whether they are outliers */
    double tallest = 1;
    for (guint i = 0; i < bin_count; i++) {
        const HistogramBin *bin = &bins[i];
        guint bar =
            MIN((guint)(share_along(&values, (double)bin->value) * BAR_COUNT), BAR_COUNT - 1);
        bars[(double)bin->value > fence][bar] += (double)bin->count;
        tallest = MAX(tallest, bars[0][bar] + bars[1][bar]);
    }

    Axis counts = {0.6, tallest * 1.3, BOTTOM, TOP};
    g_autofree char *title = g_strdup_printf("Samples by %s time", figure->metric);
    begin_chart(out, &counts, UNIT_COUNT, title);
    double width = (RIGHT - LEFT) / BAR_COUNT;
    for (int is_outlier = 0; is_outlier < 2; is_outlier++) {
        fprintf(out, "<path class=\"%s\" d=\"", is_outlier ? "outliers" : "bars");
        for (guint bar = 0; bar < BAR_COUNT; bar++)
            if (bars[is_outlier][bar] > 0)
                fprintf(out, "M%.1f %gV%.1fh%.1fV%gz", LEFT + bar * width, BOTTOM,
                        place_on(&counts, bars[is_outlier][bar]), width - 0.8, BOTTOM);
        fputs("\"/>", out);
    }

    double ticks[MAX_TICKS];
    for (guint i = choose_ticks(&values, ticks); i-- > 0;)
        write_tick(out, place_on(&values, ticks[i]), ticks[i], figure->unit);
    double x = place_on(&values, fence);
    fprintf(out,
            "<path class=\"fence\" d=\"M%.1f %gV%g\"/><text x=\"%.1f\" y=\"%g\" text-anchor=\"%s\">"
            "%s above %s</text></svg></figure>\n",
            x, TOP - 2, BOTTOM, x, TOP - 6,
            x > 300   ? "end"
            : x < 110 ? "start"
                      : "middle",
            plural_text(figure->outliers.count, "outlier").text,
            amount_text(fence, figure->unit).text);
}

static void write_time_ticks(FILE *out, double first_ns, double span_ns)
{
    double step_ns = pow(10, floor(log10(MAX(span_ns / 2, 1))));
    step_ns *= span_ns / step_ns > 12 ? 5 : span_ns / step_ns > 6 ? 2 : 1;
    double first_tick_ns = ceil(first_ns / step_ns) * step_ns;
    gboolean is_in_ms = first_ns + span_ns < 1e9;
    for (int i = 0; i <= MAX_TICKS && first_tick_ns + i * step_ns <= first_ns + span_ns; i++) {
        double tick_ns = first_tick_ns + i * step_ns;
        double x = LEFT + (tick_ns - first_ns) / span_ns * (RIGHT - LEFT);
        fprintf(out,
                "<path class=\"axis\" d=\"M%.1f %gv4\"/>"
                "<text x=\"%.1f\" y=\"%g\" text-anchor=\"middle\">%.9g %s</text>",
                x, BOTTOM, x, BOTTOM + 15, tick_ns / (is_in_ms ? 1e6 : 1e9), is_in_ms ? "ms" : "s");
    }
}

void write_time_plot(FILE *out, const Figure *wall, const Timeline *timeline,
                     const Timeline *all_pauses)
{
    /* Only the part of the run in which the window has samples. */
    const Slot *slots = timeline->slots;
    guint first = 0;
    guint count = TIMELINE_SLOTS;
    while (first + 1 < count && !slots[first].count)
        first++;
    while (count > first + 1 && !slots[count - 1].count)
        count--;
    const Slot *pauses = all_pauses->slots + first;
    slots += first;
    count -= first;

    guint64 shortest_ns = wall->min;
    guint64 longest_ns = wall->max;
    for (guint i = 0; i < count; i++) {
        shortest_ns = pauses[i].count ? MIN(shortest_ns, pauses[i].max_ns) : shortest_ns;
        longest_ns = MAX(longest_ns, pauses[i].max_ns);
    }
    double width = (RIGHT - LEFT) / count;
    double slot_ns = ldexp(1, (int)timeline->slot_bits);
    Axis lengths = axis_new((double)shortest_ns, (double)longest_ns, BOTTOM, TOP);
    begin_chart(out, &lengths, UNIT_NS, "Wall time over the run");
    write_time_ticks(out, (double)timeline->first_ns + first * slot_ns, count * slot_ns);

    fputs("<path class=\"spread\" d=\"", out);
    for (guint i = 0; i < count; i++)
        if (slots[i].count > 1)
            fprintf(out, "M%.1f %.1fV%.1f", LEFT + (i + 0.5) * width,
                    place_on(&lengths, (double)slots[i].min_ns),
                    place_on(&lengths, (double)slots[i].max_ns));
    /* A pause stands as high as it was long, so a spike that it caused ends where it does. */
    fputs("\"/><path class=\"pauses\" d=\"", out);
    for (guint i = 0; i < count; i++)
        if (pauses[i].count)
            fprintf(out, "M%.1f %.1fh2.4", LEFT + (i + 0.5) * width - 1.2,
                    place_on(&lengths, (double)pauses[i].max_ns));
    fputs("\"/><path class=\"dots\" d=\"", out);
    for (guint i = 0; i < count; i++)
        if (slots[i].count)
            fprintf(out, "M%.1f %.1fh0", LEFT + (i + 0.5) * width,
                    place_on(&lengths, slots[i].total_ns / (double)slots[i].count));
    fputs(
        "\"/></svg><p class=\"legend\"><span class=\"key dots\">avg</span> <span class=\"key "
        "spread\">min to max</span> <span class=\"key gc\">longest GC pause</span></p></figure>\n",
        out);
}

void write_breakdown_bar(FILE *out, const Breakdown *breakdown)
{
    Cause causes[CAUSE_COUNT];
    rank_causes(breakdown, causes);
    double total_ns = breakdown_total_ns(breakdown);
    fputs("<div class=\"bar\">", out);
    for (guint i = 0; i < CAUSE_COUNT && breakdown->ns[causes[i]]; i++)
        fprintf(out, "<span class=\"%s\" style=\"width:%.2f%%\"></span>", cause_name(causes[i]),
                100 * (double)breakdown->ns[causes[i]] / total_ns);
    fputs("</div><p class=\"legend\">", out);
    for (guint i = 0; i < CAUSE_COUNT && breakdown->ns[causes[i]]; i++) {
        g_autofree char *key = g_markup_printf_escaped(
            "<span class=\"key %s\">%s %s</span> ", cause_name(causes[i]), cause_name(causes[i]),
            share_text((double)breakdown->ns[causes[i]], total_ns).text);
        fputs(key, out);
    }
    fputs("</p>\n", out);
}
