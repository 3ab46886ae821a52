#include "rtc/toolkit.h"

#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>
#include <sys/utsname.h>

static bool by_root(struct ck_arena *arena, const char *root, const char *found_by,
                    struct ck_toolkit *toolkit)
{
    const char *real = ck_path_real(arena, root);
    if (!real)
        return ck_error("%s is %s, which does not exist", found_by, root);
    *toolkit = (struct ck_toolkit){real, ck_path_join(arena, real, "bin/nvcc"), found_by};
    return true;
}

/* nvcc looks for its parts beside the path that it was started by, so a link to it must be followed. */
static bool by_program(struct ck_arena *arena, const char *name, const char *found_by,
                       struct ck_toolkit *toolkit)
{
    const char *program = ck_find_program(arena, name);
    const char *real = program ? ck_path_real(arena, program) : NULL;
    if (!real)
        return ck_error("%s is %s, which is not a program", found_by, name);
    if (!by_root(arena, ck_path_folder(arena, ck_path_folder(arena, real)), found_by, toolkit))
        return false;
    if (!ck_ends_with(real, "/ptxas"))
        toolkit->nvcc = real;
    return true;
}

bool ck_toolkit_find(struct ck_arena *arena, const char *given, struct ck_toolkit *toolkit)
{
    if (given)
        return by_root(arena, given, "--toolkit", toolkit);
    static const char *const variables[] = {"CUDACXX", "CUDA_HOME", "CUDA_PATH"};
    for (size_t i = 0; i < CK_COUNT(variables); i++) {
        const char *value = secure_getenv(variables[i]);
        if (value && *value)
            return (i == 0 ? by_program : by_root)(arena, value, variables[i], toolkit);
    }
    return by_program(arena, "nvcc", "PATH", toolkit) || by_program(arena, "ptxas", "PATH", toolkit) ||
           by_root(arena, "/usr/local/cuda", "its usual place", toolkit) ||
           ck_error("no CUDA toolkit found: put nvcc on PATH, set CUDA_HOME, or give --toolkit DIR");
}

const char *ck_toolkit_ptxas(struct ck_arena *arena, const struct ck_toolkit *toolkit)
{
    return ck_path_join(arena, ck_path_folder(arena, toolkit->nvcc), "ptxas");
}

const char *ck_toolkit_nvrtc(struct ck_arena *arena, const struct ck_toolkit *toolkit)
{
    struct utsname system;
    uname(&system);
    const char *folders[] = {"lib64", "lib", ck_format(arena, "lib/%s-linux-gnu", system.machine)};
    const char *names[] = {"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12"};
    const char *found = NULL;
    for (size_t i = 0; !found && i < CK_COUNT(folders) * CK_COUNT(names); i++)
        found = ck_path_real(arena, ck_format(arena, "%s/%s/%s", toolkit->root, folders[i / CK_COUNT(names)],
                                              names[i % CK_COUNT(names)]));
    return found;
}

ck_strings ck_toolkit_include(struct ck_arena *arena, const char *nvrtc)
{
    ck_strings folders = {0};
    const char *above = ck_path_folder(arena, nvrtc);
    for (int level = 0; level < 2 && folders.count == 0; level++) { /* a distribution's lies one deeper */
        above = ck_path_folder(arena, above);
        if (ck_file_exists(ck_path_join(arena, above, "include/cuda_fp16.h")))
            ck_strings_add(arena, &folders, ck_path_join(arena, above, "include"));
    }
    if (folders.count && ck_file_exists(ck_path_join(arena, above, "include/cccl")))
        ck_strings_add(arena, &folders, ck_path_join(arena, above, "include/cccl"));
    return folders;
}
