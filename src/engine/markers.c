#include "markers.h"

#include "evstats/error.h"
#include "samples.h"

#define MAX_ORPHANS 65536

static OwnParts *add_own(Engine *engine, ThreadParts *writer, WindowParts *window)
{
    OwnParts *own = POOL_NEW0(&engine->pool, OwnParts);
    own->window = window;
    own->tag = &writer->thread.tag;
    thread_windows_add(&writer->windows, &window->recent, &own->entry, window->window.id);
    pairing_init_own(&own->starts, &writer->starts, &window->starts, window->window.id);
    waits_note_program_thread(&writer->waits);
    return own;
}

static inline OwnParts *own_of(Engine *engine, ThreadParts *writer, guint32 window_id)
{
    WindowParts *window = window_at(engine, window_id);
    ThreadWindow *entry =
        thread_windows_find(&writer->windows, &engine->pool, &window->recent, window_id);
    return entry ? (OwnParts *)entry : add_own(engine, writer, window);
}

static void free_own(Engine *engine, OwnParts *own)
{
    totals_release_row(&own->totals, &engine->row_policy);
    label_unref(own->last_tag.label, &engine->pool);
    POOL_FREE(&engine->pool, own);
}

G_GNUC_NO_INLINE static void refuse_start(Engine *engine)
{
    if (!engine->error)
        (void)FAIL(&engine->error, LIMIT, "it is past the limit of %d windows open at once",
                   MAX_OPEN_WINDOWS);
}

static inline void open_start(Engine *engine, ThreadParts *writer, const Event *marker,
                              SampleKind kind)
{
    if (G_UNLIKELY(engine->pairing.open_count == MAX_OPEN_WINDOWS)) {
        refuse_start(engine);
        return;
    }
    OwnParts *own = own_of(engine, writer, marker->name);
    StartParts *start = pool_take(&engine->pool, sizeof(StartParts));
    pairing_open(&engine->pairing, &writer->starts, &own->starts, &start->start, marker);
    doubts_open(&start->doubts);
    samples_open(engine, writer, start, kind);
}

/* `starter` is the START's thread, or NULL if that has finished. */
static inline void remove_start(Engine *engine, ThreadParts *starter, OpenStart *start,
                                gboolean is_closed, SampleKind kind)
{
    OwnParts *own = own_parts(start);
    if (starter)
        samples_release(engine, starter, start_parts(start), kind);
    pairing_remove(&engine->pairing, starter ? &starter->starts : NULL, start, is_closed);
    POOL_FREE(&engine->pool, start_parts(start));
    if (!starter && !own->starts.open_count)
        free_own(engine, own);
}

G_GNUC_NO_INLINE static void drop_start(Engine *engine, OpenStart *start)
{
    windows_note_news(&engine->windows, &engine->pool, &own_parts(start)->window->window);
    remove_start(engine, starter_of(start), start, FALSE, SAMPLE_ANY);
}

/* The log will not tell of its END. That is no fault of the program's if reading was stopped. */
static void give_up_start(Engine *engine, OpenStart *start)
{
    if (!is_cut_off(engine)) {
        drop_start(engine, start);
        return;
    }
    engine->cut_off_count += own_parts(start)->window->window.is_selected != 0;
    remove_start(engine, starter_of(start), start, TRUE, SAMPLE_ANY);
}

static inline void close_on_own_thread(Engine *engine, ThreadParts *writer, WindowParts *window,
                                       OpenStart *start, guint64 end_ns, HelperBytes bytes,
                                       SampleKind kind)
{
    OwnParts *own = own_parts(start);
    OpenStart *outer = pairing_namesake_around(start);
    doubts_note_sample(&window->doubts, &own->doubts, start, &start_parts(start)->doubts, outer,
                       outer ? &start_parts(outer)->doubts : NULL, end_ns);
    samples_close(engine, writer, window, start_parts(start), end_ns, bytes, kind);
    remove_start(engine, writer, start, TRUE, kind);
}

static void list_starts(gpointer thread, gpointer list)
{
    g_ptr_array_add(list, &((ThreadParts *)thread)->starts);
}

static void expect_handoffs(Engine *engine)
{
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    list_starts(&engine->nobody, threads);
    thread_table_visit(&engine->threads.table, list_starts, threads);
    pairing_expect_handoffs(&engine->pairing, threads);
}

/* Returns the START if it is the writer's own, and else deals with the END itself. `start` is the
 * writer's newest if that fits the END, or NULL. */
G_GNUC_NO_INLINE static OpenStart *find_start(Engine *engine, ThreadParts *writer, OpenStart *start,
                                              const Event *end, HelperBytes bytes)
{
    const Thread *thread = writer == &engine->nobody ? NULL : &writer->thread;
    OwnStarts *own = end->name == NO_NAME ? NULL : &own_of(engine, writer, end->name)->starts;
    if (pairing_is_first_handoff(&engine->pairing, own, end))
        expect_handoffs(engine);
    if (!start)
        start = pairing_find(&engine->pairing, &writer->starts, own, thread, &engine->losses, end);
    if (!start && own)
        windows_note_news(&engine->windows, &engine->pool, &window_at(engine, end->name)->window);
    if (!start || (thread && starter_of(start) == writer && !start->is_guessed))
        return start;
    samples_close(engine, NULL, own_parts(start)->window, start_parts(start), end->time_ns, bytes,
                  SAMPLE_ANY);
    remove_start(engine, starter_of(start), start, TRUE, SAMPLE_ANY);
    return NULL;
}

static inline Messages *messages_on(Engine *engine, ThreadParts *running, guint stream)
{
    return G_LIKELY(running) ? &running->messages : &engine->unowned_messages[stream];
}

G_GNUC_NO_INLINE static void reject(Engine *engine, const Event *marker)
{
    WindowParts *window = marker->name == NO_NAME ? NULL : window_at(engine, marker->name);
    if (window)
        windows_note_news(&engine->windows, &engine->pool, &window->window);
    pairing_reject(&engine->pairing, window ? &window->starts : NULL, marker);
}

/* Who a marker is to be paired for; NULL if it has been dealt with. */
G_GNUC_NO_INLINE static ThreadParts *find_unusual_writer(Engine *engine, const Event *marker)
{
    ThreadParts *writer = running_on(engine, marker->stream);
    Messages *messages = messages_on(engine, writer, marker->stream);
    if (messages_is_repeat(messages, marker)) {
        messages_note(messages, marker);
        return NULL;
    }
    if (writer) {
        samples_read_alloc_counter(engine, writer, NULL);
        return writer;
    }
    HelperBytes bytes = messages_take_marker(messages, marker);
    if (engine->threads.is_scheduled || engine->losses.lost_count)
        reject(engine, marker);
    else if (marker->kind == EVENT_START)
        open_start(engine, &engine->nobody, marker, SAMPLE_ANY);
    else
        find_start(engine, &engine->nobody, NULL, marker, bytes);
    return NULL;
}

static inline ThreadParts *find_writer(Engine *engine, const Event *marker)
{
    ThreadParts *writer = running_on(engine, marker->stream);
    if (G_LIKELY(writer && !writer->held && !messages_is_repeat(&writer->messages, marker)))
        return writer;
    return find_unusual_writer(engine, marker);
}

G_GNUC_NO_INLINE __attribute__((flatten)) static void take_any_start(Engine *engine,
                                                                     const Event *marker)
{
    ThreadParts *writer = find_writer(engine, marker);
    if (G_UNLIKELY(!writer))
        return;
    messages_take_marker(&writer->messages, marker);
    open_start(engine, writer, marker, SAMPLE_ANY);
}

G_GNUC_NO_INLINE __attribute__((flatten)) static void take_any_end(Engine *engine,
                                                                   const Event *marker)
{
    ThreadParts *writer = find_writer(engine, marker);
    if (G_UNLIKELY(!writer))
        return;
    HelperBytes bytes = messages_take_marker(&writer->messages, marker);
    OpenStart *start = pairing_find_newest(&engine->pairing, &writer->starts, marker);
    if (G_UNLIKELY(!start || start->is_guessed))
        start = find_start(engine, writer, start, marker, bytes);
    if (G_LIKELY(start))
        close_on_own_thread(engine, writer, own_parts(start)->window, start, marker->time_ns, bytes,
                            SAMPLE_ANY);
}

/* NULL unless the marker is a plain thread's, and no repeat. */
static inline ThreadParts *find_plain_writer(const Engine *engine, const Event *marker)
{
    ThreadParts *writer = running_on(engine, marker->stream);
    return G_LIKELY(writer && writer->is_plain && !messages_is_repeat(&writer->messages, marker))
               ? writer
               : NULL;
}

/* A START that its END follows at once needs no place in any list, which saves half of the work
 * in a log of short windows. */
static inline gboolean take_pair(Engine *engine, ThreadParts *writer, const Event *start_marker,
                                 const Event *end)
{
    if (G_LIKELY(end->kind != EVENT_END) || end->name != start_marker->name ||
        end->stream != start_marker->stream ||
        (end->detail | start_marker->detail) != CHANNEL_EVENT || !self_is_nested(&writer->self))
        return FALSE;
    OwnParts *own = own_of(engine, writer, end->name);
    StartParts start;
    if (!pairing_open_briefly(&engine->pairing, &own->starts, &start.start, start_marker->time_ns))
        return FALSE;
    messages_take_marker(&writer->messages, end);
    doubts_open(&start.doubts);
    doubts_note_sample(&window_at(engine, end->name)->doubts, &own->doubts, &start.start,
                       &start.doubts, NULL, NULL, end->time_ns);
    samples_open(engine, writer, &start, SAMPLE_BRIEF);
    samples_close(engine, writer, window_at(engine, end->name), &start, end->time_ns,
                  (HelperBytes){NO_BYTES, 0}, SAMPLE_BRIEF);
    return TRUE;
}

gboolean markers_start(Engine *engine, const Event *marker, const Event *batch_end)
{
    ThreadParts *writer = find_plain_writer(engine, marker);
    if (G_UNLIKELY(!writer)) {
        take_any_start(engine, marker);
        return FALSE;
    }
    if (G_LIKELY(marker + 1 < batch_end) && take_pair(engine, writer, marker, marker + 1))
        return TRUE;
    messages_take_marker(&writer->messages, marker);
    open_start(engine, writer, marker, SAMPLE_PLAIN);
    return FALSE;
}

static inline void close_plainly(Engine *engine, ThreadParts *writer, OpenStart *start,
                                 const Event *end)
{
    close_on_own_thread(engine, writer, window_at(engine, end->name), start, end->time_ns,
                        messages_take_marker(&writer->messages, end), SAMPLE_PLAIN);
}

/* Apart, so that a sample with only times can stay in registers. */
G_GNUC_NO_INLINE __attribute__((flatten)) static void
close_with_bytes(Engine *engine, ThreadParts *writer, OpenStart *start, const Event *end)
{
    close_plainly(engine, writer, start, end);
}

void markers_end(Engine *engine, const Event *marker)
{
    ThreadParts *writer = find_plain_writer(engine, marker);
    OpenStart *start =
        writer ? pairing_find_newest(&engine->pairing, &writer->starts, marker) : NULL;
    if (G_UNLIKELY(!start || start->is_guessed || !samples_is_plain(writer, start_parts(start))))
        take_any_end(engine, marker);
    else if (G_UNLIKELY(writer->messages.bytes.kind != NO_BYTES))
        close_with_bytes(engine, writer, start, marker);
    else
        close_plainly(engine, writer, start, marker);
}

void markers_take_other(Engine *engine, const Event *message)
{
    ThreadParts *writer = running_on(engine, message->stream);
    messages_note(messages_on(engine, writer, message->stream), message);
    if (!writer || message->kind == EVENT_WINDOW_ALLOC)
        return;
    waits_note_program_thread(&writer->waits);
    if (message->kind == EVENT_ALLOC_COUNTER)
        samples_read_alloc_counter(engine, writer, &message->value);
}

void markers_drop_starts(Engine *engine, ThreadParts *thread)
{
    samples_read_alloc_counter(engine, thread, NULL);
    while (thread->starts.newest)
        give_up_start(engine, newest_start(&thread->starts));
}

void markers_note_lost_ends(ThreadParts *thread)
{
    for (OpenStart *start = newest_start(&thread->starts); start; start = older_start(start))
        doubts_note_lost_end(&own_parts(start)->window->doubts, &own_parts(start)->doubts, start,
                             &start_parts(start)->doubts);
}

void markers_drop_orphans(Engine *engine, guint kept_count)
{
    while (engine->pairing.orphan_count > kept_count)
        give_up_start(engine, LINKED(engine->pairing.orphans.oldest, OpenStart, in_thread));
}

G_GNUC_NO_INLINE static void orphan_starts(Engine *engine, ThreadParts *thread)
{
    markers_note_lost_ends(thread);
    OpenStart *start = newest_start(&thread->starts);
    while (older_start(start))
        start = older_start(start);
    for (OpenStart *newer; start; start = newer) {
        newer = newer_start(start);
        if (pairing_can_be_orphan(start)) {
            samples_release(engine, thread, start_parts(start), SAMPLE_ANY);
            pairing_make_orphan(&engine->pairing, start);
        } else {
            drop_start(engine, start);
        }
    }
}

void markers_finish_thread(Engine *engine, ThreadParts *thread)
{
    if (G_UNLIKELY(thread->held))
        samples_read_alloc_counter(engine, thread, NULL);
    if (G_UNLIKELY(thread->starts.newest))
        orphan_starts(engine, thread);
    for (OwnParts *own; (own = (OwnParts *)thread->windows.first);) {
        thread_windows_remove_first(&thread->windows, &engine->pool, &own->window->recent);
        if (G_LIKELY(!own->starts.open_count)) {
            free_own(engine, own);
            continue;
        }
        totals_settle_row(&own->totals, &engine->row_policy);
        pairing_detach(&own->starts);
        own->last_tag = *own->tag;
        own->tag = &own->last_tag;
        label_ref(own->last_tag.label);
    }
    markers_drop_orphans(engine, MAX_ORPHANS);
}
