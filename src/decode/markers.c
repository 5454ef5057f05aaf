#include "markers.h"

#include "evstats/error.h"

#define EXAMPLE_BYTES 60

/* opentelemetry-haskell's binary form: "OT", version, kind, a little-endian id, the name. */
#define BINARY_SPAN_MAGIC "OT\003"
#define BINARY_SPAN_HEAD_BYTES 12
enum {
    BINARY_SPAN_BEGIN = 1,
    BINARY_SPAN_END = 2
};

MarkerReader *marker_reader_new(const ReaderOptions *options, LogInfo *info, GError **error)
{
    g_autoptr(MarkerReader) reader = g_new0(MarkerReader, 1);
    reader->info = info;
    names_init(&reader->names);
    reader->unread = unread_new();
    reader->spellings = spellings_new(options, error);
    if (!reader->spellings)
        return NULL;
    reader->renamer = options->renames ? renamer_new(options->renames, error) : NULL;
    return options->renames && !reader->renamer ? NULL : g_steal_pointer(&reader);
}

/* Takes a leading number that stands apart from the rest. */
static gboolean take_id(Text *text, IdRule rule, Event *event)
{
    const guint8 *next = text->start;
    guint64 id = 0;
    for (; next < text->end && g_ascii_isdigit(*next); next++)
        if (!g_uint64_checked_mul(&id, id, 10) || !g_uint64_checked_add(&id, id, *next - 48U))
            return FALSE;
    if (next == text->start || (next < text->end ? !is_space(*next) : rule != ID_SPAN))
        return FALSE;
    *text = trim((Text){next, text->end});
    event->id = id;
    event->detail |= MARKER_HAS_ID | (rule == ID_SPAN ? MARKER_IS_SPAN : 0);
    return TRUE;
}

static gboolean parse_binary(Text *text, Event *event)
{
    const guint8 *bytes = text->start;
    if (text->end - bytes < BINARY_SPAN_HEAD_BYTES || memcmp(bytes, BINARY_SPAN_MAGIC, 3) != 0 ||
        (bytes[3] != BINARY_SPAN_BEGIN && bytes[3] != BINARY_SPAN_END))
        return FALSE;
    event->id = GUINT64_FROM_LE(load_word(bytes + 4));
    event->kind = bytes[3] == BINARY_SPAN_BEGIN ? EVENT_START : EVENT_END;
    event->detail |= MARKER_HAS_ID | MARKER_IS_SPAN;
    *text = trim((Text){bytes + BINARY_SPAN_HEAD_BYTES, text->end});
    return TRUE;
}

/* If the text is a marker, makes the event one, and narrows the text to its name. */
static inline gboolean parse(MarkerReader *reader, Text *text, Event *event)
{
    if (G_UNLIKELY(event->detail == CHANNEL_BINARY))
        return parse_binary(text, event);

    guint64 head = load_word(text->start);
    Spelling *spelling = (Spelling *)reader->spellings->data;
    for (const Spelling *end = spelling + reader->spellings->len; spelling < end; spelling++) {
        gsize length = spelling->prefix_length;
        if ((head & spelling->head_mask) != spelling->head ||
            (gsize)(text->end - text->start) < length ||
            (length > sizeof head && memcmp(text->start, spelling->literals[0], length) != 0))
            continue;
        Text name = {text->start + length, text->end};
        if (G_UNLIKELY(!spelling->is_prefix) && !(name = spelling_find_name(spelling, name)).start)
            continue;
        *text = trim(name);
        if (spelling->id_rule != ID_NONE && !take_id(text, spelling->id_rule, event) &&
            spelling->id_rule == ID_SPAN)
            return FALSE;
        event->kind = spelling->kind;
        if (G_UNLIKELY(reader->marker_count++ < UNREAD_SAMPLE_COUNT || !spelling->is_in_use)) {
            spelling->is_in_use = TRUE;
            unread_note_marker(reader->unread, spelling->kind, *text);
        }
        return TRUE;
    }
    return FALSE;
}

G_GNUC_NO_INLINE static void study_other(MarkerReader *reader, const Message *message)
{
    if (message->event->detail != CHANNEL_BINARY)
        unread_note_other(reader->unread, (Text){message->text, message->text + message->length});
    guint count = g_strv_length(reader->info->examples);
    if (count == MAX_EXAMPLES)
        return;
    g_autofree char *example =
        g_utf8_make_valid((const char *)message->text, (gssize)MIN(message->length, EXAMPLE_BYTES));
    if (!g_strv_contains((const char *const *)reader->info->examples, example))
        reader->info->examples[count] = g_steal_pointer(&example);
}

static void remember(MarkerReader *reader, const Message *message)
{
    const Event *event = message->event;
    if (event->detail == CHANNEL_EVENT) /* and so it has no id */
        known_markers_add(&reader->known, message->text, message->length, event);
}

/* GHC follows each marker of a pass with a reading of its thread's allocation counter. */
static gboolean read_alloc_counter(const Message *message)
{
    static const char prefix[] = "GHC:allocs:";
    char digits[sizeof "-9223372036854775808"];
    gsize digit_count = message->length - strlen(prefix);
    gint64 counter;
    if (digit_count >= sizeof digits || memcmp(message->text, prefix, strlen(prefix)) != 0)
        return FALSE;
    memcpy(digits, message->text + strlen(prefix), digit_count);
    digits[digit_count] = '\0';
    if (!g_ascii_string_to_signed(digits, 10, G_MININT64, G_MAXINT64, &counter, NULL))
        return FALSE;
    message->event->kind = EVENT_ALLOC_COUNTER;
    message->event->value = (guint64)counter;
    return TRUE;
}

/* Returns whether the message is a marker with a name, for which *query is then prepared. */
static gboolean read_unknown(MarkerReader *reader, const Message *message, NameQuery *query)
{
    Event *event = message->event;
    Text text = {message->text, message->text + message->length};
    if (!parse(reader, &text, event)) {
        if (!read_alloc_counter(message) && reader->info->other_messages++ < UNREAD_SAMPLE_COUNT)
            study_other(reader, message);
        return FALSE;
    }
    event->name = NO_NAME;
    if (event->detail & MARKER_IS_SPAN && event->kind == EVENT_END)
        return FALSE;
    names_prepare(&reader->names, query, text.start, (gsize)(text.end - text.start));
    return TRUE;
}

gboolean marker_reader_read(MarkerReader *reader, const Message *messages, gsize count,
                            GError **error)
{
    gsize named = 0;
    if (reader->names.count > 2 * KNOWN_MARKER_SLOTS)
        known_markers_give_up(&reader->known);
    for (const Message *message = messages; message < messages + count; message++)
        if (read_unknown(reader, message, &reader->queries[named]))
            reader->named[named++] = message;
    for (gsize i = 0; i < named; i++) {
        Event *event = reader->named[i]->event;
        if (G_LIKELY(!reader->renamer))
            event->name = names_intern(&reader->names, &reader->queries[i]);
        else if (!renamer_intern(reader->renamer, &reader->names, &reader->queries[i], &event->name,
                                 error))
            return FALSE;
        if (event->name == NO_NAME)
            return FAIL(error, LIMIT,
                        "it is past the limit of %d distinct window names; --rename can merge them",
                        MAX_WINDOW_NAMES);
        remember(reader, reader->named[i]);
    }
    unread_describe(reader->unread, reader->spellings, reader->info);
    return TRUE;
}

void marker_reader_free(MarkerReader *reader)
{
    names_clear(&reader->names);
    unread_free(reader->unread);
    g_clear_pointer(&reader->spellings, g_array_unref);
    g_clear_pointer(&reader->renamer, renamer_free);
    g_free(reader);
}
