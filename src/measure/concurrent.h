/*
 * What other threads use while a window is open.
 *
 * A thread that becomes active leaves a reading of its clocks with each START that has opened since
 * it last was. The cost therefore follows the samples that come of it.
 */
#pragma once

#include "rows/row_table.h"
#include "runtime/traits.h"
#include "windows/pairing.h"

#define MAX_CONCURRENT_PAIRS 20000000

/* The parts start as zeros. */
typedef struct {
    struct Bystander *bystander;
} ThreadConcurrent;

typedef struct {
    RowTable *rows; /* or NULL */
    guint64 open_count;
} WindowConcurrent;

typedef struct {
    Link link;
    guint64 ordinal;
    const struct Bystander *owner; /* NULL unless it is open */
    WindowConcurrent *window;
    struct BystanderReading *readings;
    guint32 count, capacity;
    RowSet *set_aside;
} StartConcurrent;

typedef struct {
    const RowPolicy *policy;
    const LogTraits *traits;
    const Pairing *pairing;
    Link *starts;
    Link *running;
    guint64 reading_count;
    gboolean is_past_limit;
} Concurrent;

/* The tag must last until concurrent_finish_thread(). */
void concurrent_add_thread(Concurrent *all, ThreadConcurrent *thread, const ThreadTag *tag);
void concurrent_finish_thread(Concurrent *all, ThreadConcurrent *thread);

void concurrent_run(Concurrent *all, ThreadConcurrent *thread, guint64 now_ns);
void concurrent_stop(Concurrent *all, ThreadConcurrent *thread, guint64 now_ns);
void concurrent_interrupt(Concurrent *all, ThreadConcurrent *thread);
void concurrent_skip_log_write(ThreadConcurrent *thread, guint64 written_ns);
void concurrent_end_slice(Concurrent *all, ThreadConcurrent *thread, Counter counter,
                          guint64 amount);

void concurrent_open(Concurrent *all, const ThreadConcurrent *thread, WindowConcurrent *window,
                     StartConcurrent *part, const OpenStart *start);
/* Gives each thread that ran since the START a sample. */
void concurrent_close(Concurrent *all, StartConcurrent *start, guint64 now_ns);
void concurrent_release(Concurrent *all, StartConcurrent *start);
void concurrent_restart_window(const Concurrent *all, WindowConcurrent *window);
