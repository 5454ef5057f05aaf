/* One window in the runs of both sides, and a number about it from each run. */
#pragma once

#include "run.h"

typedef struct {
    const char *name;
    const GPtrArray *runs[SIDE_COUNT];
    const RunWindow **windows[SIDE_COUNT]; /* by run; NULL where the run lacks it */
} Lineup;

Lineup *lineup_new(const GPtrArray *const *sides);
/* Turns the lineup to the window of this name. */
void lineup_select(Lineup *lineup, const char *name);
void lineup_free(Lineup *lineup);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Lineup, lineup_free)

typedef struct {
    guint run_count;
    guint count;                    /* of the runs that know the number */
    double *by_run;                 /* NAN where one does not */
    double *rising;                 /* the known ones */
    double lowest, median, highest; /* NAN if there is none */
} Series;

typedef struct {
    Series base, head;
} Values;

typedef struct {
    Side side;
    guint index;
    const Run *run;
    const RunWindow *window;
} Place;

/* Is asked for each run that has the window. NAN if that does not know. */
typedef double (*Getter)(const Place *place, gconstpointer data);

Values lineup_read(const Lineup *lineup, Getter read, gconstpointer data);
void values_clear(Values *values);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Values, values_clear)

/* The head's median over the base's. */
double values_ratio(const Values *values);
/* The runs on the side that has fewer. */
guint values_run_count(const Values *values);
/* Whether each run of one side is above each of the other. */
gboolean values_are_apart(const Values *values);

/* A Getter of how often the window was started. */
double read_calls(const Place *place, gconstpointer unused);

typedef struct {
    const char *metric;
    Stat stat;
} Statistic;

/* A Getter of a Statistic, whatever its source. */
double read_statistic(const Place *place, gconstpointer statistic);
