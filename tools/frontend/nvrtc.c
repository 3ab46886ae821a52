/* The NVRTC front end. Each compile runs in a copy of this program, which gives it the project's root as its
 * folder and a clean environment, lets a launcher place it, and keeps a crash from taking the build along. */
#include "frontend/frontend.h"

#include "frontend/layouts.h"
#include "frontend/nvrtc_declarations.h"
#include "frontend/nvrtc_paths.h"
#include "frontend/ptxas.h"
#include "nvrtc/externs.h"
#include "project/flags.h"
#include "report/console.h"
#include "support/file.h"
#include "support/path.h"

#include <string.h>

#define PREINCLUDE_OPTION "--pre-include="
#define PTXAS_FLAGS "-Xptxas --ptxas-options"
#define LAYOUTS_REQUEST "wants-layouts" /* an empty file in the step's folder */

enum step_argument {
    ARGUMENT_LIBRARY,
    ARGUMENT_FOLDER,
    ARGUMENT_SOURCE,
    ARGUMENT_SEED,
    ARGUMENT_TARGET,
    ARGUMENT_OPTIONS /* -I before each include folder, and NVRTC's own for the rest */
};

static bool open_nvrtc(struct toolchain *toolchain)
{
    struct ck_arena *arena = toolchain->arena;
    const struct ck_toolkit *toolkit = &toolchain->toolkit;
    if (!ptxas_open_toolkits(toolchain))
        return false;
    const char *library = ck_toolkit_nvrtc(arena, toolkit);
    if (!library)
        return ck_error("the toolkit %s (by %s) has no NVRTC (libnvrtc.so)", toolkit->root,
                        toolkit->found_by);
    struct ck_nvrtc nvrtc;
    if (!ck_nvrtc_open(arena, library, &nvrtc))
        return false;
    toolchain->nvrtc = nvrtc.path;
    toolchain->system_folders = ck_toolkit_include(arena, nvrtc.path);
    toolchain_watch(toolchain, nvrtc.path, NULL);

    struct ck_hasher key = ck_hasher();
    ck_hash_digest(&key, toolchain->kept_variables);
    ck_hash_strings(&key, toolchain->system_folders);
    toolchain_hash_file(toolchain, &key, nvrtc.path);
    toolchain_hash_file(toolchain, &key, nvrtc.builtins);
    toolchain->compiler_key = ck_hash_end(&key);
    const struct ck_label version = ck_version_label(nvrtc.version);
    json_object_set_new(toolchain->record, "nvrtc", json_string(version.text));
    toolchain->summary =
        ck_format(arena, "nvrtc %s in %s (by %s)", version.text, toolkit->root, toolkit->found_by);
    return true;
}

/* NVRTC takes a flag and its value as one word. */
static bool plan(struct toolchain *toolchain, struct unit *unit)
{
    struct ck_arena *arena = toolchain->arena;
    const ck_strings flags = unit->area->settings.flags;
    if (!flags_check_no_tile(flags))
        return false;
    const flag_list list = flags_pair(arena, flags_without(arena, flags, UNDEFINE_FLAGS " " PTXAS_FLAGS));
    CK_EACH (const struct flag, flag, list) {
        const bool host_level = (ck_starts_with(flag->name, "-O") && strlen(flag->name) == 3) ||
                                ck_flag_is(flag->name, "-O --optimize");
        if (host_level)
            ck_strings_add(
                arena, &unit->warnings,
                ck_format(arena, "the flag %s is left out: it is for host code, which NVRTC does not compile",
                          flag->name));
        else
            ck_strings_add(arena, &unit->compiler,
                           flag->value ? ck_format(arena, "%s=%s", flag->name, flag->value) : flag->name);
    }
    /* The job gets only the macros that are in force, so a -U is left just for those of NVRTC itself. */
    const ck_strings macros = area_macros(arena, unit->area, unit->tier);
    for (size_t i = 0; i < macros.count; i++)
        if (macro_is_undefine(macros.items[i]) && !macro_is_defined_after(macros, i))
            ck_strings_add(arena, &unit->compiler, macros.items[i]);
    unit->ptxas_flags = ptxas_flags_from_table(arena, flags, CK_AS_NVRTC, &(ck_strings){0});

    struct ck_hasher key = ck_hasher();
    ck_hash_digest(&key, toolchain->compiler_key);
    toolchain_hash_command(toolchain, &key, unit->compiler);
    ck_hash_string(&key, layouts_are_wanted(unit) ? "with layouts" : "");
    unit->compiler_key = ck_hash_end(&key);
    return true;
}

static struct ck_nvrtc_job describe_job(struct ck_arena *arena, const struct unit *unit,
                                        const char *target_kind)
{
    const struct area_spec *area = unit->area;
    return (struct ck_nvrtc_job){
        .name = unit->source->path,
        .text = "",
        .seed = area->name,
        .target = ck_format(arena, "%s_%s", target_kind, ck_tier_label(unit->tier).text),
        .include = settings_search_path(arena, &area->settings),
        .define = macros_in_force(arena, area_macros(arena, area, unit->tier)),
        .preinclude = area->settings.preinclude,
        .flags = unit->compiler,
    };
}

struct step_call {
    struct workspace *work;
    struct tool_run run;
};

static bool call_with(void *context, struct ck_bytes instances)
{
    const struct step_call *call = context;
    return workspace_write(call->work, "instances", instances) && workspace_run(call->work, &call->run);
}

static bool run_copy(struct workspace *work, const struct unit *unit, const struct ck_nvrtc_job *job)
{
    struct ck_arena *arena = &work->arena;
    const char *self = ck_path_real(arena, "/proc/self/exe");
    if (!self)
        return ck_error("cannot find the cukiln program itself, in /proc/self/exe");
    struct tool_run run = {.place = TOOL_LAUNCHED_IN_ROOT, .name = "NVRTC"};
    ck_strings_extend(arena, &run.arguments,
                      CK_STRINGS(self, NVRTC_STEP_VERB, work->toolchain->nvrtc, work->folder, job->name,
                                 job->seed, job->target));
    ck_strings_add_each(arena, &run.arguments, "-I", job->include);
    ck_strings_add_each(arena, &run.arguments, "-D", job->define);
    ck_strings_add_each(arena, &run.arguments, PREINCLUDE_OPTION, job->preinclude);
    ck_strings_extend(arena, &run.arguments, job->flags);
    return ck_instances_compile(arena, unit->area->instances, &work->log, call_with,
                                &(struct step_call){work, run});
}

static bool compile(struct workspace *work, const struct unit *unit, struct compiled *compiled)
{
    const struct ck_nvrtc_job job = describe_job(&work->arena, unit, "compute");
    struct ck_bytes trace;
    struct ck_bytes declarations;
    if (layouts_are_wanted(unit) && !workspace_write(work, LAYOUTS_REQUEST, ck_string_bytes("")))
        return false;
    compiled->trace.started = ck_file_clock_tick();
    if (!run_copy(work, unit, &job) || !workspace_read(work, "out.ptx", &compiled->output) ||
        !workspace_read(work, "headers", &trace) || !workspace_read(work, "declarations", &declarations))
        return false;
    compiled->declarations = declarations.data;
    if (trace.size == 0)
        return ck_error("this NVRTC cannot tell which headers it reads, so a table could go stale unseen: "
                        "use --compiler nvcc");
    ck_nvrtc_trace(&work->arena, work->toolchain->nvrtc, &job, work->root, trace.data, &compiled->trace);
    compiled->trace.source = unit->source->path;
    return true;
}

/* NVRTC makes machine code only for the SM that has the tier's number. */
static bool compile_plainly(struct workspace *work, const struct unit *unit, ck_tiers sms,
                            struct plain_output *output)
{
    struct ck_arena *arena = &work->arena;
    struct ck_nvrtc_job job = describe_job(arena, unit, "sm");
    job.flags.capacity = 0; /* so that adding to it makes a copy */
    const flag_list list = flags_pair(arena, unit->area->settings.flags);
    CK_EACH (const struct flag, flag, list) {
        const char *options = ck_flag_is(flag->name, PTXAS_FLAGS) && flag->value ? flag->value : "";
        for (struct ck_span option; ck_list_next(&options, &option);)
            ck_strings_add(arena, &job.flags,
                           ck_format(arena, "-Xptxas=%.*s", (int)option.length, option.text));
    }
    if (!run_copy(work, unit, &job))
        return false;
    work->log = ""; /* the build has shown the same warnings */
    output->why_not = "NVRTC makes machine code only for a tier's own SM";
    for (size_t i = 0; i < sms.count; i++)
        if (sms.items[i].number == unit->tier.number &&
            !workspace_read(work, "out.cubin", &output->cubins[i]))
            return false;
    return workspace_read(work, "out.ptx", &output->ptx);
}

const struct frontend nvrtc_frontend = {.worth_caching = true,
                                        .open = open_nvrtc,
                                        .plan = plan,
                                        .compile = compile,
                                        .compile_plainly = compile_plainly};

bool nvrtc_step(struct ck_arena *arena, ck_strings arguments)
{
    if (arguments.count < ARGUMENT_OPTIONS)
        return ck_error(NVRTC_STEP_VERB " is run by cukiln build --compiler nvrtc");
    const char *folder = arguments.items[ARGUMENT_FOLDER];
    const char *name = arguments.items[ARGUMENT_SOURCE];
    struct ck_nvrtc nvrtc;
    struct ck_bytes source;
    struct ck_bytes instances;
    if (!ck_nvrtc_open(arena, arguments.items[ARGUMENT_LIBRARY], &nvrtc) ||
        !ck_read_text(arena, name, SIZE_MAX, &source) ||
        !ck_read_file(arena, ck_path_join(arena, folder, "instances"), SIZE_MAX, &instances))
        return false;
    struct ck_nvrtc_job job = {
        .name = name[0] == '-' ? ck_format(arena, "./%s", name) : name,
        .text = ck_format(arena, "%s%s", source.data, instances.data),
        .seed = arguments.items[ARGUMENT_SEED],
        .target = arguments.items[ARGUMENT_TARGET],
    };
    for (size_t i = ARGUMENT_OPTIONS; i < arguments.count; i++) {
        const char *word = arguments.items[i];
        if (ck_starts_with(word, "-I"))
            ck_strings_add(arena, &job.include, word + 2);
        else if (ck_starts_with(word, PREINCLUDE_OPTION))
            ck_strings_add(arena, &job.preinclude, word + strlen(PREINCLUDE_OPTION));
        else
            ck_strings_add(arena, &job.flags, word);
    }
    if (!nvrtc_alias_folders(arena, &nvrtc, &job))
        return false;
    struct ck_nvrtc_output output;
    const char *declarations = "";
    const bool is_plain = ck_starts_with(job.target, "sm_"); /* it is for compile_plainly */
    const bool compiled = is_plain ? ck_nvrtc_compile(arena, &nvrtc, &job, &output)
                                   : nvrtc_compile_and_declare(arena, &nvrtc, &job, &output, &declarations);
    remark(REMARK_LOG, "%s", output.log.data);
    return compiled && nvrtc_hide_named_paths(arena, &output) &&
           (is_plain || ck_nvrtc_check_externs(arena, &nvrtc, &job, output.ptx)) &&
           (!ck_file_exists(ck_path_join(arena, folder, LAYOUTS_REQUEST)) ||
            layouts_ask_nvrtc(arena, &nvrtc, job, output.ptx, &declarations)) &&
           ck_create_file(ck_path_join(arena, folder, "headers"), output.trace) &&
           ck_create_file(ck_path_join(arena, folder, "declarations"), ck_string_bytes(declarations)) &&
           ck_create_file(ck_path_join(arena, folder, "out.cubin"), output.cubin) &&
           ck_create_file(ck_path_join(arena, folder, "out.ptx"), output.ptx);
}
