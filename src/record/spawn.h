/* Starts the processes of a recording. Each ends if the thread that started it does, and has to be
 * reaped. The result is 0 if it could not start. */
#pragma once

#include "evstats/record.h"

GPid spawn_program(const RecordOptions *options, GError **error);
GPid spawn_load(const RecordOptions *options, GError **error);

/* A process that does nothing but die of SIGINT, which shows that the whole group got one. */
GPid spawn_witness(void);
