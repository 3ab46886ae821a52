#include "project/nvcc_environment.h"

#include "support/path.h"

#include <stdlib.h>
#include <string.h>

static const char *const folder_lists[] = {"CPATH", "CPLUS_INCLUDE_PATH", "C_INCLUDE_PATH"};
static const char *const others[] = {"COMPILER_PATH", "CUDAFE_FLAGS",   "GCC_EXEC_PREFIX", "INCLUDES",
                                     "NVLINK_FLAGS",  "NVVM_FLAGS",     "NV_NVVM_VERSION", "OCG_FLAGS",
                                     "PTXAS_FLAGS",   "SYSTEM_INCLUDES"};

/* As for the preprocessor, an empty item is the working folder. */
static ck_strings folders_in(struct ck_arena *arena, const char *name)
{
    ck_strings folders = {0};
    const char *value = getenv(name);
    const char *here = value && *value ? ck_path_real(arena, ".") : NULL;
    for (char *rest = here ? ck_format(arena, "%s", value) : NULL, *item; (item = strsep(&rest, ":"));)
        ck_strings_add(arena, &folders, ck_path_tidy(arena, ck_path_join(arena, here, item)));
    return folders;
}

ck_strings nvcc_environment(struct ck_arena *arena)
{
    ck_strings entries = {0};
    for (size_t i = 0; i < CK_COUNT(folder_lists); i++) {
        const char *value = ck_strings_join(arena, folders_in(arena, folder_lists[i]), ":");
        if (*value)
            ck_strings_add(arena, &entries, ck_format(arena, "%s=%s", folder_lists[i], value));
    }
    for (size_t i = 0; i < CK_COUNT(others); i++) {
        const char *value = getenv(others[i]);
        if (value && *value)
            ck_strings_add(arena, &entries, ck_format(arena, "%s=%s", others[i], value));
    }
    return entries;
}

ck_strings nvcc_environment_folders(struct ck_arena *arena)
{
    ck_strings folders = {0};
    for (size_t i = 0; i < CK_COUNT(folder_lists); i++)
        ck_strings_extend(arena, &folders, folders_in(arena, folder_lists[i]));
    return folders;
}
