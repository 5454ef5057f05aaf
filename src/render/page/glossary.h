/* What the page's words mean. */
#pragma once

#include <stdio.h>

/* For a column's heading; NULL if it needs no explanation. */
const char *explain_term(const char *heading);

void write_glossary(FILE *out);
