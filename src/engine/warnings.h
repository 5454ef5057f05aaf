/* What a reader of the report has to know of the log behind it. */
#pragma once

#include "parts.h"

void add_warnings(const Engine *engine, Report *report);
