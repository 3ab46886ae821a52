/* A compilation database, by which clangd and other tools on clang read the .cu files as a build does. */
#ifndef COMPILE_COMMANDS_H
#define COMPILE_COMMANDS_H

#include "project/project.h"

/* A source is read at one tier. */
struct compiled_area {
    const struct area_spec *spec;
    cukiln_tier tier;
};

struct compile_commands {
    const char *root;    /* of the project */
    const char *toolkit; /* its root */
    CK_LIST(struct compiled_area) areas;
};

/* If the file exists, its entries for other sources stay. */
bool compile_commands_write(struct ck_arena *arena, const struct compile_commands *commands,
                            const char *path);

#endif
