#include "header.h"

#include "evstats/error.h"
#include "evstats/events.h"

#define PATCHED_DESCRIPTION "Run thread start CPU time"

/* The least payload that the decoder needs of each type that it reads. */
static const struct {
    guint16 id;
    guint16 size;
} needed_sizes[] = {
    {ID_CREATE_THREAD, 4},
    {ID_RUN_THREAD, 4},
    {ID_STOP_THREAD, 6},
    {ID_MIGRATE_THREAD, 6},
    {ID_THREAD_WAKEUP, 4},
    {ID_STARTUP, 2},
    {ID_BLOCK_MARKER, 14},
    {ID_CAP_CREATE, 2},
    {ID_HEAP_ALLOCATED, 12},
    {ID_USER_MSG, VARIABLE_SIZE},
    {ID_USER_MARKER, VARIABLE_SIZE},
    {ID_USER_BINARY_MSG, VARIABLE_SIZE},
    {ID_THREAD_LABEL, VARIABLE_SIZE},
    {ID_RTS_IDENTIFIER, VARIABLE_SIZE},
};

/* Sizes that some runtimes of the 9.3 period declared wrongly. */
static const struct {
    guint16 id;
    guint16 declared;
    guint16 written;
} misdeclared_sizes[] = {
    {ID_TASK_CREATE, 14, 18},
    {ID_CONC_MARK_END, 0, 4},
    {ID_TICKY_BEGIN_SAMPLE, 32, 0},
};

static gboolean declare(Header *header, guint16 id, guint16 size)
{
    for (gsize i = 0; i < G_N_ELEMENTS(needed_sizes); i++)
        if (id == needed_sizes[i].id &&
            (size < needed_sizes[i].size ||
             (size == VARIABLE_SIZE) != (needed_sizes[i].size == VARIABLE_SIZE)))
            return FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(misdeclared_sizes); i++)
        if (id == misdeclared_sizes[i].id && size == misdeclared_sizes[i].declared)
            size = misdeclared_sizes[i].written;
    header->event_bytes[id] =
        ~(size == VARIABLE_SIZE ? VARIABLE_EVENT : FIXED_HEAD_BYTES + (guint32)size);
    return id != ID_END_OF_LOG;
}

/* A header that ends early is cut, unless its closing tags are there after all. */
static gboolean fail_at(View *view, guint64 part_start, guint64 offset, GError **error)
{
    guint64 size_bytes = view_reach(view, offset + TAG_BYTES);
    gboolean is_cut = offset + TAG_BYTES > size_bytes;
    for (guint64 place = part_start; is_cut && place < size_bytes; place++)
        is_cut = !view_matches(view, place, HEADER_END, strlen(HEADER_END));
    if (!view_check(view, error))
        return FALSE;
    if (is_cut)
        return FAIL(error, INPUT, "the log is cut inside its header, at byte %" G_GUINT64_FORMAT,
                    size_bytes);
    return FAIL(error, INPUT,
                "the header is damaged in the part that starts at byte %" G_GUINT64_FORMAT
                " (a copy in text mode, as by git or FTP, can do that)",
                part_start);
}

static gboolean skip_tags(View *view, guint64 *offset, const char *tags, gsize count)
{
    for (; count > 0; count--, tags += TAG_BYTES, *offset += TAG_BYTES)
        if (!view_matches(view, *offset, tags, TAG_BYTES))
            return FALSE;
    return TRUE;
}

static gboolean skip_text(View *view, guint64 *offset)
{
    const guint8 *length = view_at(view, *offset, sizeof(guint32));
    if (!length || load_be32(length) > G_MAXUINT16)
        return FALSE;
    *offset += sizeof(guint32) + load_be32(length);
    return TRUE;
}

static gboolean read_type(Header *header, View *view, guint64 *offset)
{
    const guint8 *numbers = view_at(view, *offset, 2 * sizeof(guint16));
    if (!numbers || !declare(header, load_be16(numbers), load_be16(numbers + 2)))
        return FALSE;
    guint16 id = load_be16(numbers);
    *offset += 2 * sizeof(guint16);
    if ((id == 200 || id == 300) && view_matches(view, *offset + sizeof(guint32),
                                                 PATCHED_DESCRIPTION, strlen(PATCHED_DESCRIPTION)))
        header->first_counter_id = id;

    gboolean has_description = skip_text(view, offset);
    return has_description && skip_text(view, offset) && skip_tags(view, offset, "ete", 1);
}

/* Before GHC 9.2, a restarted log has its header at the end of a process-wide block, after
 * whatever was posted while logging was off. Moves *offset to the header if there is one. */
static gboolean find_header(View *view, guint64 *offset)
{
    if (view_matches(view, *offset, HEADER_MAGIC, TAG_BYTES))
        return TRUE;
    const guint8 *bytes = view_at(view, *offset, BLOCK_MARKER_BYTES);
    if (!bytes || load_be16(bytes) != ID_BLOCK_MARKER)
        return FALSE;
    BlockMarker marker = load_block_marker(bytes);
    guint64 first = *offset + BLOCK_MARKER_BYTES;
    guint64 end = *offset + marker.size_bytes;
    /* A block that is cut or damaged does not prove itself, so only its start is tried. */
    if (marker.capability != PROCESS_CAPABILITY || marker.size_bytes > MAX_BLOCK_BYTES ||
        marker.size_bytes < BLOCK_MARKER_BYTES ||
        !view_matches(view, end - strlen(HEADER_END), HEADER_END, strlen(HEADER_END)))
        end = first + (end - first >= strlen(HEADER_START));
    for (guint64 start = first; start < end; start++) {
        if (view_matches(view, start, HEADER_START, strlen(HEADER_START))) {
            *offset = start;
            return TRUE;
        }
    }
    return FALSE;
}

gboolean header_starts_at(View *view, guint64 offset)
{
    return find_header(view, &offset);
}

gboolean source_is_eventlog(const Source *source)
{
    g_auto(View) view = {.source = source};
    return header_starts_at(&view, 0);
}

/* GHC 7.8.1 and 7.8.2 had readMVar at 8, and all later reasons one higher. */
static void number_stop_reasons(Header *header)
{
    guint shift = header_event_bytes(header, ID_USER_MARKER) != UNDECLARED_EVENT &&
                  header_event_bytes(header, ID_STATUS_FIX) == UNDECLARED_EVENT;
    guint8 *reasons = header->stop_reasons;
    memset(reasons, STOP_OTHER, sizeof header->stop_reasons);
    reasons[1] = STOP_HEAP_FULL;
    reasons[2] = reasons[3] = STOP_PREEMPTED;
    reasons[5] = STOP_FINISHED;
    reasons[6] = STOP_FOREIGN;
    reasons[7] = reasons[shift ? 8 : 20] = STOP_MVAR;
    reasons[8 + shift] = STOP_BLACKHOLE;
    reasons[9 + shift] = reasons[10 + shift] = STOP_IO;
    reasons[11 + shift] = STOP_SLEEP;
    reasons[12 + shift] = STOP_STM;
}

gboolean header_read(Header *header, View *view, guint64 *offset, GError **error)
{
    header_clear(header);
    header->event_bytes = g_new0(guint32, G_MAXUINT16 + 1);
    find_header(view, offset);

    guint64 part_start = *offset;
    gboolean is_whole = skip_tags(view, offset, HEADER_START, 2);
    while (is_whole && (part_start = *offset, skip_tags(view, offset, "etb", 1)))
        is_whole = read_type(header, view, offset);
    if (!is_whole || !skip_tags(view, offset, "hete" HEADER_END, 3))
        return fail_at(view, part_start, *offset, error);

    number_stop_reasons(header);
    return TRUE;
}

void header_clear(Header *header)
{
    g_free(header->event_bytes);
    *header = (Header){0};
}
