/*
 * What the threads forked inside a sample, and theirs, used while it was open.
 *
 * A START inside which a thread is forked gets a family. Families form a tree, as the STARTs
 * enclose each other across threads. A thread pays what it uses into its family, and the sums move
 * up the tree only when an END asks for them.
 */
#pragma once

#include "rows/row.h"
#include "stats/distribution.h"
#include "windows/pairing.h"

typedef struct Family Family;

/* These may wrap in a difference. */
typedef struct {
    guint64 cpu_ns;
    guint64 bytes;
    guint64 unknown_cpu;   /* how many parts of cpu_ns are missing */
    guint64 unknown_bytes; /* likewise */
} Use;

/* The parts start as zeros. */
typedef struct {
    Family *family; /* NULL unless it was forked inside a START */
    Use paid;
} ThreadChildren;

typedef struct {
    Family *family; /* NULL until it has forked */
} StartChildren;

typedef struct {
    Pool *pool;
    const Losses *losses;
    StartChildren *(*part_of)(OpenStart *start);
} Children;

static inline void children_open(StartChildren *start)
{
    start->family = NULL;
}

/* `newest` is the parent's newest open START, or NULL. */
void children_fork(const Children *children, ThreadChildren *child, const ThreadChildren *parent,
                   OpenStart *newest);

/* For a thread with a family: all that it has used since its birth. */
void children_pay(const Children *children, ThreadChildren *thread, Use use);
void children_finish_thread(const Children *children, ThreadChildren *thread);

/* For a START with a family. Before the first, every thread that is running has to pay. */
void children_measure(const Children *children, const StartChildren *start, ClosedSample *sample);
void children_release(const Children *children, StartChildren *start);

/* A sample that forked nothing has nothing added up. These count it as 0, if another has forked. */
void children_describe(const Row *row, Figure *figures);
Shape children_shape(const Row *total, Metric metric, Shape shape);
