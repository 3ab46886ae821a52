#include "frontend/nvcc_probe.h"

#include "frontend/dryrun.h"
#include "frontend/environment.h"
#include "frontend/host_compiler.h"
#include "frontend/ptxas.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

#define WAYS_TO_A_HOST_COMPILER "install one, name it with --host-compiler, or use --compiler nvrtc"

static bool check_shell_safe(const char *path)
{
    return !strpbrk(path, SHELL_SPECIALS) ||
           ck_error("nvcc would hand the path %s to a shell: move it, or use --compiler nvrtc", path);
}

/* If the user names none, the choice is left to nvcc, its profile or its wrapper. */
static bool add_host_compiler(struct toolchain *toolchain)
{
    const char *path;
    if (!host_compiler_named(toolchain, &path))
        return ck_error("%s: " WAYS_TO_A_HOST_COMPILER, cukiln_error_message());
    if (path)
        ck_strings_extend(toolchain->arena, &toolchain->nvcc, CK_STRINGS("-ccbin", path));
    const char *likely = path ? path : ck_find_program(toolchain->arena, "gcc");
    if (likely)
        toolchain_pass_variables(toolchain, likely);
    return !path || check_shell_safe(path);
}

static bool find_nvcc(struct toolchain *toolchain)
{
    struct ck_arena *arena = toolchain->arena;
    const struct ck_toolkit *toolkit = &toolchain->toolkit;
    const char *nvcc = toolkit->nvcc.items[0];
    if (!ck_find_program(arena, nvcc))
        return ck_error("%s (by %s) is not a CUDA toolkit%s", toolkit->root, toolkit->found_by,
                        ck_file_exists(ck_toolkit_ptxas(arena, toolkit))
                            ? " with nvcc: it has no bin/nvcc"
                            : ": it has no bin/nvcc and no bin/ptxas");
    const char *profile = ck_path_join(arena, ck_path_folder(arena, nvcc), "nvcc.profile");
    toolchain_watch(toolchain, nvcc, "nvcc");
    toolchain_watch(toolchain, profile, NULL);
    /* The flags in CUDACXX may name a file of options, which nvcc reads and does not report. */
    toolchain->always_ask |= !ck_file_exists(profile) || toolkit->nvcc.count > 1;
    ck_strings_extend(arena, &toolchain->nvcc, toolkit->nvcc);
    return check_shell_safe(nvcc) && add_host_compiler(toolchain);
}

static bool ask_nvcc(struct toolchain *toolchain, const char *flag,
                     bool (*is_whole)(const struct ck_outcome *), struct ck_outcome *outcome)
{
    ck_strings command = ck_strings_concat(toolchain->arena, toolchain->toolkit.nvcc, CK_STRINGS(flag));
    if (toolchain_ask_plainly(toolchain, command, is_whole, outcome))
        return true;
    return toolchain->always_ask &&
           ck_error("%s\nif that is a wrapper which needs variables of yours, pass them with --keep-env",
                    cukiln_error_message());
}

/* A wrapper may export variables for the host compiler, which a dry run does not show. nvcc starts that
 * compiler through a shell, and the shell is asked for them. */
static bool learn_wrappers_variables(struct toolchain *toolchain, struct ck_hasher *key)
{
    static const char *const names[] = {"CPATH", "CPLUS_INCLUDE_PATH", "GCC_EXEC_PREFIX", "COMPILER_PATH",
                                        "SOURCE_DATE_EPOCH"};
    struct ck_arena *arena = toolchain->arena;
    ck_strings command = ck_strings_concat(
        arena, toolchain->nvcc, CK_STRINGS("-E", "-x", "cu", "/dev/null", "-Xcompiler=--version,$(env>&2)"));
    struct ck_outcome outcome;
    if (!toolchain_ask_plainly(toolchain, command, NULL, &outcome))
        return false;
    const char *said = ck_format(arena, "\n%s", outcome.err.data);
    for (size_t i = 0; i < CK_COUNT(names); i++) {
        const char *line = strstr(said, ck_format(arena, "\n%s=", names[i]));
        if (!line)
            continue;
        const char *entry = ck_copy(arena, line + 1, strcspn(line + 1, "\n"));
        environment_set(arena, &toolchain->environment, entry);
        ck_hash_string(key, entry);
    }
    return true;
}

static bool ask_for_tools(struct toolchain *toolchain, struct dryrun *dryrun, struct ck_hasher *key)
{
    struct ck_outcome help;
    if (!ask_nvcc(toolchain, "--help", NULL, &help))
        return false;
    toolchain->nvcc_takes_seed = strstr(help.out.data, "--frandom-seed") != NULL;
    if ((!toolchain->always_ask || learn_wrappers_variables(toolchain, key)) &&
        dryrun_ask(toolchain, NULL, (ck_strings){0}, dryrun))
        return true;
    if (!ck_strings_have(toolchain->nvcc, "-ccbin") && !ck_find_program(toolchain->arena, "gcc"))
        ck_error("nvcc needs a host C++ compiler, and there is no gcc: " WAYS_TO_A_HOST_COMPILER);
    return false;
}

/* The host compiler is asked on every build, since it is often a wrapper, such as ccache. Under -### it
 * prints its version and, indented, the command that would do the work. */
static bool probe_host_compiler(struct toolchain *toolchain, const struct dryrun *dryrun,
                                struct ck_hasher *key)
{
    struct ck_arena *arena = toolchain->arena;
    const char *host = dryrun->preprocessor.items[0];
    struct ck_outcome outcome;
    const struct ck_command command = {CK_STRINGS(host, "-###", "-E", "-x", "c++", "/dev/null"),
                                       dryrun->environment, .folder = "/"};
    if (!ck_run_command(arena, &command, &outcome))
        return ck_error("%s\n%s", cukiln_error_message(), outcome.err.data);
    ck_hash_string(key, outcome.err.data);
    ck_hash_string(&toolchain->history, outcome.err.data);

    ck_strings programs = {0};
    ck_strings_add(arena, &programs, host);
    const char *line = strstr(outcome.err.data, "\n /");
    ck_strings words = {0};
    if (line && ck_split_words(arena, ck_copy(arena, line + 1, strcspn(line + 1, "\n")), &words))
        ck_strings_add(arena, &programs, words.items[0]);
    for (size_t i = 0; i < programs.count; i++) {
        toolchain_watch(toolchain, programs.items[i], NULL);
        toolchain_hash_file(toolchain, key, programs.items[i]);
    }
    if (!toolchain_ask_plainly(toolchain, CK_STRINGS(host, "--version"), NULL, &outcome))
        return false;
    json_object_set_new(toolchain->record, "host_compiler",
                        json_lenient(ck_copy(arena, outcome.out.data, strcspn(outcome.out.data, "\n"))));
    return true;
}

/* Those that the preprocessor searches when the user adds none. nvcc's profile adds its folders to two
 * variables, which may hold the user's too. */
static bool probe_system_folders(struct toolchain *toolchain, const struct dryrun *dryrun)
{
    static const char *const variables[] = {"INCLUDES", "SYSTEM_INCLUDES"};
    struct ck_arena *arena = toolchain->arena;
    toolchain->host_compiler = dryrun->preprocessor.items[0];
    ck_strings command = CK_STRINGS(toolchain->host_compiler, "-xc++");
    for (size_t i = 0; i < CK_COUNT(variables); i++) {
        const char *all = environment_get(dryrun->environment, variables[i]);
        const char *users = environment_get(toolchain->environment, variables[i]);
        if (all)
            ck_split_words(
                arena,
                ck_copy(arena, all, strlen(all) - (users && ck_ends_with(all, users) ? strlen(users) : 0)),
                &command);
    }
    if (!host_compiler_list_folders(toolchain, command, dryrun->environment, &toolchain->system_folders))
        return false;
    toolchain->host_folders = toolchain->system_folders;
    return true;
}

/* cicc has no --version, but puts its version at the top of the PTX of an empty source. */
static bool probe_cicc(struct toolchain *toolchain, const struct dryrun *dryrun, struct ck_hasher *key)
{
    struct ck_arena *arena = toolchain->arena;
    const char *cicc = dryrun->cicc.items[0];
    const char *library = ck_format(arena, "%s/../lib64/libnvvm.so.4", ck_path_folder(arena, cicc));
    toolchain_watch(toolchain, cicc, "cicc");
    toolchain_watch(toolchain, library, NULL);
    toolchain_watch(toolchain, dryrun->libdevice, NULL);
    toolchain_hash_file(toolchain, key, library);

    struct ck_command command = {
        .environment = dryrun->environment, .input_file = "unit.cup", .output_file = "unit.ptx"};
    ck_strings_extend(arena, &command.arguments, dryrun->cicc);
    ck_strings_extend(arena, &command.arguments, CK_STRINGS(command.input_file, "-o", command.output_file));
    struct ck_outcome outcome;
    if (!toolchain_ask(toolchain, &command, has_nvidia_version, &outcome))
        return false;
    ck_hash_string(key, outcome.out.data);
    json_object_set_new(toolchain->record, "cicc", json_string(nvidia_version(arena, outcome.out.data)));
    return true;
}

static bool probe_nvcc_itself(struct toolchain *toolchain)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_outcome outcome;
    if (!ask_nvcc(toolchain, "--version", has_nvidia_version, &outcome))
        return false;
    json_object_set_new(toolchain->record, "nvcc", json_string(nvidia_version(arena, outcome.out.data)));
    json_object_update(toolchain->record, nvcc_environment_record(arena, &toolchain->toolkit));
    return true;
}

static void describe(struct toolchain *toolchain)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_toolkit *toolkit = &toolchain->toolkit;
    if (!ck_file_exists(ck_toolkit_ptxas(arena, toolkit))) /* nvcc is a wrapper */
        toolkit->root = ck_path_folder(arena, ck_path_folder(arena, toolchain->ptxas));
    toolchain->summary =
        ck_format(arena, "nvcc %s in %s (by %s), with %s", json_text(toolchain->record, "nvcc"),
                  toolkit->root, toolkit->found_by, json_text(toolchain->record, "host_compiler"));
    const char *cicc = json_text(toolchain->record, "cicc");
    if (release_number(cicc) > toolchain->version)
        toolchain->problem = ck_format(
            arena,
            "the toolkit is mixed: its cicc (NVVM) %s is newer than its ptxas %s, which refuses newer PTX; "
            "with pip, pin nvidia-nvvm to the version of nvidia-cuda-nvcc",
            cicc, json_text(toolchain->record, "ptxas"));
}

bool nvcc_probe(struct toolchain *toolchain)
{
    struct dryrun dryrun;
    struct ck_hasher key = ck_hasher();
    if (!find_nvcc(toolchain) || !ask_for_tools(toolchain, &dryrun, &key) || !probe_nvcc_itself(toolchain) ||
        !ptxas_open(toolchain, dryrun.ptxas.items[0]) || !probe_cicc(toolchain, &dryrun, &key) ||
        !probe_host_compiler(toolchain, &dryrun, &key) || !probe_system_folders(toolchain, &dryrun))
        return false;
    ck_hash_digest(&key, toolchain->kept_variables);
    toolchain->compiler_key = ck_hash_end(&key);
    describe(toolchain);
    return true;
}
