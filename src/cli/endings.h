/* Sudden ends: a signal, a closed pipe, or no more memory. None leaves a temporary file behind. */
#pragma once

/* A closed pipe then ends evstats quietly, and a lack of memory with one line and status 2. */
void endings_prepare(void);

/* Has a sudden end remove this file or folder. The newest goes first, so name a folder before its
 * files. The string must last until temporary_forget(). */
void temporary_track(const char *path);
void temporary_forget(const char *path);
