/* Whether a window's ENDs may belong to other STARTs than they were paired with, and so how much
 * of its figures can be told. All zeros is no doubt. */
#pragma once

#include "pairing.h"

/* A window's. */
typedef struct {
    bool has_clear_sample; /* one that did not begin long after a START of its name, unanswered */
    bool recurses;
    bool has_lost_end; /* around a sample of its name */
    bool is_reversed;  /* each END came before its START */
    bool has_guesses;
    bool has_guess_filtered_out;
} WindowDoubts;

/* One thread's, of one window. */
typedef struct {
    gboolean has_samples;
} OwnDoubts;

/* An open START's. */
typedef struct {
    gboolean holds_namesake; /* a sample of its own name closed directly inside it */
} StartDoubts;

static inline void doubts_open(StartDoubts *doubts)
{
    doubts->holds_namesake = FALSE;
}

/* For an END on the START's own thread. `outer` is pairing_namesake_around(), with its doubts. */
static inline void doubts_note_sample(WindowDoubts *window, OwnDoubts *own, const OpenStart *start,
                                      const StartDoubts *doubts, const OpenStart *outer,
                                      StartDoubts *outer_doubts, guint64 end_ns)
{
    own->has_samples = TRUE;
    if (G_UNLIKELY(doubts->holds_namesake))
        window->recurses = TRUE;
    if (G_LIKELY(!outer) || outer_doubts->holds_namesake ||
        start->start_ns - outer->start_ns <= (end_ns - start->start_ns) / 10)
        window->has_clear_sample = TRUE;
    if (outer)
        outer_doubts->holds_namesake = TRUE;
}

static inline void doubts_note_guess(WindowDoubts *window, gboolean is_kept)
{
    window->has_guesses = TRUE;
    window->has_guess_filtered_out = window->has_guess_filtered_out || !is_kept;
}

/* The START's thread has come to its end. */
static inline void doubts_note_lost_end(WindowDoubts *window, const OwnDoubts *own,
                                        const OpenStart *start, const StartDoubts *doubts)
{
    if (doubts->holds_namesake)
        window->has_lost_end = TRUE;
    else if (start->own->began_with_end && own->has_samples && start->own->open_count == 1)
        window->is_reversed = TRUE;
}

/* A window that calls itself and loses an END looks just like one that skipped an END and was
 * entered again. */
static inline gboolean doubts_allow_only_counts(const WindowDoubts *window)
{
    return window->is_reversed ||
           (window->has_lost_end && (window->recurses || !window->has_clear_sample));
}

/* However guessed ENDs are shared out, they add up to the same total if none is left over.
 * has_all_samples: none is still to come, or was in another interval. */
static inline Knowledge doubts_limit_on_wall(const WindowDoubts *window, const WindowStarts *starts,
                                             gboolean has_all_samples)
{
    if (!window->has_guesses)
        return KNOWS_SHAPE;
    return !has_all_samples || starts->unclosed || starts->unopened ||
                   window->has_guess_filtered_out
               ? KNOWS_COUNT
               : KNOWS_TOTAL;
}

/* Forgets what was true only of the samples so far. */
static inline void doubts_restart(WindowDoubts *window)
{
    window->has_lost_end = window->has_guesses = window->has_guess_filtered_out = FALSE;
}
