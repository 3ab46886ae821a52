/* The compilers of a build: where they are, what they are, and the environment that they run in. */
#ifndef TOOLCHAIN_H
#define TOOLCHAIN_H

#include "cache/cache.h"
#include "project/project.h"
#include "rtc/toolkit.h"

/* What keeps its meaning inside the double quotes that nvcc puts around a path. */
#define SHELL_SPECIALS "$`\"\\\n"

struct toolchain {
    struct ck_toolkit toolkit;
    const char *ptxas;
    const char *front_end;     /* nvcc or the NVRTC library; NULL if every area is PTX */
    const char *host_compiler; /* with nvcc */
    ck_strings launcher;
    ck_strings environment;

    uint32_t version; /* ptxas's: 13000 */
    tier_list targets;
    ck_strings naming_flags; /* for nvcc, each to be ended by a token that replaces a path or a random seed */
    json_t *record;          /* for the manifest */
    struct ck_digest front_end_key;
    struct ck_digest ptxas_key;
};

bool toolchain_open(struct ck_arena *arena, const struct arguments *arguments, const struct project *project,
                    struct ck_cache *cache, struct toolchain *toolchain);

/* nvcc, with its host compiler. */
ck_strings toolchain_nvcc(struct ck_arena *arena, const struct toolchain *toolchain);

/* What ptxas must be told, given the front end's flags. It stands for the target with a lone "-arch=". */
bool toolchain_ptxas_flags(struct ck_arena *arena, const struct toolchain *toolchain, struct ck_cache *cache,
                           ck_strings flags, ck_strings *ptxas_flags);

/* "nvcc 13.0.88 in /usr/local/cuda (by PATH), with gcc 12.2.0" */
const char *toolchain_summary(struct ck_arena *arena, const struct toolchain *toolchain);

/* "13.0.88", from what nvcc or ptxas prints for --version. */
bool tool_version(struct ck_arena *arena, const char *tool, ck_strings environment, const char **version);

/* environment.c */

/* The allow-listed variables. Says which were left out that would have changed the output. */
ck_strings tool_environment(struct ck_arena *arena, const struct arguments *arguments, struct ck_hasher *key);

#endif
