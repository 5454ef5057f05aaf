/* Finds the thread that wrote each user message, and passes the markers on to be paired. */
#pragma once

#include "replay.h"

/* May take the END that follows too. Returns the last event that it dealt with. */
Event *messages_start(Replay *replay, Analysis *analysis, Event *event);
void messages_end(Replay *replay, Analysis *analysis, const Event *event);
void messages_note_exact_alloc(Analysis *analysis, const Event *event);
void messages_note_other(Analysis *analysis, const Event *event);

/* Patched logs without scheduler events: each message names its thread, and that is all. */
void messages_name_writer(Analysis *analysis, const Event *event);
