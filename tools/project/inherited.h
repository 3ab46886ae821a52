/* What a build system gives its own CUDA sources, which a table takes unless it has a setting of its own.
 * cukiln_add_table writes the file that --inherit names: an object whose keys are all optional.
 *
 *   "nvcc", "host_compiler"      as CUDACXX and CUDAHOSTCXX
 *   "archs"                      as --archs
 *   "define"                     NAME, NAME=VALUE or -UNAME, taken literally
 *   "include", "system_include", "preinclude"
 *   "flags"                      words for nvcc, which may also choose targets and outputs
 *   "sources"                    for each source that has settings of its own, by its path: an object of the
 *                                keys above, which takes the place of this one
 */
#ifndef INHERITED_H
#define INHERITED_H

#include "project/project.h"

/* The settings of the sources that have none of their own, or those of one source. */
struct inherited_settings {
    const char *source; /* NULL for the former */
    const struct json_t *json;
    struct settings settings;
};

struct inherited {
    const char *nvcc; /* either is NULL if the build system has none */
    const char *host_compiler;
    CK_LIST(struct inherited_settings) all; /* the first is that of no source */
};

bool inherited_read(struct ck_arena *arena, const char *path, struct inherited *inherited);

/* The macros that host code gets: those that every area has alike, and then the others of the table itself.
 */
ck_strings inherited_host_macros(struct ck_arena *arena, const struct project *project);

/* Gives each area the paths, which must start at the root by now, and each CUDA area the targets, macros and
 * flags. It fails if an area defines an inherited macro otherwise, since the kernels and the host code would
 * then disagree. */
bool inherited_apply(struct ck_arena *arena, const struct inherited *inherited, struct project *project);

#endif
