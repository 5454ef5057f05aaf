/*
 * CPU time by stack of samples, for flame graphs.
 *
 * A START that gives no sample is no frame, but that shows only later. So each thread keeps a list
 * of its STARTs and ENDs, which is folded into frames as far as their fate is known.
 */
#pragma once

#include "base/idmap.h"
#include "windows/windows.h"

/* The parts start as zeros. */
typedef struct {
    struct Step *steps;
    guint32 count, capacity;
    guint32 next_fold;
    guint32 open_count;
    guint64 cpu_ns; /* at its last step */
} ThreadStacks;

typedef struct {
    struct StackEntry *entry; /* NULL unless it is open */
} StartStacks;

typedef struct Stacks Stacks;

Stacks *stacks_new(Pool *pool);
void stacks_free(Stacks *stacks);

void stacks_open(Stacks *stacks, ThreadStacks *thread, StartStacks *start, const Window *window,
                 guint64 cpu_ns);
/* For a sample of the START's own thread that is counted. */
void stacks_close(Stacks *stacks, ThreadStacks *thread, StartStacks *start, guint64 cpu_ns);
void stacks_release(ThreadStacks *thread, StartStacks *start);
/* Profile samples at a site, which count for the stack that the thread is in. */
void stacks_add_ticks(Stacks *stacks, ThreadStacks *thread, guint32 site, guint ticks);
void stacks_finish_thread(Stacks *stacks, ThreadStacks *thread);

/* Fails once there are too many stacks. Nothing more is folded then, so they are of no use. */
gboolean stacks_check_limit(const Stacks *stacks, GError **error);

void stacks_describe(const Stacks *stacks, gboolean (*is_in_doubt)(const Window *window),
                     Report *report);
/* `frame` counts from 1 in those that stacks_describe() gives. */
void stacks_visit_ticks(const Stacks *stacks,
                        void (*visit)(gpointer data, guint32 frame, guint32 site, guint64 ticks),
                        gpointer data);
