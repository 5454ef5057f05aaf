#include "sites.h"

#include "symbols/ghc_names.h"

#define RECENT_BITS 16
/* The runtime numbers cost centres from 1. */
#define LOW_COST_CENTRES (1 << 18)

typedef struct {
    char *record; /* the fields of evs1b after the key */
    Binary *binary;
} LoggedBinary;

typedef struct {
    guint32 length;
    enum {
        IS_UNREAD,
        IS_FUNCTION,
        IS_HELPER, /* GHC made it up or moved it out, so it is part of whatever calls it from its
                      module */
        IS_PASSED_OVER, /* the root of all stacks, or one of our own packages' */
        IS_RUNTIME,
    } kind;
    guint32 serial; /* differs from any other's, even where two runs use one id */
    CodePlace place;
    char text[]; /* label, module and location, each with a NUL */
} CostCentre;

/* The last address that had this hash. */
typedef struct {
    guint64 value;
    guint32 key;
    guint32 site;
} Recent;

struct Sites {
    Pool *pool;
    Symbols *symbols;
    gboolean keeps_callers;
    GPtrArray *all;
    GHashTable *numbers; /* of a Site */
    GPtrArray *problems;
    IdMap binaries;     /* by key */
    IdMap cost_centres; /* by id */
    guint32 cost_centre_count;
    IdMap calls; /* a site and a cost centre's serial to the site within them */
    Recent *recent;
    guint32 *own_sites; /* by a low id: the site of each stack that it tops, once that is known */
    GRegex *location_pattern;
    GArray *ranks; /* of the sites that there were when it was last asked for */
};

static guint hash_site(gconstpointer data)
{
    const Site *site = data;
    guint64 hash = (guint64)site->caller << 32 | site->place.line;
    hash = hash * GOLDEN_RATIO + (guintptr)site->place.name;
    hash = hash * GOLDEN_RATIO + (guintptr)site->place.module;
    return (guint)(hash * GOLDEN_RATIO >> 32);
}

static gboolean are_one_site(gconstpointer a, gconstpointer b)
{
    const Site *first = a, *second = b;
    return first->caller == second->caller &&
           first->is_of_cost_centres == second->is_of_cost_centres &&
           first->place.name == second->place.name && first->place.module == second->place.module &&
           first->place.file == second->place.file && first->place.line == second->place.line &&
           first->place.lacks_symbol == second->place.lacks_symbol;
}

G_GNUC_NO_INLINE Sites *sites_new(Pool *pool, Symbols *symbols, gboolean keeps_callers)
{
    Sites *sites = g_new0(Sites, 1);
    sites->pool = pool;
    sites->symbols = symbols;
    sites->keeps_callers = keeps_callers;
    sites->all = g_ptr_array_new();
    sites->numbers = g_hash_table_new(hash_site, are_one_site);
    sites->problems = g_ptr_array_new();
    sites->recent = g_new0(Recent, 1 << RECENT_BITS);
    sites->own_sites = g_new0(guint32, LOW_COST_CENTRES);
    sites->ranks = g_array_new(FALSE, FALSE, sizeof(guint32));
    sites->location_pattern =
        g_regex_new("^(.+?):\\(?([0-9]{1,9})[:,]([0-9]+)", G_REGEX_RAW, 0, NULL);
    g_ptr_array_add(sites->all, pool_keep(pool, sizeof(Site)));
    return sites;
}

void sites_free(Sites *sites)
{
    g_ptr_array_unref(sites->all);
    g_hash_table_unref(sites->numbers);
    g_ptr_array_unref(sites->problems);
    g_free(sites->recent);
    g_free(sites->own_sites);
    g_array_unref(sites->ranks);
    g_regex_unref(sites->location_pattern);
    g_free(sites);
}

static guint32 number_site(Sites *sites, Site site)
{
    guint32 number = GPOINTER_TO_UINT(g_hash_table_lookup(sites->numbers, &site));
    if (number)
        return number;
    Site *kept = pool_keep(sites->pool, sizeof site);
    *kept = site;
    g_hash_table_insert(sites->numbers, kept, GUINT_TO_POINTER(sites->all->len));
    g_ptr_array_add(sites->all, kept);
    return sites->all->len - 1;
}

void sites_define_binary(Sites *sites, const Event *event, const char *text)
{
    if (idmap_get(&sites->binaries, event->tid))
        return;
    LoggedBinary *logged = pool_keep(sites->pool, sizeof(LoggedBinary));
    logged->record =
        memcpy(pool_keep(sites->pool, event->text.length + 1), text, event->text.length);
    idmap_set(&sites->binaries, sites->pool, event->tid, logged);
}

/* A file is read only once a window has a sample in it. */
static Binary *open_binary(Sites *sites, LoggedBinary *logged)
{
    if (logged->binary)
        return logged->binary;
    g_auto(GStrv) fields = g_strsplit(logged->record, " ", 3);
    g_autofree char *path =
        g_strv_length(fields) == 3 ? g_uri_unescape_string(fields[2], NULL) : NULL;
    if (!path || !sites->symbols)
        return NULL;
    logged->binary = symbols_find(sites->symbols, fields[1], path, g_str_equal(*fields, "program"));
    if (binary_problem(logged->binary))
        g_ptr_array_add(sites->problems, (gpointer)binary_problem(logged->binary));
    return logged->binary;
}

G_GNUC_NO_INLINE static guint32 look_up_address(Sites *sites, const Event *sample, Recent *recent)
{
    LoggedBinary *logged = idmap_get(&sites->binaries, sample->tid);
    Binary *binary = logged ? open_binary(sites, logged) : NULL;
    Site site = {0};
    if (binary)
        site.place = binary_locate(binary, sample->value);
    guint32 number = number_site(sites, site);
    if (binary)
        *recent = (Recent){sample->value, sample->tid, number};
    return number;
}

guint32 sites_find_address(Sites *sites, const Event *sample)
{
    Recent *recent =
        &sites->recent[(sample->value ^ sample->tid) * GOLDEN_RATIO >> (64 - RECENT_BITS)];
    if (recent->site && recent->value == sample->value && recent->key == sample->tid)
        return recent->site;
    return look_up_address(sites, sample, recent);
}

void sites_define_cost_centre(Sites *sites, const Event *event, const char *text)
{
    guint32 length = event->text.length;
    const CostCentre *known = idmap_get(&sites->cost_centres, event->tid);
    if (known && known->length == length && memcmp(known->text, text, length) == 0)
        return;
    if (event->tid < LOW_COST_CENTRES)
        sites->own_sites[event->tid] = NO_SITE;
    CostCentre *centre = pool_keep(sites->pool, sizeof(CostCentre) + length + 3);
    centre->length = length;
    centre->serial = sites->cost_centre_count++;
    memcpy(centre->text, text, length);
    idmap_set(&sites->cost_centres, sites->pool, event->tid, centre);
}

/* Takes Main.hs:7:1-3 or Main.hs:(7,1)-(9,20). Returns whether that is the start of a line, where
 * only a top-level binding can stand. */
static gboolean read_location(CodePlace *place, const char *location, const GRegex *pattern)
{
    g_auto(GStrv) parts = g_regex_split(pattern, location, 0);
    if (g_strv_length(parts) < 4)
        return FALSE;
    place->file = intern_text(parts[1]);
    place->line = (guint)g_ascii_strtoull(parts[2], NULL, 10);
    return g_str_equal(parts[3], "1");
}

static void read_cost_centre(CostCentre *centre, const GRegex *location_pattern)
{
    const char *label = centre->text;
    const char *module = label + strlen(label) + 1;
    const char *location = module + strlen(module) + 1;
    if (g_str_equal(location, "<built-in>")) {
        centre->kind = g_str_equal(label, "MAIN") ? IS_PASSED_OVER : IS_RUNTIME;
        return;
    }
    /* Library code without cost centres counts for the innermost one, which is often withWindow. */
    static const char *const own_modules[] = {"Evstats", "Evstats.Monad", "Evstats.Wai", NULL};
    if (g_strv_contains(own_modules, module)) {
        centre->kind = IS_PASSED_OVER;
        return;
    }
    gboolean is_top_level = read_location(&centre->place, location, location_pattern);
    centre->place.module = intern_text(module);
    label += g_str_has_prefix(label, "CAF:") ? strlen("CAF:") : 0;
    /* A label with a place in the source is the user's, whatever it looks like. */
    gboolean is_plain = centre->place.file && !strstr(label, "$");
    g_autofree char *name = is_plain ? g_strdup(label) : ghc_source_name(label);
    if (name && !is_top_level && (ghc_is_loop_name(name) || g_str_equal(name, "CAF")))
        g_clear_pointer(&name, g_free);
    centre->place.name = intern_text(name);
    centre->kind = name ? IS_FUNCTION : IS_HELPER;
}

/* main1 is a piece of main, unless the source has it too. */
static gboolean is_part_of(const CostCentre *centre, const CodePlace *caller)
{
    const CodePlace *place = &centre->place;
    if (place->module != caller->module)
        return FALSE;
    return centre->kind == IS_HELPER || place->name == caller->name ||
           (!place->file && caller->name && ghc_is_numbered(place->name, caller->name));
}

static guint32 enter(Sites *sites, guint32 caller, const CostCentre *centre)
{
    guint64 key = (guint64)caller << 32 | centre->serial;
    guint32 number = GPOINTER_TO_UINT(idmap_get(&sites->calls, key));
    if (number)
        return number;
    number = caller && is_part_of(centre, &sites_get(sites, caller)->place)
                 ? caller
                 : number_site(
                       sites, (Site){centre->place, sites->keeps_callers ? caller : NO_SITE, TRUE});
    idmap_set(&sites->calls, sites->pool, key, GUINT_TO_POINTER(number));
    return number;
}

/* NULL if the log has not defined it. */
static inline CostCentre *find_centre(const Sites *sites, guint32 id)
{
    CostCentre *centre = idmap_get(&sites->cost_centres, id);
    if (centre && G_UNLIKELY(centre->kind == IS_UNREAD))
        read_cost_centre(centre, sites->location_pattern);
    return centre;
}

G_GNUC_NO_INLINE static guint32 follow_stack(Sites *sites, const Event *sample, const char *text)
{
    gsize depth = sample->text.length / sizeof(guint32);
    CostCentre *innermost = depth ? find_centre(sites, sample->tid) : NULL;
    if (innermost && innermost->kind == IS_RUNTIME)
        return NO_SITE;
    if (innermost && innermost->kind == IS_FUNCTION && innermost->place.file &&
        !sites->keeps_callers) {
        guint32 site = enter(sites, NO_SITE, innermost);
        if (sample->tid < LOW_COST_CENTRES)
            sites->own_sites[sample->tid] = site;
        return site;
    }
    guint32 site = NO_SITE;
    while (innermost && depth > 0) {
        guint32 id;
        memcpy(&id, text + --depth * sizeof id, sizeof id);
        const CostCentre *centre = find_centre(sites, GUINT32_FROM_BE(id));
        if (centre && centre->kind < IS_PASSED_OVER)
            site = enter(sites, site, centre);
    }
    return site ? site : number_site(sites, (Site){.is_of_cost_centres = TRUE});
}

guint32 sites_find_stack(Sites *sites, const Event *sample, const char *text)
{
    guint32 site = sample->text.length && sample->tid < LOW_COST_CENTRES
                       ? sites->own_sites[sample->tid]
                       : NO_SITE;
    return site ? site : follow_stack(sites, sample, text);
}

const Site *sites_get(const Sites *sites, guint32 number)
{
    return sites->all->pdata[number];
}

const Site *sites_get_of_source(const Sites *sites, guint32 number, gboolean is_of_cost_centres)
{
    const Site *site = sites_get(sites, number);
    return site->is_of_cost_centres == is_of_cost_centres ? site : NULL;
}

static int compare_texts(const char *first, const char *second)
{
    return first == second ? 0 : g_strcmp0(first, second);
}

static int by_line(gconstpointer a, gconstpointer b, gpointer sites)
{
    const CodePlace *first = &sites_get(sites, *(const guint32 *)a)->place;
    const CodePlace *second = &sites_get(sites, *(const guint32 *)b)->place;
    int order = compare_texts(first->name, second->name);
    order = order ? order : compare_texts(first->module, second->module);
    order = order ? order : compare_texts(first->file, second->file);
    return order ? order : (first->line > second->line) - (first->line < second->line);
}

const guint32 *sites_rank(Sites *sites)
{
    guint32 count = sites->all->len;
    if (sites->ranks->len == count)
        return (guint32 *)sites->ranks->data;
    g_autoptr(GArray) order = g_array_sized_new(FALSE, FALSE, sizeof(guint32), count);
    for (guint32 number = 0; number < count; number++)
        g_array_append_val(order, number);
    g_array_sort_with_data(order, by_line, sites);

    const guint32 *numbers = (guint32 *)order->data;
    guint32 *ranks = (guint32 *)g_array_set_size(sites->ranks, count)->data;
    for (guint32 i = 0, rank = 0; i < count; i++) {
        rank += i > 0 && by_line(&numbers[i - 1], &numbers[i], sites) != 0;
        ranks[numbers[i]] = rank;
    }
    return ranks;
}

const GPtrArray *sites_problems(const Sites *sites)
{
    return sites->problems;
}
