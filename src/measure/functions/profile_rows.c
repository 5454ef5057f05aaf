#include "profile_rows.h"

#include "report/builder.h"

#define DIGIT_VALUES 256

typedef struct {
    guint64 key;
    guint64 samples;
    const CodePlace *place;
} Share;

typedef struct {
    Sites *sites;
    const guint32 *ranks;
    gboolean is_of_cost_centres;
    Share *all;
    gsize count;
    guint64 samples, samples_without_symbols;
} Shares;

static void add_share(gpointer data, guint32 number, guint64 samples)
{
    Shares *shares = data;
    const Site *site = sites_get_of_source(shares->sites, number, shares->is_of_cost_centres);
    if (!site)
        return;
    shares->all[shares->count++] = (Share){shares->ranks[number], samples, &site->place};
    shares->samples += samples;
    shares->samples_without_symbols += site->place.lacks_symbol ? samples : 0;
}

/* A stable radix sort. With thousands of functions in each window, sorting by comparison would
 * take longer than all the rest of the report. */
static void sort_by_key(Shares *shares)
{
    guint64 varying_bits = 0;
    for (gsize i = 1; i < shares->count; i++)
        varying_bits |= shares->all[i].key ^ shares->all[0].key;
    for (guint shift = 0; varying_bits; shift += 8, varying_bits >>= 8) {
        g_autofree Share *unsorted = g_steal_pointer(&shares->all);
        gsize places[DIGIT_VALUES + 1] = {0};
        for (gsize i = 0; i < shares->count; i++)
            places[(unsorted[i].key >> shift) % DIGIT_VALUES + 1]++;
        for (guint digit = 1; digit < DIGIT_VALUES; digit++)
            places[digit] += places[digit - 1];
        shares->all = g_new(Share, shares->count);
        for (gsize i = 0; i < shares->count; i++)
            shares->all[places[(unsorted[i].key >> shift) % DIGIT_VALUES]++] = unsorted[i];
    }
}

static gboolean are_of_one_line(const Share *first, const Share *second)
{
    return first->key == second->key;
}

/* The texts are interned. */
static gboolean are_of_one_function(const Share *first, const Share *second)
{
    return first->place->name == second->place->name &&
           first->place->module == second->place->module;
}

/* Joins neighbours that belong together, under the line that has the most samples. */
static void join(Shares *shares, gboolean (*are_together)(const Share *, const Share *))
{
    Share *all = shares->all;
    gsize count = 0;
    for (gsize i = 0; i < shares->count; count++) {
        Share best = all[i];
        guint64 samples = 0;
        for (; i < shares->count && are_together(&best, &all[i]); i++) {
            samples += all[i].samples;
            if (all[i].place->file && (!best.place->file || all[i].samples > best.samples))
                best = all[i];
        }
        all[count] = best;
        all[count].samples = samples;
    }
    shares->count = count;
}

const Profile *profile_of_counts(const SiteCounts *counts, Sites *sites,
                                 gboolean is_of_cost_centres, Report *report)
{
    Shares shares = {.sites = sites, .is_of_cost_centres = is_of_cost_centres};
    if (counts) {
        shares.ranks = sites_rank(sites);
        shares.all = g_new(Share, counts->low_count + counts->high.count);
        site_counts_visit(counts, add_share, &shares);
    }
    sort_by_key(&shares);
    join(&shares, are_of_one_line);
    join(&shares, are_of_one_function);
    for (gsize i = 0; i < shares.count; i++)
        shares.all[i].key = ~shares.all[i].samples;
    sort_by_key(&shares);

    Profile *profile =
        report_allocate(report, sizeof(Profile) + shares.count * sizeof(FunctionRow));
    *profile = (Profile){is_of_cost_centres ? "cost_centres" : "probe", shares.samples,
                         shares.samples_without_symbols, shares.count};
    for (gsize i = 0; i < shares.count; i++) {
        const CodePlace *place = shares.all[i].place;
        profile->rows[i] = (FunctionRow){place->name, place->module, place->file, place->line,
                                         shares.all[i].samples};
    }
    g_free(shares.all);
    return profile;
}
