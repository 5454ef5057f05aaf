/* Pairs each END with its START, by the rules of docs/windows.md. */
#pragma once

#include "state.h"

/* The writer is running, or is Analysis.nobody. */
void pairing_start(Analysis *analysis, Thread *writer, const Event *marker);
void pairing_end(Analysis *analysis, Thread *writer, const Event *marker, guint64 exact_alloc);
/* Does the work of both for a START that is followed at once by its END, as short windows are.
 * Not for markers with an id, nor if Analysis.wants_extras. */
void pairing_pair(Analysis *analysis, Thread *writer, const Event *start, const Event *end);
/* Counts a marker that cannot be paired. */
void pairing_reject(Analysis *analysis, const Event *marker);

/* Counts the thread's open STARTs as unclosed. */
void pairing_drop_opens(Analysis *analysis, Thread *thread);
/* Keeps those of a finishing thread's open STARTs that another thread could still end. */
void pairing_orphan_opens(Analysis *analysis, Thread *thread);
void pairing_drop_orphans(Analysis *analysis);
