/*
 * Shares profile samples out to windows. Each counts once for every window of which its thread
 * has a closed sample around it.
 *
 * Whether a START closes shows only later. So a thread keeps a journal of counts, each marked with
 * the newest START that was open, and an END takes those from its own START on. Counts that no
 * open START tells apart are merged, so a journal grows with the sites, not with the time.
 */
#pragma once

#include "site_counts.h"
#include "windows/pairing.h"

typedef struct Journal Journal;

/* The parts start as zeros. */
typedef struct {
    Journal *journal; /* from its first profile sample in a window on */
} ThreadFunctions;

typedef struct {
    SiteCounts *counts; /* or NULL */
} WindowFunctions;

typedef struct {
    Pool *pool;
    IdMap places; /* while merging: where a site's count may be */
} Journals;

/* The thread has an open START. */
void journal_add(Journals *journals, ThreadFunctions *thread, const OpenStart *newest, guint32 site,
                 guint ticks);
/* For a sample of the START's own thread that is counted, if the thread has a journal. */
void journal_close(Journals *journals, ThreadFunctions *thread, const OpenStart *start,
                   WindowFunctions *window);
void journal_finish_thread(Journals *journals, ThreadFunctions *thread);

/* Takes out all that the window has so far. */
void journal_restart(Journals *journals, WindowFunctions *window);
