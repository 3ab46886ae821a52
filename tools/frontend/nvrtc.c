/* The NVRTC front end. Each compile runs in a copy of this program, which gives it the project's root as its
 * folder and a clean environment, lets a launcher place it, and keeps a crash from taking the build along. */
#include "build/build.h"

#include "base/file.h"
#include "base/path.h"
#include "command/console.h"
#include "command/verbs.h"
#include "rtc/nvrtc.h"

#include <string.h>

enum step_argument {
    ARGUMENT_LIBRARY,
    ARGUMENT_FOLDER,
    ARGUMENT_SOURCE,
    ARGUMENT_SEED,
    ARGUMENT_OPTIONS
};

static void add_each(struct ck_arena *arena, ck_strings *command, const char *prefix, ck_strings values)
{
    for (size_t i = 0; i < values.count; i++)
        ck_strings_add(arena, command, ck_format(arena, "%s%s", prefix, values.items[i]));
}

/* NVRTC takes a flag and its value as one word. What is for ptxas alone, or for a host compiler, is left out.
 */
static void add_flags(struct ck_arena *arena, ck_strings *command, ck_strings flags)
{
    for (size_t i = 0; i < flags.count; i++) {
        const char *flag = flags.items[i];
        const bool for_ptxas = ck_starts_with(flag, "-Xptxas") || ck_starts_with(flag, "--ptxas-options");
        if (!strchr(flag, '=') && i + 1 < flags.count && flags.items[i + 1][0] != '-')
            flag = ck_format(arena, "%s=%s", flag, flags.items[++i]);
        if (!for_ptxas && !(ck_starts_with(flag, "-O") && strlen(flag) == 3))
            ck_strings_add(arena, command, flag);
    }
}

bool compile_with_nvrtc(struct artifact_job *job, const char *folder, struct ck_result *result,
                        ck_strings *read)
{
    struct ck_arena *arena = &job->step.scratch;
    const struct area_spec *spec = job->area->spec;
    const char *self = ck_path_real(arena, "/proc/self/exe");
    if (!self)
        return ck_error("cannot find the cukiln program itself, in /proc/self/exe");
    const char *start[] = {self,
                           NVRTC_STEP_VERB,
                           job->area->build->toolchain.front_end,
                           folder,
                           spec->source,
                           spec->name,
                           ck_format(arena, "-arch=compute_%s", ck_tier_label(job->artifact.tier).text)};
    ck_strings command = {start, CK_COUNT(start), CK_COUNT(start)};
    add_each(arena, &command, "-I", spec->settings.include);
    add_each(arena, &command, "-D", area_defines(arena, spec, job->artifact.tier));
    add_each(arena, &command, "--pre-include=", spec->settings.preinclude);
    add_flags(arena, &command, spec->settings.flags);

    struct ck_bytes headers;
    if (!step_write(job, folder, "instances", ck_instances_source(arena, spec->instances)))
        return false;
    if (!step_run(job, folder, TOOL_LAUNCHED_IN_ROOT, command, NULL))
        return strcmp(cukiln_error_message(), ck_format(arena, "%s failed", ck_path_name(self))) == 0
                   ? ck_error("NVRTC failed")
                   : false;
    if (!step_read(job, folder, "out.ptx", &result->data) ||
        !ck_read_file(arena, ck_path_join(arena, folder, "headers"), SIZE_MAX, &headers))
        return false;
    for (const char *path = headers.data; path < headers.data + headers.size; path += strlen(path) + 1)
        ck_strings_add(arena, read, path);
    result->log = ck_string_bytes(job->step.log);
    return true;
}

static bool compile_here(struct ck_arena *arena, char **argv, ck_strings options)
{
    const char *folder = argv[ARGUMENT_FOLDER];
    struct ck_nvrtc nvrtc;
    struct ck_bytes source;
    struct ck_bytes instances;
    if (!ck_nvrtc_open(arena, argv[ARGUMENT_LIBRARY], &nvrtc) ||
        !ck_read_text(arena, argv[ARGUMENT_SOURCE], SIZE_MAX, &source) ||
        !ck_read_file(arena, ck_path_join(arena, folder, "instances"), SIZE_MAX, &instances))
        return false;
    const char *name = argv[ARGUMENT_SOURCE];
    const struct ck_nvrtc_job job = {name[0] == '-' ? ck_format(arena, "./%s", name) : name,
                                     ck_format(arena, "%s%s", source.data, instances.data),
                                     argv[ARGUMENT_SEED], options};
    struct ck_nvrtc_output output;
    const bool compiled = ck_nvrtc_compile(arena, &nvrtc, &job, &output);
    if (output.log.size > 0)
        pass_through(output.log.data);
    if (!compiled)
        return false;
    if (!output.headers_known)
        return ck_error(
            "NVRTC %s cannot tell which headers it reads, so its results could go stale: use --compiler nvcc",
            ck_version_label(nvrtc.version).text);

    struct ck_text headers = {.arena = arena};
    for (size_t i = 0; i < output.headers.count; i++)
        ck_append(&headers, output.headers.items[i], strlen(output.headers.items[i]) + 1);
    return ck_create_file(ck_path_join(arena, folder, "headers"), ck_text_bytes(&headers)) &&
           ck_create_file(ck_path_join(arena, folder, "out.ptx"), output.ptx);
}

enum exit_status run_nvrtc_step(struct ck_arena *arena, int argc, char **argv)
{
    if (argc <= ARGUMENT_OPTIONS) {
        remark(REMARK_ERROR, NVRTC_STEP_VERB " is run by cukiln build --compiler nvrtc");
        return EXIT_USAGE;
    }
    const size_t count = (size_t)argc - ARGUMENT_OPTIONS;
    const ck_strings options = {(const char **)argv + ARGUMENT_OPTIONS, count, count};
    return compile_here(arena, argv, options) ? EXIT_FINE : report_failure(EXIT_FINDING);
}
