#include "charts.h"

#include "render/numbers.h"

#include <math.h>

/* The drawing area within a view of 400 by 190. */
#define LEFT 50.0
#define RIGHT 382.0
#define TOP 16.0
#define BOTTOM 168.0
#define BAR_COUNT 48
#define MAX_TICKS 6
#define MAX_REACH 8.0 /* how near a mark the pointer has to be */
#define ZONE_END "</title></path>"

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
            "<figure><figcaption>%s</figcaption><svg viewBox=\"0 0 400 190\" role=\"group\" "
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

/* A strip of the chart, whose values follow. */
static void begin_zone(FILE *out, double left, double right)
{
    fprintf(out, "<path d=\"M%.1f %gV%gH%.1fV%gz\"><title>", left, TOP, BOTTOM, right, TOP);
}

static void write_bar_values(FILE *out, const Axis *values, const double *usual,
                             const double *outliers)
{
    double width = (RIGHT - LEFT) / BAR_COUNT;
    double factor = pow(values->high / values->low, 1.0 / BAR_COUNT);
    fputs("<g class=\"zones\">", out);
    for (guint bar = 0; bar < BAR_COUNT; bar++) {
        guint64 count = (guint64)(usual[bar] + outliers[bar]);
        if (!count)
            continue;
        begin_zone(out, LEFT + bar * width, LEFT + (bar + 1) * width);
        fprintf(out, "%s of about %s to %s" ZONE_END, plural_text(count, "sample").text,
                amount_text(values->low * pow(factor, bar), UNIT_NS).text,
                amount_text(values->low * pow(factor, bar + 1), UNIT_NS).text);
    }
    fputs("</g>", out);
}

static void write_fence(FILE *out, const Axis *values, const Figure *figure)
{
    double fence = (double)figure->outliers.fence;
    double x = place_on(values, fence);
    fprintf(out,
            "<path class=\"fence\" d=\"M%.1f %gV%g\"/><text x=\"%.1f\" y=\"%g\" text-anchor=\"%s\">"
            "%s above %s</text>",
            x, TOP - 2, BOTTOM, x, TOP - 6,
            x > 300   ? "end"
            : x < 110 ? "start"
                      : "middle",
            plural_text(figure->outliers.count, "outlier").text,
            amount_text(fence, figure->unit).text);
}

void write_histogram(FILE *out, const Figure *figure, const HistogramBin *bins, guint bin_count)
{
    double fence = (double)figure->outliers.fence;
    Axis values = axis_new((double)figure->min, (double)figure->max, LEFT, RIGHT);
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
    if (figure->outliers.count)
        write_fence(out, &values, figure);
    write_bar_values(out, &values, bars[0], bars[1]);
    fputs("</svg></figure>\n", out);
}

typedef struct {
    double first_ns, span_ns;
} TimeAxis;

static double place_in_time(const TimeAxis *axis, double time_ns)
{
    return LEFT + (time_ns - axis->first_ns) / axis->span_ns * (RIGHT - LEFT);
}

static void write_time_ticks(FILE *out, const TimeAxis *axis)
{
    double last_ns = axis->first_ns + axis->span_ns;
    double most_steps = last_ns > 1000 * axis->span_ns ? 3 : 6; /* long numbers need room */
    double step_ns = pow(10, floor(log10(axis->span_ns / most_steps)));
    double steps = axis->span_ns / step_ns / most_steps;
    step_ns *= steps > 5 ? 10 : steps > 2 ? 5 : 2;
    double first_tick_ns = ceil(MAX(axis->first_ns, 0) / step_ns) * step_ns;
    gboolean is_in_ms = last_ns < 1e9;
    for (int i = 0; i <= MAX_TICKS && first_tick_ns + i * step_ns <= last_ns; i++) {
        double tick_ns = first_tick_ns + i * step_ns;
        double x = place_in_time(axis, tick_ns);
        fprintf(out,
                "<path class=\"axis\" d=\"M%.1f %gv4\"/>"
                "<text class=\"time\" x=\"%.1f\" y=\"%g\" text-anchor=\"%s\">%.13g %s</text>",
                x, BOTTOM, x, BOTTOM + 15, x > RIGHT - 12 ? "end" : "middle",
                tick_ns / (is_in_ms ? 1e6 : 1e9), is_in_ms ? "ms" : "s");
    }
}

/* With some room at both ends, so that no mark lies on an axis. */
static TimeAxis time_axis_new(const Timeline *timeline)
{
    double span_ns = MAX((double)(timeline->last_ns - timeline->first_ns), 100);
    return (TimeAxis){(double)timeline->first_ns - 0.02 * span_ns, 1.04 * span_ns};
}

static void write_slot_values(FILE *out, const TimeAxis *axis, const Timeline *timeline,
                              const char *noun)
{
    const Slot *slots = timeline->slots;
    fputs("<g class=\"zones\">", out);
    for (guint i = 0; i < timeline->slot_count; i++) {
        const Slot *slot = &slots[i];
        double x = place_in_time(axis, (double)slot->max_at_ns);
        double before = i ? place_in_time(axis, (double)slots[i - 1].max_at_ns) : -INFINITY;
        double after = i + 1 < timeline->slot_count
                           ? place_in_time(axis, (double)slots[i + 1].max_at_ns)
                           : INFINITY;
        begin_zone(out, MAX((before + x) / 2, x - MAX_REACH), MIN((x + after) / 2, x + MAX_REACH));
        fprintf(out, "%s at %s", amount_text((double)slot->max_ns, UNIT_NS).text,
                moment_text(slot->max_at_ns).text);
        if (slot->count > 1)
            fprintf(out, ", the longest of %s; avg %s", plural_text(slot->count, noun).text,
                    amount_text(slot->total_ns / (double)slot->count, UNIT_NS).text);
        if (slot->pause_ns)
            fprintf(out, "; GC pause %s", amount_text((double)slot->pause_ns, UNIT_NS).text);
        fputs(ZONE_END, out);
    }
    fputs("</g>", out);
}

/* In the order in which they are drawn. */
typedef enum {
    MARK_SPREAD,
    MARK_AVG,
    MARK_PAUSE,
    MARK_LONGEST,
    MARK_OUTLIER,
    MARK_COUNT,
} Mark;

/* Shorter pauses explain nothing, and would crowd the plot. */
static gboolean has_long_pause(const Slot *slot)
{
    return slot->pause_ns > slot->max_ns / 10;
}

/* A pause stands as high as it was long, so a spike that it caused ends where it does. */
static void add_mark(GString *path, Mark mark, const Slot *slot, double x, const Axis *lengths,
                     guint64 fence_ns)
{
    double top = place_on(lengths, (double)slot->max_ns);
    if (mark == MARK_SPREAD && slot->count > 1)
        g_string_append_printf(path, "M%.1f %.0fV%.0f", x, top,
                               place_on(lengths, (double)slot->min_ns));
    else if (mark == MARK_AVG && slot->count > 1)
        g_string_append_printf(path, "M%.1f %.1fh3", x - 1.5,
                               place_on(lengths, slot->total_ns / (double)slot->count));
    else if (mark == MARK_PAUSE && has_long_pause(slot))
        g_string_append_printf(path, "M%.1f %.1fh10", x - 5,
                               place_on(lengths, (double)slot->pause_ns));
    else if (mark == (slot->max_ns > fence_ns ? MARK_OUTLIER : MARK_LONGEST))
        g_string_append_printf(path, "M%.1f %.1fh0", x, top);
}

void write_time_plot(FILE *out, const Figure *figure, const Timeline *timeline, const char *title,
                     const char *noun)
{
    static const char *const classes[] = {"spread", "avgs", "pauses", "dots", "slow"};
    static const char *const keys[] = {"min to max", "avg", "GC pause", "max", "outlier"};
    guint64 shortest_ns = figure->min;
    for (const Slot *slot = timeline->slots; slot < timeline->slots + timeline->slot_count; slot++)
        shortest_ns = has_long_pause(slot) ? MIN(shortest_ns, slot->pause_ns) : shortest_ns;
    TimeAxis times = time_axis_new(timeline);
    Axis lengths = axis_new((double)shortest_ns, (double)figure->max, BOTTOM, TOP);
    begin_chart(out, &lengths, UNIT_NS, title);
    write_time_ticks(out, &times);

    g_autoptr(GString) legend = g_string_new(NULL);
    for (Mark mark = 0; mark < MARK_COUNT; mark++) {
        g_autoptr(GString) path = g_string_new(NULL);
        for (guint i = 0; i < timeline->slot_count; i++)
            add_mark(path, mark, &timeline->slots[i],
                     place_in_time(&times, (double)timeline->slots[i].max_at_ns), &lengths,
                     figure->outliers.fence);
        if (!path->len)
            continue;
        fprintf(out, "<path class=\"%s\" d=\"%s\"/>", classes[mark], path->str);
        g_string_append_printf(
            legend, "<span class=\"key %s\">%s</span> ", classes[mark],
            mark == MARK_LONGEST && timeline->slot_count == figure->count ? noun : keys[mark]);
    }
    write_slot_values(out, &times, timeline, noun);
    fprintf(out, "</svg><p class=\"legend\">%s</p></figure>\n", legend->str);
}
