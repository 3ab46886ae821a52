/* Caching a compile, whose inputs are known only once it has run.
 *
 * A result depends on the files that the compiler read, and on every other place where it looked for a
 * header. The entry under the key of the compile's settings lists those paths. What is at them now gives the
 * key of the result. A compile whose paths are not all known, or may have changed while it ran, is not
 * cached. */
#ifndef CK_INPUTS_H
#define CK_INPUTS_H

#include "cache/cache.h"
#include "cache/directives.h"
#include "cache/files.h"

/* A file that was read. Or, if the hash is zeros, a place where a header would have been taken had there been
 * one; a final / stands for anything below a missing folder. */
struct ck_input {
    const char *path;
    struct ck_digest sha256;
};

typedef CK_LIST(struct ck_input) ck_inputs;

bool ck_input_is_absent(const struct ck_input *input);

struct ck_compile {
    struct ck_cache *cache;
    struct ck_files *files;
    struct ck_digest settings; /* of all but the files */
};

/* What a compiler says that it did. */
struct ck_trace {
    int64_t started;            /* by ck_file_clock_tick, before it read anything */
    const char *source;         /* NULL if it was in memory */
    ck_strings headers;         /* those that it entered */
    ck_lookups lookups;         /* every #include that it ran */
    ck_strings folders;         /* its search path, in order */
    ck_strings ignored_folders; /* left off that path, since they were missing or repeated another */
    const char *text; /* source that is in no file, with a #define for each macro that it was given */
    bool incomplete;  /* it may have depended on more */
};

/* Writes macros, given as NAME or NAME=VALUE, as the lines that `ck_trace.text` needs. */
const char *ck_defines_source(struct ck_arena *arena, ck_strings defines);

struct ck_found {
    struct ck_digest key; /* of the result, given the files as they are now */
    ck_inputs inputs;
    const char *change; /* such as "a.h changed"; NULL if all is as it was at the last compile */
};

/* False if no compile with these settings is cached. */
bool ck_compile_find(struct ck_arena *arena, const struct ck_compile *compile, struct ck_found *found);

/* Hashes a compile's inputs, and caches its result if that is safe; if not, the key is zeros. Fails if an
 * input has changed since the compile began, for then no hash is known to be that of what was compiled. */
bool ck_compile_record(struct ck_arena *arena, const struct ck_compile *compile, const struct ck_trace *trace,
                       struct ck_result result, struct ck_found *recorded);

#endif
