#include "journal.h"

#define MIN_ENTRIES_TO_MERGE 64

typedef struct {
    guint64 ordinal; /* of the newest START around it; they do not fall along a journal */
    guint64 ticks;
    guint32 site;
    /* 0, or one more than the id of a window that has counted these ticks, and must not again when
     * another of its STARTs around them closes. Such a receipt stands beside the plain entry. */
    guint32 receipt_of;
} Entry;

struct Journal {
    Entry *entries;
    guint32 count, capacity;
    guint64 next_merge;
};

static inline void append(Journals *journals, Journal *journal, Entry entry)
{
    POOL_MAKE_ROOM(journals->pool, journal->entries, journal->count, journal->capacity);
    journal->entries[journal->count++] = entry;
}

/* Joins like entries from `first` on, and drops those that no START is around. */
G_GNUC_NO_INLINE static void merge(Journals *journals, Journal *journal, guint32 first)
{
    guint32 kept = first;
    for (guint32 i = first; i < journal->count; i++) {
        Entry entry = journal->entries[i];
        if (!entry.ordinal || !entry.ticks)
            continue;
        guint64 key = (guint64)entry.receipt_of << 32 | entry.site;
        guint32 place = GPOINTER_TO_UINT(idmap_get(&journals->places, key)) - 1;
        Entry *like = place < kept ? &journal->entries[place] : NULL;
        if (like && like->ordinal == entry.ordinal && like->site == entry.site &&
            like->receipt_of == entry.receipt_of) {
            like->ticks += entry.ticks;
        } else {
            journal->entries[kept++] = entry;
            idmap_set(&journals->places, journals->pool, key, GUINT_TO_POINTER(kept));
        }
    }
    journal->count = kept;
}

G_GNUC_NO_INLINE static void merge_all(Journals *journals, Journal *journal, const OpenStart *open)
{
    guint64 passed_count = 0;
    for (guint32 i = journal->count; i > 0; i--) {
        Entry *entry = &journal->entries[i - 1];
        for (; open && open->ordinal > entry->ordinal; open = older_start(open))
            passed_count++;
        entry->ordinal = open ? open->ordinal : 0;
    }
    merge(journals, journal, 0);
    journal->next_merge = 2 * (guint64)journal->count + passed_count;
}

void journal_add(Journals *journals, ThreadFunctions *thread, const OpenStart *newest, guint32 site,
                 guint ticks)
{
    if (!thread->journal)
        thread->journal = POOL_NEW0(journals->pool, Journal);
    Journal *journal = thread->journal;
    if (journal->count >= journal->next_merge + MIN_ENTRIES_TO_MERGE)
        merge_all(journals, journal, newest);
    /* If the last entry's START is gone, any newer than `newest` is too. */
    guint64 last = journal->count ? journal->entries[journal->count - 1].ordinal : 0;
    append(journals, journal, (Entry){MAX(newest->ordinal, last), ticks, site, 0});
}

/* `ticks` wraps for a receipt, and so may a count until its plain entry has been added. */
static inline void count(Journals *journals, WindowFunctions *window, guint32 site, guint64 ticks)
{
    if (G_UNLIKELY(!window->counts))
        window->counts = POOL_NEW0(journals->pool, SiteCounts);
    site_counts_add(window->counts, journals->pool, site, ticks);
}

G_GNUC_NO_INLINE static void write_receipts(Journals *journals, Journal *journal, guint32 first,
                                            guint32 receipt_of)
{
    guint32 count = journal->count - first;
    g_autofree Entry *entries = g_memdup2(journal->entries + first, count * sizeof(Entry));
    journal->count = first;
    for (const Entry *entry = entries; entry < entries + count; entry++) {
        append(journals, journal, *entry);
        if (!entry->receipt_of)
            append(journals, journal,
                   (Entry){entry->ordinal, entry->ticks, entry->site, receipt_of});
    }
}

G_GNUC_NO_INLINE static void take_entries(Journals *journals, Journal *journal,
                                          const OpenStart *start, WindowFunctions *window)
{
    guint32 receipt_of = start->own->window_id + 1;
    const OpenStart *older = older_start(start);
    const OpenStart *newer = newer_start(start);
    guint32 first = journal->count;
    for (; first > 0 && journal->entries[first - 1].ordinal >= start->ordinal; first--) {
        Entry *entry = &journal->entries[first - 1];
        if (!entry->receipt_of) {
            count(journals, window, entry->site, entry->ticks);
        } else if (entry->receipt_of == receipt_of) {
            count(journals, window, entry->site, -entry->ticks);
            entry->ticks = 0;
        }
        if (!newer || entry->ordinal < newer->ordinal)
            entry->ordinal = start->ordinal - 1;
    }
    if (!older && !newer) {
        journal->count = 0;
        return;
    }
    if (start->own->open_count > 1)
        write_receipts(journals, journal, first, receipt_of);
    merge(journals, journal, first);
}

void journal_close(Journals *journals, ThreadFunctions *thread, const OpenStart *start,
                   WindowFunctions *window)
{
    Journal *journal = thread->journal;
    if (journal->count && journal->entries[journal->count - 1].ordinal >= start->ordinal)
        take_entries(journals, journal, start, window);
}

void journal_finish_thread(Journals *journals, ThreadFunctions *thread)
{
    if (thread->journal)
        pool_give(journals->pool, thread->journal->entries,
                  thread->journal->capacity * sizeof(Entry));
    POOL_FREE(journals->pool, thread->journal);
}

void journal_restart(Journals *journals, WindowFunctions *window)
{
    if (window->counts)
        site_counts_clear(window->counts, journals->pool);
}
