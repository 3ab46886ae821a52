/* Caching a compile, whose inputs are known only once it has run. The entry under the key of its settings
 * lists the files that it last read. Their present contents then give the key of the result. */
#ifndef CK_INPUTS_H
#define CK_INPUTS_H

#include "cache/cache.h"

#include <pthread.h>
#include <time.h>

/* What one run has seen of the files, so that each is read once. Safe for many threads. */
struct ck_files {
    const char *root; /* of relative paths */
    pthread_mutex_t lock;
    void *tree;
};

struct ck_input {
    const char *path;
    struct ck_digest sha256;
};

typedef CK_LIST(struct ck_input) ck_inputs;

struct ck_compile {
    struct ck_cache *cache;
    struct ck_files *files;
    struct ck_digest settings; /* all but the contents of files */
    const char *source_folder;
    ck_strings include; /* the user's folders */
    ck_strings probed;  /* names that text in memory includes */
};

/* Lives as long as the arena. */
struct ck_files *ck_files_open(struct ck_arena *arena, const char *root);

/* The key that the result has if it is cached, given the files as they are now. False if these settings were
 * never seen. `*why` is as below. */
bool ck_compile_key(struct ck_arena *arena, const struct ck_compile *compile, struct ck_digest *key,
                    ck_inputs *inputs, const char **why);

/* On a miss, `*why` names the file that changed, or is NULL if these settings were never seen. */
bool ck_compile_find(struct ck_arena *arena, const struct ck_compile *compile, struct ck_result *result,
                     ck_inputs *inputs, const char **why);

/* Hashes the files that a compile begun at `started` has read. Fails if one has changed since. */
bool ck_compile_inputs(struct ck_arena *arena, const struct ck_compile *compile, ck_strings paths,
                       struct timespec started, ck_inputs *inputs);

/* False if it would not be safe to. */
bool ck_compile_store(struct ck_arena *arena, const struct ck_compile *compile, ck_inputs inputs,
                      struct timespec started, struct ck_result result);

/* The names in a text's #include and __has_include, whether or not they are compiled. */
ck_strings ck_included_names(struct ck_arena *arena, const char *text);

#endif
