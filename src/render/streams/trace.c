/*
 * -f trace: Chrome's trace format, as far as both Perfetto and speedscope read it. That means
 * complete events only, strictly nested on each lane, and without arguments, which speedscope
 * would add to the name.
 */
#include "render/formats.h"
#include "render/jsonout.h"
#include "render/numbers.h"
#include "render/visible.h"
#include "stream.h"

#include <stdlib.h>

/* Lanes that are no thread's count down from here. */
#define GC_LANE G_MAXINT32

typedef struct {
    guint32 id;
    guint64 end_ns; /* of its last slice */
} ExtraLane;

typedef struct {
    Stream stream;
    const Filters *filters;
    GHashTable *threads;    /* those with a slice: tid to a GQueue of ExtraLane, or NULL */
    guint32 last_tid;       /* is among them, unless it is 0 */
    GQueue shared_lanes[2]; /* of samples on no one thread, by whether they are guessed */
    guint32 last_lane_id;
    char *last_label;
    GString *encoded_label;
    GString *gc_name;
} Trace;

static GString *encode_name(const char *text)
{
    char *quoted = quote_json(text);
    GString *name = g_string_new(quoted);
    free(quoted);
    return name;
}

static void name_lane(Trace *trace, guint32 lane, const char *name)
{
    if (g_strcmp0(name, trace->last_label) != 0) { /* a server's threads share a few labels */
        g_free(trace->last_label);
        free_string(trace->encoded_label);
        trace->last_label = g_strdup(name);
        trace->encoded_label = encode_name(name);
    }
    char *out = stream_reserve(&trace->stream, trace->encoded_label->len + 128);
    out = put_decimal(PUT_LITERAL(out, ",\n{\"ph\":\"M\",\"pid\":1,\"tid\":"), lane);
    out = PUT_LITERAL(out, ",\"name\":\"thread_name\",\"args\":{\"name\":");
    out = put_bytes(out, trace->encoded_label->str, trace->encoded_label->len);
    trace->stream.next = PUT_LITERAL(out, "}}");
}

static char *put_microseconds(char *out, guint64 ns)
{
    char *point = put_decimal(out, ns / 1000);
    put_decimal(point, 1000 + ns % 1000);
    *point = '.';
    return point + 4;
}

static void write_slice(Trace *trace, guint32 lane, const GString *name, guint64 start_ns,
                        guint64 wall_ns)
{
    char *out = stream_reserve(&trace->stream, name->len + 160);
    out = put_decimal(PUT_LITERAL(out, ",\n{\"ph\":\"X\",\"pid\":1,\"tid\":"), lane);
    out = put_bytes(PUT_LITERAL(out, ",\"name\":"), name->str, name->len);
    out = put_microseconds(PUT_LITERAL(out, ",\"ts\":"), start_ns);
    out = put_microseconds(PUT_LITERAL(out, ",\"dur\":"), wall_ns);
    trace->stream.next = PUT_LITERAL(out, "}");
}

/* Slices come in the order of their ends, so if any lane is free, the least recent one is. */
static ExtraLane *take_extra_lane(Trace *trace, GQueue *lanes, const Measurement *slice,
                                  gboolean *is_new)
{
    ExtraLane *lane = g_queue_peek_head(lanes);
    *is_new = !lane || lane->end_ns > slice->start_ns;
    if (*is_new) {
        lane = g_new(ExtraLane, 1);
        lane->id = --trace->last_lane_id;
        g_queue_push_tail(lanes, lane);
    } else {
        g_queue_push_tail_link(lanes, g_queue_pop_head_link(lanes));
    }
    lane->end_ns = slice->start_ns + slice->values[METRIC_WALL];
    return lane;
}

static guint32 choose_extra_lane(Trace *trace, const Sample *sample)
{
    const ThreadName *thread = &sample->measurement.thread;
    GQueue *lanes = &trace->shared_lanes[sample->is_guessed];
    if (!sample->is_handed_off) {
        lanes = g_hash_table_lookup(trace->threads, GUINT_TO_POINTER(thread->tid));
        if (!lanes)
            g_hash_table_insert(trace->threads, GUINT_TO_POINTER(thread->tid),
                                lanes = g_queue_new());
    }
    gboolean is_new;
    guint32 lane = take_extra_lane(trace, lanes, &sample->measurement, &is_new)->id;
    if (is_new) {
        g_autofree char *owner = g_strdup_printf("thread %u", thread->tid);
        g_autofree char *name =
            !sample->is_handed_off
                ? g_strdup_printf("%s, crossing %u", thread->label ? thread->label : owner,
                                  lanes->length)
                : g_strdup_printf("%s %u",
                                  sample->is_guessed ? "pairing guessed"
                                  : thread->has_tid  ? "handed off"
                                                     : "unknown thread",
                                  lanes->length);
        name_lane(trace, lane, name);
    }
    return lane;
}

static void write_sample(gpointer data, const Sample *sample)
{
    Trace *trace = data;
    const Measurement *measurement = &sample->measurement;
    guint32 lane = measurement->thread.tid;
    if (G_UNLIKELY(sample->is_handed_off || sample->is_crossed)) {
        lane = choose_extra_lane(trace, sample);
    } else if (lane != trace->last_tid || !lane) {
        trace->last_tid = lane;
        if (!g_hash_table_contains(trace->threads, GUINT_TO_POINTER(lane)))
            g_hash_table_insert(trace->threads, GUINT_TO_POINTER(lane), NULL);
    }
    write_slice(trace, lane, stream_window_name(&trace->stream, sample->window_id, sample->window),
                measurement->start_ns, measurement->values[METRIC_WALL]);
}

static void write_pause(gpointer data, guint64 start_ns, guint64 end_ns)
{
    Trace *trace = data;
    if (end_ns >= trace->filters->from_ns && start_ns < trace->filters->to_ns)
        write_slice(trace, GC_LANE, trace->gc_name, start_ns, end_ns - start_ns);
}

/* Only now is its last label known. */
static void name_thread(gpointer data, const ThreadName *thread)
{
    Trace *trace = data;
    trace->last_tid = 0;
    if (!g_hash_table_remove(trace->threads, GUINT_TO_POINTER(thread->tid)))
        return;
    name_lane(trace, thread->tid, thread->label ? thread->label : "thread");
}

static void write_opening(Trace *trace)
{
    stream_put(&trace->stream, "{\"traceEvents\":[\n{\"ph\":\"M\",\"pid\":1,\"tid\":0,"
                               "\"name\":\"process_name\",\"args\":{\"name\":\"evstats\"}}");
    name_lane(trace, GC_LANE, "GC");
}

static void free_lanes(gpointer lanes)
{
    if (lanes)
        g_queue_free_full(lanes, g_free);
}

Observer trace_listen(const Filters *filters, const RenderOptions *options)
{
    Trace *trace = g_new(Trace, 1);
    *trace = (Trace){.filters = filters,
                     .threads = g_hash_table_new_full(NULL, NULL, NULL, free_lanes),
                     .last_lane_id = GC_LANE,
                     .gc_name = encode_name("GC")};
    stream_init(&trace->stream, options->out, encode_name);
    write_opening(trace);
    return (Observer){.data = trace,
                      .draws_threads = TRUE,
                      .sample = write_sample,
                      .gc_pause = write_pause,
                      .thread_gone = name_thread};
}

void trace_stop(gpointer data, gboolean is_whole)
{
    Trace *trace = data;
    if (is_whole) {
        stream_put(&trace->stream, "\n]}\n");
        stream_flush(&trace->stream);
    }
    stream_clear(&trace->stream);
    g_hash_table_unref(trace->threads);
    g_queue_clear_full(&trace->shared_lanes[FALSE], g_free);
    g_queue_clear_full(&trace->shared_lanes[TRUE], g_free);
    g_free(trace->last_label);
    free_string(trace->encoded_label);
    free_string(trace->gc_name);
    g_free(trace);
}
