/* Names the function whose growth explains a window's regression in CPU time. */
#pragma once

#include "lineup.h"

/* Sets result->grown_function, if the profiles of the lineup's window show one. */
void growth_explain(const Lineup *lineup, Result *result);
