/*
 * What other threads use while a window is open.
 *
 * A thread that becomes active takes one reading of its clocks, for all the STARTs that have opened
 * since it last was. An END visits the threads that took a reading after its START. So time follows
 * the samples that come of it, and memory does not grow with windows times threads.
 */
#pragma once

#include "rows/row_table.h"
#include "runtime/traits.h"
#include "windows/pairing.h"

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
    RowSet *set_aside; /* the rows of finished threads, or NULL */
} StartConcurrent;

typedef struct {
    const RowPolicy *policy; /* its error is set past a limit */
    const LogTraits *traits;
    const Pairing *pairing;
    Queue starts;
    Link *read; /* threads, by their last reading */
    Link *running;
    Link *lingering; /* finished threads that open STARTs still need */
    guint64 lingering_count, next_sweep;
    guint64 pair_count; /* of an open START and a thread that ran since */
    guint64 kept_count; /* of readings and rows */
} Concurrent;

/* The tag must last until concurrent_finish_thread(), before which the thread's STARTs have to be
 * released. */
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
