/* A window's functions, for the terminal, the page and JSON. Each writes nothing without a profile.
 */
#pragma once

#include "evstats/render.h"

void write_functions_text(const Profile *profile, const RenderOptions *options);
void write_functions_html(const Profile *profile, const RenderOptions *options);
/* As a further member of the window's object. */
void write_functions_json(const Profile *profile, FILE *out);
