#include "whole_run.h"

#include "report/builder.h"

#define MAX_FAMILIES 2048
#define MAX_FAMILY_ROWS 8
#define MAX_KEY_BYTES 200
/* No label has these bytes, as it is valid UTF-8. */
#define KEY_OF_NO_LABEL "\xfe"
#define KEY_OF_OTHERS "\xff"
#define ANY_WORD '\xfd'

/* The rows own their labels. */
typedef struct {
    GArray *rows;       /* of LabelReport */
    gboolean is_merged; /* into one row, whose label is the start that all of them share */
} Family;

static void clear_row(gpointer row)
{
    g_free((char *)((LabelReport *)row)->label);
}

static void free_family(gpointer data)
{
    Family *family = data;
    g_array_unref(family->rows);
    g_free(family);
}

static GHashTable *new_families(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_family);
}

static Family *add_family(GHashTable *families, const char *key)
{
    Family *family = g_new0(Family, 1);
    family->rows = g_array_new(FALSE, TRUE, sizeof(LabelReport));
    g_array_set_clear_func(family->rows, clear_row);
    g_hash_table_insert(families, g_strdup(key), family);
    return family;
}

static LabelReport *row_at(const Family *family, guint index)
{
    return &g_array_index(family->rows, LabelReport, index);
}

static const char *make_key(const char *label, char *key)
{
    gsize length = 0;
    while (*label && length < MAX_KEY_BYTES) {
        gsize word_start = length;
        gboolean has_digit = FALSE;
        do {
            has_digit |= g_ascii_isdigit(*label);
            key[length] = *label++;
            length += length < MAX_KEY_BYTES;
        } while (g_ascii_isalnum(label[-1]) && g_ascii_isalnum(*label));
        if (has_digit) {
            key[word_start] = ANY_WORD;
            length = word_start + 1;
        }
    }
    key[length] = '\0';
    return key;
}

static void add_use(LabelReport *into, const LabelReport *from)
{
    into->is_of_runtime = from->is_of_runtime && (into->is_of_runtime || !into->thread_count);
    into->thread_count += from->thread_count;
    into->cpu_ns = add_totals(into->cpu_ns, from->cpu_ns);
    for (Cause cause = 0; cause < CAUSE_COUNT; cause++)
        into->breakdown.ns[cause] =
            add_totals(into->breakdown.ns[cause], from->breakdown.ns[cause]);
}

/* Cuts `shared` to what `label` begins with too, in whole characters and whole numbers. */
static void keep_shared_start(char *shared, const char *label)
{
    gsize length = 0;
    while (shared[length] && shared[length] == label[length])
        length++;
    if (!shared[length])
        return;
    while (length && (g_ascii_isdigit(shared[length - 1]) || (shared[length] & 0xc0) == 0x80))
        length--;
    shared[length] = '\0';
}

static void merge_family(Family *family)
{
    LabelReport *first = row_at(family, 0);
    for (guint i = 1; i < family->rows->len; i++) {
        add_use(first, row_at(family, i));
        keep_shared_start((char *)first->label, row_at(family, i)->label);
    }
    g_array_set_size(family->rows, 1);
    family->is_merged = TRUE;
}

static LabelReport *find_row(Family *family, const char *label)
{
    for (guint i = 0; i < family->rows->len && !family->is_merged; i++)
        if (g_strcmp0(row_at(family, i)->label, label) == 0)
            return row_at(family, i);
    if (family->rows->len == MAX_FAMILY_ROWS)
        merge_family(family);
    if (family->is_merged)
        keep_shared_start((char *)row_at(family, 0)->label, label);
    else
        g_array_append_vals(family->rows, &(LabelReport){.label = g_strdup(label)}, 1);
    return row_at(family, family->rows->len - 1);
}

static void add_thread(GHashTable *families, GHashTable *baselines, const ThreadUse *thread)
{
    static const ThreadUse nothing;
    const ThreadUse *before =
        baselines ? g_hash_table_lookup(baselines, GUINT_TO_POINTER(thread->tag->tid)) : NULL;
    before = before ? before : &nothing;
    LabelReport use = {.is_of_runtime = thread->is_of_runtime,
                       .thread_count = 1,
                       .cpu_ns = thread->cpu_ns - before->cpu_ns,
                       .breakdown.ns[CAUSE_RUNNING] = thread->scheduled_ns - before->scheduled_ns};
    if (!use.cpu_ns && !use.breakdown.ns[CAUSE_RUNNING])
        return;
    /* The probe can move time from one cause to another after a restart. */
    for (Cause cause = 0; cause < CAUSE_RUNNING; cause++)
        use.breakdown.ns[cause] =
            thread->waits.ns[cause] - MIN(before->waits.ns[cause], thread->waits.ns[cause]);

    char room[MAX_KEY_BYTES + 1];
    const char *label = label_text(thread->tag->label);
    const char *key = label ? make_key(label, room) : KEY_OF_NO_LABEL;
    Family *family = g_hash_table_lookup(families, key);
    if (!family && label && g_hash_table_size(families) >= MAX_FAMILIES) {
        key = KEY_OF_OTHERS;
        label = NULL;
        family = g_hash_table_lookup(families, key);
    }
    LabelReport *row = find_row(family ? family : add_family(families, key), label);
    row->is_folded = *key == *KEY_OF_OTHERS;
    add_use(row, &use);
}

void whole_run_add_pause(WholeRun *run, guint64 start_ns, guint64 end_ns)
{
    moments_add(&run->pause_sums, end_ns - start_ns);
    distribution_add(&run->pause_lengths, &run->pool, end_ns - start_ns);
    series_add(&(Timelines){.pool = &run->pool}, &run->pause_timeline, start_ns, end_ns - start_ns);
}

void whole_run_finish_thread(WholeRun *run, const ThreadUse *thread)
{
    if (!run->families)
        run->families = new_families();
    add_thread(run->families, run->baselines, thread);
    if (run->baselines)
        g_hash_table_remove(run->baselines, GUINT_TO_POINTER(thread->tag->tid));
}

void whole_run_restart(WholeRun *run, const GArray *live)
{
    whole_run_clear(run);
    run->baselines = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < live->len; i++) {
        const ThreadUse *thread = &g_array_index(live, ThreadUse, i);
        g_hash_table_insert(run->baselines, GUINT_TO_POINTER(thread->tag->tid),
                            g_memdup2(thread, sizeof *thread));
    }
}

void whole_run_clear(WholeRun *run)
{
    g_clear_pointer(&run->families, g_hash_table_unref);
    g_clear_pointer(&run->baselines, g_hash_table_unref);
    pool_clear(&run->pool);
    *run = (WholeRun){0};
}

static void copy_family(gpointer key, gpointer data, gpointer families)
{
    const Family *family = data;
    Family *copy = add_family(families, key);
    copy->is_merged = family->is_merged;
    g_array_append_vals(copy->rows, family->rows->data, family->rows->len);
    for (guint i = 0; i < copy->rows->len; i++)
        row_at(copy, i)->label = g_strdup(row_at(copy, i)->label);
}

static void list_family(G_GNUC_UNUSED gpointer key, gpointer data, gpointer rows)
{
    const Family *family = data;
    row_at(family, 0)->is_family = family->is_merged;
    g_array_append_vals(rows, family->rows->data, family->rows->len);
}

static int by_falling_cost(gconstpointer a, gconstpointer b)
{
    const LabelReport *first = a;
    const LabelReport *second = b;
    if (first->is_folded != second->is_folded)
        return first->is_folded - second->is_folded;
    if (first->cpu_ns != second->cpu_ns)
        return first->cpu_ns < second->cpu_ns ? 1 : -1;
    return g_strcmp0(first->label, second->label);
}

static void describe_labels(const WholeRun *run, const GArray *live, guint max_rows, Report *report)
{
    g_autoptr(GHashTable) families = new_families();
    g_autoptr(GArray) rows = g_array_new(FALSE, FALSE, sizeof(LabelReport));
    if (run->families)
        g_hash_table_foreach(run->families, copy_family, families);
    for (guint i = 0; i < live->len; i++)
        add_thread(families, run->baselines, &g_array_index(live, ThreadUse, i));
    g_hash_table_foreach(families, list_family, rows);
    g_array_sort(rows, by_falling_cost);

    guint kept_count = max_rows ? MIN(max_rows, rows->len) : rows->len;
    guint count = MIN(kept_count + 1, rows->len);
    LabelReport *shown = report_allocate(report, count * sizeof(LabelReport));
    for (guint i = 0; i < rows->len; i++) {
        const LabelReport *row = &g_array_index(rows, LabelReport, i);
        LabelReport *into = &shown[MIN(i, kept_count)];
        add_use(into, row);
        into->breakdown.is_known = report->is_timed;
        into->is_folded = row->is_folded || i >= kept_count;
        into->is_family = row->is_family && !into->is_folded;
        into->label = into->is_folded ? NULL : report_keep_text(report, row->label);
    }
    report->labels = shown;
    report->label_count = count;
}

void whole_run_describe(const WholeRun *run, const GArray *live, guint max_rows, Report *report)
{
    describe_labels(run, live, max_rows, report);
    if (!report->is_complete || !run->pause_sums.sums.count)
        return;
    report->pauses = (Figure){.metric = "pause", .source = "timestamps", .unit = UNIT_NS};
    moments_describe(&run->pause_sums, &report->pauses);
    if (report->pauses.knows == KNOWS_SPREAD)
        shape_describe((Shape){.parts = {&run->pause_lengths}}, &report->pauses);
    report->pause_timeline = series_describe(&run->pause_timeline, report);
}
