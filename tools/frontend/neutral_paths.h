/* A file's absolute path would ship in __FILE__ and in line information, and tell where the builder's home
 * is. So cicc gets a neutral name for it: its path from the project's root, or else one such as
 * "$outside/cutlass/gemm.h". */
#ifndef NEUTRAL_PATHS_H
#define NEUTRAL_PATHS_H

#include "support/arena.h"

#define OUTSIDE_MARK "$outside"

struct neutral_path {
    const char *real;
    const char *neutral;
    bool is_in_code; /* __FILE__ has put it in a string */
};

struct neutral_paths {
    const char *root;   /* absolute */
    ck_strings folders; /* the search path */
    CK_LIST(struct neutral_path *) list;
};

struct neutral_paths neutral_paths_start(struct ck_arena *arena, const char *root, ck_strings search_path);

/* Whether the path says something about this machine. Those below /proc/self do not. */
bool path_is_private(const char *path);

/* A private path's entry, which is made when it is first asked for. No two files get one name. */
struct neutral_path *neutral_path_for(struct ck_arena *arena, struct neutral_paths *paths, const char *path);

/* A compiler's messages, with the real paths of the files outside the root. */
const char *with_real_paths(struct ck_arena *arena, const struct neutral_paths *paths, const char *log);

#endif
