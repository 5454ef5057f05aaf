#include "sites.h"

#include "symbols/ghc_names.h"

#define RECENT_BITS 16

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
    guint32 serial;   /* differs from any other's, even where two runs use one id */
    guint32 own_site; /* without callers; once it is known */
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

Sites *sites_new(Pool *pool, Symbols *symbols, gboolean keeps_callers)
{
    Sites *sites = g_new0(Sites, 1);
    sites->pool = pool;
    sites->symbols = symbols;
    sites->keeps_callers = keeps_callers;
    sites->all = g_ptr_array_new();
    sites->numbers = g_hash_table_new(hash_site, are_one_site);
    sites->problems = g_ptr_array_new();
    sites->recent = g_new0(Recent, 1 << RECENT_BITS);
    g_ptr_array_add(sites->all, pool_keep(pool, sizeof(Site)));
    return sites;
}

void sites_free(Sites *sites)
{
    g_ptr_array_unref(sites->all);
    g_hash_table_unref(sites->numbers);
    g_ptr_array_unref(sites->problems);
    g_free(sites->recent);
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

guint32 sites_find_address(Sites *sites, const Event *sample)
{
    Recent *recent =
        &sites->recent[(sample->value ^ sample->tid) * GOLDEN_RATIO >> (64 - RECENT_BITS)];
    if (recent->site && recent->value == sample->value && recent->key == sample->tid)
        return recent->site;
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

void sites_define_cost_centre(Sites *sites, const Event *event, const char *text)
{
    guint32 length = event->text.length;
    const CostCentre *known = idmap_get(&sites->cost_centres, event->tid);
    if (known && known->length == length && memcmp(known->text, text, length) == 0)
        return;
    CostCentre *centre = pool_keep(sites->pool, sizeof(CostCentre) + length + 3);
    centre->length = length;
    centre->serial = sites->cost_centre_count++;
    memcpy(centre->text, text, length);
    idmap_set(&sites->cost_centres, sites->pool, event->tid, centre);
}

/* Takes Main.hs:7:1-3 or Main.hs:(7,1)-(9,20). Returns whether that is the start of a line, where
 * only a top-level binding can stand. */
static gboolean read_location(CodePlace *place, const char *location)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(.+?):\\(?([0-9]{1,9})[:,]([0-9]+)", location, G_REGEX_RAW, 0);
    if (g_strv_length(parts) < 4)
        return FALSE;
    place->file = intern_text(parts[1]);
    place->line = (guint)g_ascii_strtoull(parts[2], NULL, 10);
    return g_str_equal(parts[3], "1");
}

static void read_cost_centre(CostCentre *centre)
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
    gboolean is_top_level = read_location(&centre->place, location);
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

/* `depth` is 0 for the innermost. NULL if the log has not defined it. */
static inline CostCentre *centre_at(const Sites *sites, const char *stack, gsize depth)
{
    guint32 id;
    memcpy(&id, stack + depth * sizeof id, sizeof id);
    CostCentre *centre = idmap_get(&sites->cost_centres, GUINT32_FROM_BE(id));
    if (centre && G_UNLIKELY(centre->kind == IS_UNREAD))
        read_cost_centre(centre);
    return centre;
}

guint32 sites_find_stack(Sites *sites, const Event *sample, const char *text)
{
    gsize depth = sample->text.length / sizeof(guint32);
    CostCentre *innermost = depth ? centre_at(sites, text, 0) : NULL;
    if (innermost && innermost->kind == IS_RUNTIME)
        return NO_SITE;
    if (innermost && innermost->kind == IS_FUNCTION && innermost->place.file &&
        !sites->keeps_callers) {
        if (!innermost->own_site)
            innermost->own_site = enter(sites, NO_SITE, innermost);
        return innermost->own_site;
    }
    guint32 site = NO_SITE;
    while (innermost && depth > 0) {
        const CostCentre *centre = centre_at(sites, text, --depth);
        if (centre && centre->kind < IS_PASSED_OVER)
            site = enter(sites, site, centre);
    }
    return site ? site : number_site(sites, (Site){.is_of_cost_centres = TRUE});
}

const Site *sites_get(const Sites *sites, guint32 number)
{
    return sites->all->pdata[number];
}

const GPtrArray *sites_problems(const Sites *sites)
{
    return sites->problems;
}
