/* What a build system gives its own CUDA sources, which a table takes unless it has a setting of its own.
 * cukiln_add_table writes the file that --inherit names: an object whose keys are all optional.
 *
 *   "nvcc", "host_compiler"      as CUDACXX and CUDAHOSTCXX
 *   "archs"                      as --archs
 *   "define"                     NAME, NAME=VALUE or -UNAME, taken literally
 *   "include", "system_include", "preinclude"
 *   "flags"                      words for nvcc, which may also choose targets and outputs
 */
#ifndef INHERITED_H
#define INHERITED_H

#include "project/project.h"

struct inherited {
    const char *nvcc; /* either is NULL if the build system has none */
    const char *host_compiler;
    struct settings settings;
};

bool inherited_read(struct ck_arena *arena, const char *path, struct inherited *inherited);

/* Call this before the project is loaded, since loading makes the command line's paths start at the root. */
void inherited_add_paths(struct ck_arena *arena, const struct inherited *inherited,
                         struct settings *command_line);

/* Gives the loaded project's CUDA areas the targets, macros and flags, and sets its `host_macros`. It fails
 * if an area defines an inherited macro otherwise, since the kernels and the host code would then disagree.
 */
bool inherited_apply(struct ck_arena *arena, const struct inherited *inherited, struct project *project);

#endif
