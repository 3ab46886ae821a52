#ifndef DESCRIBE_H
#define DESCRIBE_H

#include "project/project.h"
#include "report/json.h"

/* What a build system must know before the table is built:
 *
 *   "name"                           as the project file has it, or null
 *   "compress", "embed", "bindings"  as the project file and the options set them
 *   "define"                         the macros that host code gets
 *   "sources"                        of all areas
 *   "host_include"                   the folders in which host code finds the headers that NAME_launch.h
 * includes
 */
json_t *project_describe(struct ck_arena *arena, const struct project *project);

#endif
