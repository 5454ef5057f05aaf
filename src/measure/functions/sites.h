/*
 * The places where profile samples lie, numbered from 1: a line of a function, within the
 * cost-centre stack that led to it if there is one.
 */
#pragma once

#include "base/idmap.h"
#include "evstats/events.h"
#include "evstats/symbols.h"

#define NO_SITE 0

typedef struct {
    CodePlace place;
    guint32 caller; /* or NO_SITE */
    gboolean is_of_cost_centres;
} Site;

typedef struct Sites Sites;

/* Without `symbols`, addresses get no names. Without `keeps_callers`, no site has a caller. */
Sites *sites_new(Pool *pool, Symbols *symbols, gboolean keeps_callers);
void sites_free(Sites *sites);

/* Take EVENT_BINARY and EVENT_COST_CENTRE, each with its own text. */
void sites_define_binary(Sites *sites, const Event *event, const char *text);
void sites_define_cost_centre(Sites *sites, const Event *event, const char *text);

/* For EVENT_CODE_SAMPLE. */
guint32 sites_find_address(Sites *sites, const Event *sample);
/* For EVENT_STACK_SAMPLE. NO_SITE if the time was the runtime's, and no thread's. */
guint32 sites_find_stack(Sites *sites, const Event *sample, const char *text);

const Site *sites_get(const Sites *sites, guint32 number);
/* NULL if it is of the other source: sources never mix. */
const Site *sites_get_of_source(const Sites *sites, guint32 number, gboolean is_of_cost_centres);

/* By number: each site's place in the order of names, modules, files and lines. Sites that agree in
 * all four have the same. It lasts until a site is added. */
const guint32 *sites_rank(Sites *sites);

/* Texts on why some binaries that were sampled gave no names. */
const GPtrArray *sites_problems(const Sites *sites);
