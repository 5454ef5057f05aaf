/* Asks the figures' modules for their results, and cuts those down to what the log supports. */
#pragma once

#include "parts.h"

void describe_window_into(const Engine *engine, const WindowParts *window, Report *report);
const Rows *describe_whole_run(const Engine *engine, Report *report);

/* Whether the window's helper bytes are withdrawn, as the log contradicts them. */
gboolean has_false_bytes(const Engine *engine, const WindowParts *window);
