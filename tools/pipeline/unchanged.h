/* Knows a build that would write what is already there, without reading an artifact. */
#ifndef UNCHANGED_H
#define UNCHANGED_H

#include "pipeline/plan.h"

/* On success it gives the summary, fills in each area's inputs, and repeats that build's messages. */
bool unchanged_find(const struct plan *plan, const char *output, const char **summary);

/* `generated` has the SHA-256 of each generated file, by name. */
void unchanged_store(const struct plan *plan, json_t *generated, const char *summary);

#endif
