/* Warnings that end in the options to add, quoted for a shell, when names get in a report's way. */
#pragma once

#include "parts.h"

/* The report has its whole-run rows by now. */
void add_hints(const Engine *engine, Report *report);
