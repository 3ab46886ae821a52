/* The host's compiler, which preprocesses for nvcc and reads the headers under "host_header". */
#ifndef HOST_COMPILER_H
#define HOST_COMPILER_H

#include "frontend/toolchain.h"

/* The one that an option or a variable names; NULL if none does. Fails if it does not exist. */
bool host_compiler_named(const struct toolchain *toolchain, const char **path);

/* Sets `toolchain->host_compiler` and `host_folders`, unless nvcc has chosen one already. */
bool host_compiler_open(struct toolchain *toolchain);

/* Runs a preprocessor's command on an empty file, and adds the folders that it searches when no variable adds
 * any. Each is added as it is named, and by its real path. */
bool host_compiler_list_folders(struct toolchain *toolchain, ck_strings command, ck_strings environment,
                                ck_strings *folders);

#endif
