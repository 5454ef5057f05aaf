/* A window's functions, for the terminal and the page. Each writes nothing without a profile. */
#pragma once

#include "evstats/render.h"

void write_functions_text(const Profile *profile, const RenderOptions *options);
void write_functions_html(const Profile *profile, const RenderOptions *options);
