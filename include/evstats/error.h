/* The error domain of every module. A message is one line, fit to show to the user as it is. */
#pragma once

#include <glib.h>

#define EVSTATS_ERROR (g_quark_from_static_string("evstats-error"))

typedef enum {
    EVSTATS_ERROR_USAGE,  /* the options make no sense, alone or for this input */
    EVSTATS_ERROR_INPUT,  /* the input cannot be read, or is not what it should be */
    EVSTATS_ERROR_LIMIT,  /* the input is past a documented limit */
    EVSTATS_ERROR_OUTPUT, /* a result or a temporary file cannot be written */
} EvstatsError;

/* Sets *error and is FALSE, so that a failing function can `return FAIL(...)`. */
#define FAIL(error, code, ...) \
    (g_set_error(error, EVSTATS_ERROR, EVSTATS_ERROR_##code, __VA_ARGS__), FALSE)
