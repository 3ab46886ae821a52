/* What to build, from a project file and the command line. It needs no toolkit. */
#ifndef PROJECT_H
#define PROJECT_H

#include "cache/inputs.h"
#include "command/json.h"
#include "command/options.h"
#include "pack/pack.h"
#include "pack/ptx.h"
#include "project/targets.h"

/* These follow the order of their options' choices. */
enum compiler {
    COMPILER_NVCC,
    COMPILER_NVRTC
};

enum embedding {
    EMBED_ARRAY,
    EMBED_INCBIN,
    EMBED_FILE
};

enum cubins {
    CUBINS_UNSET = -1,
    CUBINS_BEST_TIER,
    CUBINS_EVERY_TIER
};

struct tier_define {
    cukiln_tier tier;
    const char *define;
};

/* What a project, an area and the command line can each set. */
struct settings {
    struct matrix matrix;
    enum cubins cubins;
    ck_strings include;
    ck_strings system_include; /* from -isystem among the flags; searched after the others */
    ck_strings preinclude;     /* from -include among the flags */
    ck_strings define;         /* a list of macros, with each -U among the flags in its place */
    ck_strings flags;
    ck_strings warnings; /* about flags that nvcc would read otherwise */
    CK_LIST(struct tier_define) tier_define;
};

struct area_spec {
    const char *name;
    const char *source;
    struct settings own;      /* what the area itself sets */
    struct settings settings; /* with the project's merged in */
    ck_instances instances;
};

/* Relative paths in it start at `root`, so they are the same in every checkout. */
struct project {
    const char *file; /* NULL if sources were named */
    const char *root;
    const char *name;
    enum compiler compiler;
    enum embedding embedding;
    enum ck_compression compression;
    uint32_t min_driver;
    bool only_used_tiers; /* --sms native, for a quick edit loop */
    struct settings settings;
    CK_LIST(struct area_spec) areas;
};

/* Returns the exit status, having printed any failure. */
enum exit_status project_load(struct ck_arena *arena, const struct arguments *arguments,
                              struct project *project);

bool area_is_ptx(const struct area_spec *area);

/* project_file.c */
bool project_file_read(struct ck_arena *arena, struct project *project);

/* settings.c */

/* Adds `more` to `settings`: its targets replace, and its other lists add. */
void settings_merge(struct ck_arena *arena, struct settings *settings, const struct settings *more);
bool settings_add_define(struct ck_arena *arena, ck_strings *list, const char *define);

/* Moves paths and macros to their own lists, and refuses what cukiln must control or a shell would run. */
bool settings_add_flags(struct ck_arena *arena, struct settings *settings, ck_strings flags);

/* The include folders, in the order in which they are searched. */
ck_strings settings_search_path(struct ck_arena *arena, const struct settings *settings);

/* recipe.c */

ck_strings area_macros(struct ck_arena *arena, const struct area_spec *area, cukiln_tier tier);

/* The settings that a manifest records of the table, and of an area. */
json_t *project_recipe(struct ck_arena *arena, const struct project *project);
json_t *area_recipe(struct ck_arena *arena, const struct area_spec *area);

/* Adds "inputs", and "clean_inputs" for those that were saved with CRLF, a byte-order mark or no final
 * newline. Headers below `system_folders` are the toolchain's, and are left out. */
void recipe_add_inputs(struct ck_arena *arena, const char *root, const struct area_spec *area,
                       ck_inputs inputs, ck_strings system_folders, json_t *json);

/* The path that a name among "inputs" stands for. */
const char *local_path(struct ck_arena *arena, const struct area_spec *area, const char *portable);

#endif
