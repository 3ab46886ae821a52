#include "frontend/host_compiler.h"

#include "frontend/environment.h"
#include "frontend/preprocessed.h"
#include "project/nvcc_environment.h"
#include "project/settings.h"
#include "support/path.h"

#include <stdlib.h>
#include <string.h>

/* nvcc takes its last -ccbin. The option and CUDAHOSTCXX stand for one on its command line. */
bool host_compiler_named(const struct toolchain *toolchain, const char **path)
{
    struct ck_arena *arena = toolchain->arena;
    const char *const sources[][2] = {
        {APPEND_VARIABLE, host_compiler_in_variable(arena, APPEND_VARIABLE)},
        {"--host-compiler", toolchain->request.host_compiler},
        {"CUDAHOSTCXX", getenv("CUDAHOSTCXX")},
        {PREPEND_VARIABLE, host_compiler_in_variable(arena, PREPEND_VARIABLE)},
        {"NVCC_CCBIN", getenv("NVCC_CCBIN")},
    };
    *path = NULL;
    for (size_t i = 0; i < CK_COUNT(sources); i++) {
        const char *name = sources[i][1];
        if (!name || !*name)
            continue;
        *path = ck_find_program(arena, name);
        if (!*path) /* nvcc also takes the folder that holds gcc */
            *path = ck_find_program(arena, ck_format(arena, "%s/gcc", name));
        return *path || ck_error("there is no host compiler %s, which %s names", name, sources[i][0]);
    }
    return true;
}

static bool has_search_path(const struct ck_outcome *outcome)
{
    return strstr(outcome->err.data, "End of search list.") != NULL;
}

bool host_compiler_list_folders(struct toolchain *toolchain, ck_strings command, ck_strings environment,
                                ck_strings *folders)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_command run = {.folder = "/"};
    ck_strings_extend(arena, &run.arguments, command);
    ck_strings_extend(arena, &run.arguments, CK_STRINGS("-E", "-Wp,-v", "/dev/null"));
    ck_strings_extend(arena, &run.environment, environment);
    environment_set(arena, &run.environment, "CPATH=");
    environment_set(arena, &run.environment, "CPLUS_INCLUDE_PATH=");
    environment_set(arena, &run.environment, "C_INCLUDE_PATH=");
    struct ck_outcome outcome;
    struct ck_trace trace = {0};
    if (!toolchain_ask(toolchain, &run, has_search_path, &outcome))
        return false;
    preprocessed_read_log(arena, outcome.err.data, &trace);
    for (size_t i = 0; i < trace.folders.count; i++) {
        const char *real = ck_path_real(arena, trace.folders.items[i]);
        ck_strings_add(arena, folders, ck_path_tidy(arena, trace.folders.items[i]));
        if (real)
            ck_strings_add(arena, folders, real);
    }
    return true;
}

bool host_compiler_open(struct toolchain *toolchain)
{
    static const char *const usual[] = {"cc", "gcc", "clang"};
    const char *path;
    if (toolchain->host_compiler)
        return true;
    if (!host_compiler_named(toolchain, &path))
        return false;
    for (size_t i = 0; !path && i < CK_COUNT(usual); i++)
        path = ck_find_program(toolchain->arena, usual[i]);
    if (!path)
        return ck_error("\"host_header\" needs a C compiler to read it, and there is no cc, gcc or clang: "
                        "name one with --host-compiler");
    toolchain->host_compiler = path;
    toolchain_watch(toolchain, path, NULL);
    toolchain_pass_variables(toolchain, path);
    ck_strings *folders = &toolchain->host_folders;
    ck_strings_extend(toolchain->arena, folders, toolchain->system_folders);
    /* C++ searches all the folders that C does, but it may not be installed. */
    return host_compiler_list_folders(toolchain, CK_STRINGS(path, "-xc++"), toolchain->environment,
                                      folders) ||
           host_compiler_list_folders(toolchain, CK_STRINGS(path, "-xc"), toolchain->environment, folders);
}
