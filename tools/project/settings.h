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
    ck_strings host_header; /* as NAME_launch.h includes them */
    ck_strings warnings;    /* about flags that nvcc would read otherwise */
    CK_LIST(struct tier_define) tier_define;
};

/* Adds `more` to `settings`: its targets replace, and its other lists add. */
void settings_merge(struct ck_arena *arena, struct settings *settings, const struct settings *more);
bool settings_add_define(struct ck_arena *arena, ck_strings *list, const char *define);

/* Moves paths and macros to their own lists, and refuses what cukiln must control or a shell would run. */
bool settings_add_flags(struct ck_arena *arena, struct settings *settings, ck_strings flags);

/* The include folders, in the order in which they are searched. */
ck_strings settings_search_path(struct ck_arena *arena, const struct settings *settings);

#endif
