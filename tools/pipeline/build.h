/* A build flows one way: the plan, its steps (compile, assemble, collect), then the output. */
#ifndef BUILD_H
#define BUILD_H

#include "frontend/toolchain.h"
#include "project/project.h"

struct build_options {
    const char *output;
    const char *cache; /* NULL for the usual place */
    const char *keep_ptx;
    const char *depfile;
    const char *stamp;
    const char *compile_commands;
    struct toolchain_request tools;
    size_t jobs; /* 0 for make's or the machine's number */
    bool no_cache;
    bool against_compiler;
    bool verbose;
    bool quiet;
};

/* What --against-compiler found. */
struct verification {
    ck_strings differences;
    size_t compared;
    size_t uncompared;
    ck_strings reasons; /* for those */
};

/* `verification` is in `arena`, and may be NULL. An interrupt ends the process, once the build has tidied up.
 */
bool build_project(struct ck_arena *arena, const struct project *project, const struct build_options *options,
                   struct verification *verification);

#endif
