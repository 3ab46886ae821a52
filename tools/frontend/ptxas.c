#include "frontend/ptxas.h"

#include "frontend/dryrun.h"
#include "report/console.h"
#include "support/path.h"

#include <string.h>

#define TARGET_FLAG "-arch="
#define WAY_TO_LINK                                                                                       \
    "list the file that defines it among the area's CUDA sources, which are then linked (on the command " \
    "line, add --link; in CMake, write AREA name SOURCE a.cu b.cu), or #include that file"

/* The help lists its options in order, so this one shows that the targets before it are all there. */
static bool is_whole_help(const struct ck_outcome *outcome)
{
    return strstr(outcome->out.data, "\n--version") != NULL;
}

bool ptxas_open(struct toolchain *toolchain, const char *path)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_outcome version;
    struct ck_outcome help;
    toolchain->ptxas = path;
    toolchain_watch(toolchain, path, "ptxas");
    if (!toolchain_ask_plainly(toolchain, CK_STRINGS(path, "--version"), has_nvidia_version, &version) ||
        !toolchain_ask_plainly(toolchain, CK_STRINGS(path, "--help"), is_whole_help, &help))
        return false;
    const char *number = nvidia_version(arena, version.out.data);
    toolchain->version = release_number(number);
    json_object_set_new(toolchain->record, "ptxas", json_string(number));

    /* Unlike nvcc's list, this one says which SMs have a and f targets. */
    cukiln_tier tier;
    for (const char *at = help.out.data; (at = strstr(at, "'sm_")); at++)
        if (ck_target_parse((struct ck_span){at + 1, strcspn(at + 1, "'")}, &tier) == CUKILN_OK)
            tier_list_add(arena, &toolchain->targets, tier);

    struct ck_hasher key = ck_hasher();
    ck_hash_digest(&key, toolchain->kept_variables);
    ck_hash_string(&key, version.out.data);
    toolchain_hash_file(toolchain, &key, path);
    toolchain->ptxas_key = ck_hash_end(&key);
    return toolchain->targets.count > 0 || ck_error("%s --help lists no targets", path);
}

bool ptxas_open_toolkits(struct toolchain *toolchain)
{
    struct ck_arena *arena = toolchain->arena;
    struct ck_toolkit *toolkit = &toolchain->toolkit;
    const char *path = ck_find_program(arena, ck_toolkit_ptxas(arena, toolkit));
    if (!path &&
        ck_find_program(arena, toolkit->nvcc.items[0])) { /* a wrapper, which knows where the rest is */
        struct dryrun dryrun;
        toolchain->nvcc = toolkit->nvcc;
        toolchain->always_ask = true;
        if (!dryrun_ask(toolchain, NULL, (ck_strings){0}, &dryrun))
            return false;
        toolchain->nvcc = (ck_strings){0};
        path = dryrun.ptxas.items[0];
        toolkit->root = ck_path_folder(arena, ck_path_folder(arena, path));
    }
    if (!path)
        return ck_error("%s (by %s) is not a CUDA toolkit: it has no bin/ptxas", toolkit->root,
                        toolkit->found_by);
    const ck_strings flags = {toolkit->nvcc.items + 1, toolkit->nvcc.count - 1, 0};
    if (flags.count > 0)
        remark(REMARK_WARNING,
               "CUDACXX has flags for nvcc, which this build does not use, so it leaves out %s: "
               "give any that it needs after --",
               ck_strings_join(arena, flags, " "));
    return ptxas_open(toolchain, path);
}

const cukiln_tier *newest_target(const struct toolchain *toolchain)
{
    return &toolchain->targets.items[toolchain->targets.count - 1];
}

ck_strings ptxas_flags_from_nvcc(struct ck_arena *arena, ck_strings command)
{
    ck_strings flags = {0};
    for (size_t i = 1; i < command.count; i++)
        ck_strings_add(arena, &flags,
                       ck_starts_with(command.items[i], TARGET_FLAG) ? TARGET_FLAG : command.items[i]);
    return flags;
}

ck_strings ptxas_flags_from_table(struct ck_arena *arena, ck_strings flags, enum ck_flag_rule rule,
                                  ck_strings *unused)
{
    return ck_strings_concat(arena, CK_STRINGS(TARGET_FLAG, "-m64"),
                             ck_ptxas_flags(arena, flags, rule, unused));
}

ck_strings command_for_target(struct ck_arena *arena, ck_strings flags, cukiln_tier target)
{
    ck_strings words = {0};
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        if (strcmp(flag, TARGET_FLAG) == 0 || ck_starts_with(flag, "--arch="))
            flag = ck_format(arena, "%.*s=sm_%s", (int)strcspn(flag, "="), flag, ck_tier_label(target).text);
        ck_strings_add(arena, &words, flag);
    }
    return words;
}

static bool explain_failure(const struct workspace *work, struct ck_bytes ptx)
{
    if (strstr(ptx.data, "_optix_"))
        return ck_error(
            "it calls OptiX, whose functions only OptiX itself can link, so the CUDA driver could not "
            "load it: compile it with nvcc -optix-ir, and give that to optixModuleCreate");
    if (strstr(work->log, "Unresolved extern function '__cudaCDP"))
        return ck_error("it uses the device runtime, so it must be a CUDA source in an area with \"link\": "
                        "true (LINK in CMake, or --link)");
    if (strstr(work->log, "Unresolved extern variable"))
        return ck_error("it uses a variable that it does not define: " WAY_TO_LINK);
    if (strstr(work->log, "Unresolved extern"))
        return ck_error("it calls a function that it does not define: " WAY_TO_LINK);
    return false;
}

bool ptxas_run(struct workspace *work, const char *area, ck_strings flags, struct ck_bytes ptx,
               struct ck_bytes *cubin)
{
    struct ck_arena *arena = &work->arena;
    const char *input = ck_format(arena, "%s.ptx", area);
    struct tool_run run = {.place = TOOL_LAUNCHED_APART};
    ck_strings_add(arena, &run.arguments, work->toolchain->ptxas);
    ck_strings_extend(arena, &run.arguments, flags);
    ck_strings_extend(arena, &run.arguments, CK_STRINGS(input, "-o", "out.cubin"));
    if (!workspace_write(work, input, ptx))
        return false;
    return workspace_run(work, &run) ? workspace_read(work, "out.cubin", cubin) : explain_failure(work, ptx);
}
