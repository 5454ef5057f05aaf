/* Pairs each END with its START, by the rules of docs/windows.md. */
#pragma once

#include "state.h"

/* The writer is running, or is Analysis.nobody. */
void pairing_start(Analysis *analysis, Thread *writer, const Event *marker);
void pairing_end(Analysis *analysis, Thread *writer, const Event *marker, guint64 exact_alloc);
/* Shortcuts to the same result, for markers without an id from a running thread, unless
 * Analysis.inspects_samples. They do nothing and return FALSE if the sample is not an ordinary one.
 * The second is for a START that is followed at once by its END. */
gboolean pairing_try_end(Analysis *analysis, Thread *writer, const Event *marker,
                         guint64 exact_alloc);
gboolean pairing_try_pair(Analysis *analysis, Thread *writer, const Event *start, const Event *end);

/* GHC logs the thread's allocation counter after each START and each END of a pass. */
void pairing_note_alloc_counter(Analysis *analysis, Thread *writer, guint64 counter);
/* The thread has come to its end, so its open STARTs have lost their ENDs. */
void pairing_note_lost_ends(Thread *thread);

/* Counts a marker that cannot be paired. */
void pairing_reject(Analysis *analysis, const Event *marker);

/* Counts the thread's open STARTs as unclosed. */
void pairing_drop_opens(Analysis *analysis, Thread *thread);
/* Keeps those of a finishing thread's open STARTs that another thread could still end. */
void pairing_orphan_opens(Analysis *analysis, Thread *thread);
void pairing_drop_orphans(Analysis *analysis);
