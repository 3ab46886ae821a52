#include "nvrtc/toolkit.h"

#include "support/file.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

static bool has_ptxas(struct ck_arena *arena, const char *root)
{
    return ck_file_exists(ck_path_join(arena, root, "bin/ptxas"));
}

/* pip puts a toolkit in nvidia/cu13 below its target folder, which in an environment is site-packages. */
static const char *find_below(struct ck_arena *arena, const char *root)
{
    static const char *const way_down[] = {"lib", "python", "site-packages", "nvidia", "cu"};
    for (size_t i = 0; i < CK_COUNT(way_down) && !has_ptxas(arena, root); i++) {
        const ck_strings names = ck_list_folder(arena, root);
        const bool last = i + 1 == CK_COUNT(way_down);
        const char *next = root;
        for (size_t j = 0; j < names.count; j++) {
            const char *folder = ck_path_join(arena, root, names.items[j]);
            if (next == root && ck_starts_with(names.items[j], way_down[i]) &&
                (!last || has_ptxas(arena, folder)))
                next = folder;
        }
        root = next;
    }
    return has_ptxas(arena, root) ? root : NULL;
}

static bool by_root(struct ck_arena *arena, const char *root, const char *found_by,
                    struct ck_toolkit *toolkit)
{
    const char *real = ck_path_real(arena, root);
    if (!real)
        return ck_error("%s is %s, which does not exist", found_by, root);
    const char *below =
        ck_file_exists(ck_path_join(arena, real, "bin/nvcc")) ? NULL : find_below(arena, real);
    *toolkit = (struct ck_toolkit){.root = below ? below : real, .found_by = found_by};
    ck_strings_add(arena, &toolkit->nvcc, ck_path_join(arena, toolkit->root, "bin/nvcc"));
    return true;
}

static bool has_profile_beside(struct ck_arena *arena, const char *program)
{
    return ck_file_exists(ck_path_join(arena, ck_path_folder(arena, program), "nvcc.profile"));
}

/* `command` is a program, or a program and its first flags. nvcc looks for its profile beside the path that
 * it was started by, so a link to it is followed. A link to ccache or the like must keep its name. */
static bool by_program(struct ck_arena *arena, const char *command, const char *found_by,
                       struct ck_toolkit *toolkit)
{
    ck_strings words = {0};
    if (ck_find_program(arena, command) || !ck_split_words(arena, command, &words) || words.count == 0) {
        words.count = 0;
        ck_strings_add(arena, &words, command);
    }
    const char *program = ck_find_program(arena, words.items[0]);
    const char *real = program ? ck_path_real(arena, program) : NULL;
    if (!real)
        return ck_error("%s is %s, which is not a program", found_by, command);
    const bool ptxas = ck_ends_with(real, "/ptxas");
    const bool same_name = strcmp(ck_path_name(real), ck_path_name(program)) == 0;
    words.items[0] = same_name || has_profile_beside(arena, real) ? real : program;
    const char *root = ck_path_folder(arena, ck_path_folder(arena, words.items[0]));
    if (ptxas)
        return by_root(arena, root, found_by, toolkit);
    *toolkit = (struct ck_toolkit){root, words, found_by};
    return true;
}

/* pip puts the command in bin, below the folder of an environment, a user or a --target. Only a toolkit
 * beside cukiln's own package counts, so that one cannot replace PATH's for a cukiln that pip did not
 * install. */
static bool by_pip(struct ck_arena *arena, struct ck_toolkit *toolkit)
{
    const char *program = ck_path_real(arena, "/proc/self/exe");
    if (!program)
        return false;
    const char *prefix = ck_path_folder(arena, ck_path_folder(arena, program));
    const char *libraries = ck_path_join(arena, prefix, "lib");
    ck_strings sites = {0};
    ck_strings_add(arena, &sites, prefix);
    const ck_strings names = ck_list_folder(arena, libraries);
    for (size_t i = 0; i < names.count; i++) {
        if (ck_starts_with(names.items[i], "python")) {
            ck_strings_add(arena, &sites, ck_format(arena, "%s/%s/site-packages", libraries, names.items[i]));
            ck_strings_add(arena, &sites, ck_format(arena, "%s/%s/dist-packages", libraries, names.items[i]));
        }
    }
    for (size_t i = 0; i < sites.count; i++) {
        if (!ck_file_exists(ck_path_join(arena, sites.items[i], "cukiln/__init__.py")))
            continue;
        const char *root = find_below(arena, ck_path_join(arena, sites.items[i], "nvidia"));
        if (root)
            return by_root(arena, root, "pip's environment", toolkit);
    }
    return false;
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
    return by_pip(arena, toolkit) || by_program(arena, "nvcc", "PATH", toolkit) ||
           by_program(arena, "ptxas", "PATH", toolkit) ||
           by_root(arena, "/usr/local/cuda", "its usual place", toolkit) ||
           ck_error("no CUDA toolkit found: put nvcc on PATH, set CUDA_HOME, or give --toolkit DIR");
}

const char *ck_toolkit_ptxas(struct ck_arena *arena, const struct ck_toolkit *toolkit)
{
    return ck_path_join(arena, ck_path_folder(arena, toolkit->nvcc.items[0]), "ptxas");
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
