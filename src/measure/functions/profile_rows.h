/* A window's samples by site, as the rows of its Profile. */
#pragma once

#include "evstats/report.h"
#include "site_counts.h"
#include "sites.h"

/* Takes only the sites of one source. `counts` may be NULL, and then so may `sites`. */
const Profile *profile_of_counts(const SiteCounts *counts, Sites *sites,
                                 gboolean is_of_cost_centres, Report *report);
