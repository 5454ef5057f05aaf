/* Profile samples, the probe's or a profiled build's, as each window's functions. */
#pragma once

#include "journal.h"
#include "measure/stacks.h"
#include "sites.h"

/* All zeros but for the journals' pool and the next two fields. */
typedef struct {
    Journals journals;
    Symbols *symbols;
    gboolean wants_stacks;
    Sites *sites; /* from the first event that concerns it */
    gboolean has_samples;
    gboolean has_cost_centres; /* then the probe's samples are left out: sources never mix */
} Functions;

void functions_clear(Functions *functions);

/* Takes EVENT_BINARY or EVENT_COST_CENTRE. */
void functions_define(Functions *functions, const Event *event, const char *batch_text);

/* Takes EVENT_CODE_SAMPLE or EVENT_STACK_SAMPLE, and returns the site that it counted, or NO_SITE.
 * `newest` is the newest START of the thread that ran; or NULL, and then so may `thread` be. */
guint32 functions_take(Functions *functions, ThreadFunctions *thread, const OpenStart *newest,
                       const Event *sample, const char *batch_text);

/* NULL if the log has no profile. */
const Profile *functions_describe(const Functions *functions, const WindowFunctions *window,
                                  Report *report);
/* After stacks_describe(): shares each frame's time out to frames for its functions. */
void functions_describe_stacks(const Functions *functions, const Stacks *stacks, Report *report);
/* After the windows are in the report. `is_wanted`: the user has asked for functions. */
void functions_warn(const Functions *functions, gboolean is_wanted, Report *report);
