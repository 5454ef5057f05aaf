/*
 * Runs a Haskell program so that it writes an eventlog, and a load beside it if it is a server.
 *
 * The program stays in the caller's process group, and so keeps the terminal. It starts with no
 * ignored or blocked signal but nohup's, and with no descriptor beyond its three streams and those
 * that its arguments name as /dev/fd/N. Whatever it or the load leaves running is ended.
 *
 * A thread of its own watches the processes, so the caller may read the log between
 * recording_start() and recording_wait(). In that time SIGINT is the program's, and reaches it
 * once. SIGTERM, SIGHUP and SIGQUIT end the processes, and are then raised in the caller by
 * recording_wait(). Call both on the main thread, with no other thread running at the start, and
 * for one recording at a time.
 */
#pragma once

#include <glib.h>

/* Stands for the runtime's flags in a command. Without it they follow the program's name. */
#define RTS_PLACEHOLDER "{rts}"

/* A caller that reads the log meanwhile, and so has made its path beforehand. Its functions are
 * called on another thread. */
typedef struct {
    gpointer data;
    gboolean (*has_log)(gpointer data);
    void (*note_interrupt)(gpointer data); /* by the user */
    void (*note_end)(gpointer data);       /* no process is left */
} LogListener;

/* Lists end in NULL. All of it must outlive the recording. */
typedef struct {
    char **command;
    const char *log_path;     /* absolute; without a listener, it does not exist yet */
    LogListener listener;     /* or zeros */
    gboolean is_flushed;      /* the log, several times a second; see record_can_flush() */
    char **environment;       /* NAME=VALUE, added for the program; or NULL */
    const char *load_command; /* for the shell; when it ends, the program gets SIGINT; or NULL */
    gboolean wants_profile;   /* from the probe */
    gboolean has_no_input;
    int output_fd, error_fd; /* for the program and the load; 0 for the caller's own */
} RecordOptions;

typedef struct {
    gboolean was_interrupted;   /* by the user, which is no failure */
    gboolean was_stuck_at_exit; /* through a fault of the runtime's flushing, and was killed */
    char *failure;              /* one line on how the program or the load failed, or NULL */
} Outcome;

void outcome_clear(Outcome *outcome);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Outcome, outcome_clear)

typedef struct Recording Recording;

/* Refuses a command that is sure to write no log. */
gboolean record_check_command(char **command, GError **error);

/* Whether the program's file shows a runtime that can flush its log safely. If it shows one that
 * cannot, *why_not is a static line for the user. The program is not run. */
gboolean record_can_flush(char **command, const char **why_not);

Recording *recording_start(const RecordOptions *options, GError **error);
/* Frees the recording. */
void recording_wait(Recording *recording, Outcome *outcome);

/* Sets an error that says why a command that has run wrote no log. */
void record_explain_missing_log(char **command, const Outcome *outcome, GError **error);
