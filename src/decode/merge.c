#include "merge.h"

#ifdef __x86_64__
#include <emmintrin.h>
#endif

#define BATCH_TEXT_BYTES ((gsize)1 << 20)
#define SHORT_RUN_EVENTS 8

/* Time above stream number, so that one comparison orders two heads. */
typedef unsigned __int128 Rank;

typedef struct {
    Rank rank;
    Cursor *cursor;
} Head;

struct Merge {
    CursorContext *context;
    GPtrArray *cursors; /* by rising stream number, as the streams are */
    Head *heads; /* a heap, oldest first; the two places after the last always rank highest */
    guint head_count;

    /* The patched dialect's slices have no time of their own, so a cursor is parked when it
     * comes to a thread that has not yet migrated to its capability. */
    GHashTable *homes; /* tid to its stream plus one; NULL where times suffice */
    GPtrArray *parked;
};

static const Head no_head = {.rank = ~(Rank)0};

static inline Rank rank_of(const Event *event)
{
    return (Rank)event->time_ns << 64 | event->stream;
}

static void push_head(Merge *merge, Cursor *cursor)
{
    Head head = {rank_of(cursor->next), cursor};
    guint place = merge->head_count++;
    for (; place > 0 && head.rank < merge->heads[(place - 1) / 2].rank; place = (place - 1) / 2)
        merge->heads[place] = merge->heads[(place - 1) / 2];
    merge->heads[place] = head;
}

static inline void replace_oldest(Merge *merge, Head head)
{
    Head *heads = merge->heads;
    guint place = 0;
    for (guint child = 1; child < merge->head_count; child = 2 * place + 1) {
        child += heads[child + 1].rank < heads[child].rank;
        if (head.rank < heads[child].rank)
            break;
        heads[place] = heads[child];
        place = child;
    }
    heads[place] = head;
}

static void remove_oldest(Merge *merge)
{
    Head last = merge->heads[--merge->head_count];
    merge->heads[merge->head_count] = no_head;
    if (merge->head_count > 0)
        replace_oldest(merge, last);
}

static void set_home(Merge *merge, guint32 tid, guint64 stream)
{
    g_hash_table_insert(merge->homes, GUINT_TO_POINTER(tid), GSIZE_TO_POINTER(stream + 1));
}

static void note_move(Merge *merge, const Event *event)
{
    if (event->kind == EVENT_CREATE || event->kind == EVENT_MIGRATE)
        set_home(merge, event->tid, event->kind == EVENT_CREATE ? event->stream : event->value);
}

static gboolean is_at_home(const Merge *merge, const Event *run)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(merge->homes, GUINT_TO_POINTER(run->tid))) ==
           run->stream + 1U;
}

/* If nothing else is left, the MIGRATE that a cursor waits for was lost. */
static void unpark(Merge *merge)
{
    for (guint i = 0; i < merge->parked->len; i++) {
        Cursor *cursor = g_ptr_array_index(merge->parked, i);
        if (merge->head_count == 0)
            set_home(merge, cursor->next->tid, cursor->next->stream);
        if (is_at_home(merge, cursor->next)) {
            push_head(merge, g_ptr_array_remove_index(merge->parked, i));
            return;
        }
    }
}

/* How far the cursor may go before another has to be considered: up to a thread that is not at
 * home, or just past a thread's move. */
static Event *find_barrier(const Merge *merge, const Cursor *cursor, Rank rival)
{
    Event *event = cursor->next;
    for (; event < cursor->end && rank_of(event) < rival; event++) {
        if (event->kind == EVENT_RUN && !is_at_home(merge, event))
            break;
        if (event->kind == EVENT_CREATE || event->kind == EVENT_MIGRATE)
            return event + 1;
    }
    return event;
}

/* Moves the texts of the events up to last_ns to the batch, in one piece with all between them. */
static void copy_texts(const Cursor *cursor, const Event *end, guint64 last_ns, GString *texts)
{
    guint32 first = G_MAXUINT32, past = 0;
    for (Event *event = cursor->next; event < end && event->time_ns <= last_ns; event++) {
        if (event->kind >= EVENT_LABEL) {
            first = MIN(first, event->text.offset);
            past = event->text.offset + event->text.length;
            event->text.offset += (guint32)texts->len - first;
        }
    }
    if (first < past)
        g_string_append_len(texts, (const char *)cursor->decoder.text_base + first, past - first);
}

/* Another core reads the batch, and taking its lines back from that core's cache would add a third
 * to this thread's time. So events go straight to memory. */
static inline void send_event(Event *to, const Event *event)
{
#ifdef __x86_64__
    for (gsize i = 0; i < sizeof(Event); i += sizeof(long long))
        _mm_stream_si64((long long *)((char *)to + i),
                        (long long)load_word((const char *)event + i));
#else
    *to = *event;
#endif
}

/* Such stores are not ordered with the others. */
static inline void finish_sending(void)
{
#ifdef __x86_64__
    _mm_sfence();
#endif
}

/* Copies the cursor's events before `end`, for as long as they come before the rival's. The first
 * does. */
static inline void take_run(Cursor *cursor, const Event *end, Rank rival, Merged *merged)
{
    guint64 last_ns = (guint64)(rival >> 64) - (cursor->decoder.stream > (guint64)rival);
    if (G_UNLIKELY(cursor->decoder.has_text))
        copy_texts(cursor, end, last_ns, merged->text);
    Event *event = cursor->next;
    Event *first = merged->events + merged->count;
    Event *out = first;
    do
        send_event(out++, event++);
    while (event < end && event->time_ns <= last_ns);
    cursor->next = event;
    merged->count += (gsize)(out - first);
}

static gsize room_in(const Merged *merged, const Event *next)
{
    gsize text_bytes = merged->text->len;
    if (merged->count < BATCH_EVENTS && text_bytes < BATCH_TEXT_BYTES)
        return BATCH_EVENTS - merged->count;
    return merged->count < BATCH_EVENTS + MAX_TIE && text_bytes < 2 * BATCH_TEXT_BYTES &&
           merged->events[merged->count - 1].time_ns == next->time_ns;
}

/* The time before which the cursor has fewer events than it holds, and at most `count`. */
static inline guint64 reach_ns(const Cursor *cursor, gsize count)
{
    return cursor->next[MIN(count, (gsize)(cursor->end - cursor->next) - 1)].time_ns;
}

/* If there are just two cursors, and they take turns often: the time up to which take_pair() can
 * merge them. Else 0. */
static inline guint64 busy_pair_until_ns(const Merge *merge, gsize room, guint64 until_ns)
{
    const Cursor *first = merge->heads[0].cursor;
    const Cursor *second = merge->heads[1].cursor;
    if (merge->head_count != 2 || merge->homes || first->end - first->next <= SHORT_RUN_EVENTS ||
        second->next->time_ns >= first->next[SHORT_RUN_EVENTS].time_ns)
        return 0;
    until_ns = MIN(until_ns, reach_ns(first, room / 2));
    until_ns = MIN(until_ns, reach_ns(second, room / 2));
    return first->next->time_ns < until_ns ? until_ns : 0;
}

/* A change of turn costs a fraction of what it does by way of the heap. */
static void take_pair(Cursor *low, Cursor *high, guint64 until_ns, Merged *merged)
{
    Event *first = low->next;
    Event *second = high->next;
    Event *out = merged->events + merged->count;
    while (MIN(first->time_ns, second->time_ns) < until_ns) {
        for (guint64 end_ns = MIN(second->time_ns + 1, until_ns); first->time_ns < end_ns;)
            send_event(out++, first++);
        for (guint64 end_ns = MIN(first->time_ns, until_ns); second->time_ns < end_ns;)
            send_event(out++, second++);
    }
    low->next = first;
    high->next = second;
    merged->count = (gsize)(out - merged->events);
}

/* Puts a cursor that is not in the heap there, if it has events or can get some. */
static gboolean enter(Merge *merge, Cursor *cursor, GError **error)
{
    if (cursor->next == cursor->end && !cursor_refill(cursor, error))
        return FALSE;
    if (cursor->next != cursor->end)
        push_head(merge, cursor);
    return TRUE;
}

static void merge_pair(Merge *merge, guint64 until_ns, Merged *merged)
{
    gboolean is_swapped = (guint64)merge->heads[1].rank < (guint64)merge->heads[0].rank;
    Cursor *pair[] = {merge->heads[is_swapped].cursor, merge->heads[!is_swapped].cursor};
    for (int i = 0; i < 2; i++)
        if (pair[i]->decoder.has_text)
            copy_texts(pair[i], pair[i]->end, until_ns - 1, merged->text);
    take_pair(pair[0], pair[1], until_ns, merged);
    merge->head_count = 0;
    push_head(merge, pair[0]);
    push_head(merge, pair[1]);
}

gboolean merge_fill(Merge *merge, guint64 until_ns, Merged *merged, GError **error)
{
    Rank limit = (Rank)until_ns << 64;
    while (merge->heads[0].rank < limit) {
        Cursor *cursor = merge->heads[0].cursor;
        gsize room = room_in(merged, cursor->next);
        if (room == 0)
            break;
        guint64 pair_until_ns = busy_pair_until_ns(merge, room, until_ns);
        if (pair_until_ns) {
            merge_pair(merge, pair_until_ns, merged);
            continue;
        }

        Rank rival = MIN(merge->heads[1].rank, merge->heads[2].rank);
        rival = MIN(rival, limit - 1);
        const Event *end = merge->homes ? find_barrier(merge, cursor, rival) : cursor->end;
        if (end == cursor->next) {
            remove_oldest(merge);
            g_ptr_array_add(merge->parked, cursor);
            unpark(merge);
            continue;
        }
        take_run(cursor, cursor->next + MIN(room, (gsize)(end - cursor->next)), rival, merged);
        if (merge->homes)
            note_move(merge, cursor->next - 1);
        if (cursor->next == cursor->end && !cursor_refill(cursor, error))
            return FALSE;
        if (cursor->next == cursor->end)
            remove_oldest(merge);
        else
            replace_oldest(merge, (Head){rank_of(cursor->next), cursor});

        if (merge->homes)
            unpark(merge);
    }
    finish_sending();
    return TRUE;
}

Merge *merge_new(CursorContext *context)
{
    Merge *merge = g_new0(Merge, 1);
    merge->context = context;
    merge->cursors = g_ptr_array_new_with_free_func((GDestroyNotify)cursor_free);
    merge->parked = g_ptr_array_new();
    merge->heads = g_new(Head, 3);
    merge->heads[0] = merge->heads[1] = merge->heads[2] = no_head;
    return merge;
}

static void add_cursor(Merge *merge, guint index, Stream *stream)
{
    g_ptr_array_insert(merge->cursors, (gint)index, cursor_new(merge->context, stream));
    merge->heads = g_renew(Head, merge->heads, merge->cursors->len + 3);
    merge->heads[merge->cursors->len + 2] = no_head;
}

gboolean merge_resume(Merge *merge, GError **error)
{
    const Streams *streams = merge->context->streams;
    if (streams->header->first_counter_id && !merge->homes &&
        streams->all->len > 1U + (streams->by_number[PROCESS_STREAM] != NULL))
        merge->homes = g_hash_table_new(NULL, NULL);

    for (guint i = 0; i < streams->all->len; i++) {
        Stream *stream = g_ptr_array_index(streams->all, i);
        if (i == merge->cursors->len || ((Cursor *)merge->cursors->pdata[i])->stream != stream)
            add_cursor(merge, i, stream);
        Cursor *cursor = g_ptr_array_index(merge->cursors, i);
        if (cursor->next == cursor->end && !enter(merge, cursor, error))
            return FALSE;
    }
    return TRUE;
}

guint64 merge_next_ns(const Merge *merge)
{
    return (guint64)(merge->heads[0].rank >> 64);
}

guint64 merge_last_ns(const Merge *merge, gboolean with_losses)
{
    guint64 last_ns = 0;
    for (guint i = 0; i < merge->cursors->len; i++) {
        const Cursor *cursor = g_ptr_array_index(merge->cursors, i);
        last_ns = MAX(last_ns, with_losses ? cursor->decoder.last_ns : cursor->last_event_ns);
    }
    return last_ns;
}

void merge_free(Merge *merge)
{
    g_ptr_array_unref(merge->cursors);
    g_ptr_array_unref(merge->parked);
    g_clear_pointer(&merge->homes, g_hash_table_unref);
    g_free(merge->heads);
    g_free(merge);
}
