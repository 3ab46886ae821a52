/* The compilers of a build: where they are, what they are, and the environment that they run in. A front end
 * fills in its own part when it is opened. Only the main thread changes it. */
#ifndef TOOLCHAIN_H
#define TOOLCHAIN_H

#include "cache/cache.h"
#include "nvrtc/toolkit.h"
#include "project/targets.h"
#include "report/json.h"
#include "support/system.h"

/* What the user asked for. Each may be NULL or empty. */
struct toolchain_request {
    const char *toolkit;
    const char *host_compiler;
    const char *launcher;
    ck_strings keep_env;
};

struct answer {
    struct ck_digest question;
    struct ck_outcome outcome;
};

struct toolchain {
    struct ck_arena *arena;
    struct ck_cache *cache;
    struct toolchain_request request;
    struct ck_toolkit toolkit;
    ck_strings launcher;
    ck_strings environment;
    struct ck_digest kept_variables;

    ck_strings files;         /* the programs and libraries that decide the output */
    struct ck_hasher history; /* of their status, and of all else that the tools' answers depend on */
    bool always_ask;          /* one of them may change with no change to its file, as a script can */
    CK_LIST(struct answer) answers;

    const char *ptxas;
    uint32_t version; /* ptxas's: 13000 */
    ck_tiers targets;
    struct ck_digest ptxas_key;

    ck_strings nvcc;           /* with its first flags; empty unless it is the front end */
    bool nvcc_takes_seed;      /* --frandom-seed is recent */
    const char *libnvvm;       /* which nvlink loads; NULL unless an area is linked */
    const char *nvrtc;         /* the library, if it is the front end */
    ck_strings system_folders; /* whose headers are the toolchain's, and not the user's */
    struct ck_digest compiler_key;

    const char *host_compiler; /* NULL until nvcc has chosen it, or host_compiler_open has */
    ck_strings host_folders;   /* the system folders, with that compiler's own */

    json_t *record;      /* versions, for the manifest */
    const char *summary; /* "nvcc 13.0.88 in /usr/local/cuda (by PATH), with gcc 12.2.0" */
    const char *problem; /* why it is likely to fail, or NULL */
};

/* Sets the environment and the launcher. Neither of these two runs anything. */
bool toolchain_start(struct ck_arena *arena, const struct toolchain_request *request, struct ck_cache *cache,
                     struct toolchain *toolchain);
bool toolchain_find_toolkit(struct toolchain *toolchain);

/* What the environment tells nvcc, for the manifest: the flags in CUDACXX under "nvcc_flags", and the
 * variables under "environment". A key is absent if there are none. Paths are cut to their last part. */
json_t *nvcc_environment_record(struct ck_arena *arena, const struct ck_toolkit *toolkit);

/* From now on, answers are kept only while this file stays as it is. `program` is the name that its real file
 * has if it is the tool itself and no wrapper; NULL for a library or data. */
void toolchain_watch(struct toolchain *toolchain, const char *path, const char *program);

/* If this program is a script, the tools get from now on each variable that it names, or that a text file
 * which it names does. A wrapper often takes flags from one. toolchain_watch does this for a wrapper. */
void toolchain_pass_variables(struct toolchain *toolchain, const char *path);

/* Adds a file's contents to a key, and for a script those of the files that it names. It does nothing if
 * there is no cache, since then no key is used. */
void toolchain_hash_file(struct toolchain *toolchain, struct ck_hasher *key, const char *path);

/* Adds a command's words to a key, and the contents of each file that they name by an absolute path. */
void toolchain_hash_command(struct toolchain *toolchain, struct ck_hasher *key, ck_strings command);

/* Runs a tool to learn about it. The answer is cached if the tool succeeds and `is_whole`, which may be NULL,
 * accepts it. A failure's message has what the tool said. */
bool toolchain_ask(struct toolchain *toolchain, const struct ck_command *command,
                   bool (*is_whole)(const struct ck_outcome *), struct ck_outcome *outcome);

/* The same, for a tool that is run with the toolchain's own environment. */
bool toolchain_ask_plainly(struct toolchain *toolchain, ck_strings arguments,
                           bool (*is_whole)(const struct ck_outcome *), struct ck_outcome *outcome);

/* "13.0.88", from the line that NVIDIA's tools print for --version, and put at the top of PTX; else "". */
const char *nvidia_version(struct ck_arena *arena, const char *text);
bool has_nvidia_version(const struct ck_outcome *outcome);

/* 13000 for "13.0.88". */
uint32_t release_number(const char *version);

#endif
