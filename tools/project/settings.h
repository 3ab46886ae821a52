/* What a project, an area and the command line can each set. */
#ifndef SETTINGS_H
#define SETTINGS_H

#include "project/targets.h"

enum cubins {
    CUBINS_UNSET = -1,
    CUBINS_BEST_TIER,
    CUBINS_EVERY_TIER
};

struct tier_define {
    cukiln_tier tier;
    const char *define;
};

struct settings {
    struct matrix matrix;
    enum cubins cubins;
    ck_strings include;
    ck_strings system_include; /* from -isystem among the flags; searched after the others */
    ck_strings preinclude;     /* from -include among the flags */
    ck_strings define;         /* a list of macros, with each -U among the flags in its place */
    ck_strings flags;
    ck_strings host_header;          /* as NAME_launch.h includes them */
    ck_strings searched_by_variable; /* the folders in CPATH and its kin, if nvcc is the compiler */
    ck_strings options_files;        /* that the flags came from; these paths start at the working folder */
    CK_LIST(struct tier_define) tier_define;
};

/* Adds `more` to `settings`: its targets replace, and its other lists add. */
void settings_merge(struct ck_arena *arena, struct settings *settings, const struct settings *more);
bool settings_add_define(struct ck_arena *arena, ck_strings *list, const char *define);

/* Reads flags as nvcc does. It moves paths and macros to their own lists, and refuses what cukiln must
 * control or a shell would run. */
bool settings_add_flags(struct ck_arena *arena, struct settings *settings, ck_strings flags);

/* The same, where the relative path of an options file starts at `folder`. */
bool settings_add_flags_in(struct ck_arena *arena, struct settings *settings, ck_strings flags,
                           const char *folder);

/* The flags in a variable such as NVCC_APPEND_FLAGS, but for -ccbin. The second gives that value, or NULL. */
bool settings_of_variable(struct ck_arena *arena, const char *name, struct settings *settings);
const char *host_compiler_in_variable(struct ck_arena *arena, const char *name);

/* The include folders, in the order in which they are searched. */
ck_strings settings_search_path(struct ck_arena *arena, const struct settings *settings);

#endif
