/* What an area's list of sources means. */
#ifndef SOURCES_H
#define SOURCES_H

#include "project/project.h"

/* Sets the area's kind, and each source's name and instances. Fails if the sources cannot be one area. */
bool sources_classify(struct ck_arena *arena, const struct project *project, struct area_spec *area);

/* A C identifier made of the file's stem. */
const char *name_of_file(struct ck_arena *arena, const char *path);

#endif
