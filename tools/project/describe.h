#ifndef DESCRIBE_H
#define DESCRIBE_H

#include "project/project.h"
#include "report/json.h"

/* What a build system must know before the table is built: the "name" in its project file, or null; its
 * "compress" mode; and the "host_include" folders in which host code finds the headers that NAME_launch.h
 * includes. */
json_t *project_describe(struct ck_arena *arena, const struct project *project);

#endif
