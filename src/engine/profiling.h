/* Hands each profile sample to the thread that it is of. */
#pragma once

#include "parts.h"

/* Takes EVENT_CODE_SAMPLE or EVENT_STACK_SAMPLE. */
void profiling_take(Engine *engine, const Event *sample, const char *batch_text);
