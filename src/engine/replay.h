/* The loop's body: hands each event to the part of the engine that it concerns. */
#pragma once

#include "parts.h"

/* May reorder events of equal time. A fault is left in Engine.error. */
void replay_events(Engine *engine, Event *events, gsize count, const char *text);
