#include <cukiln/device.h>
#include <cukiln/rtc.h>

#include "base/arguments.h"
#include "cache/inputs.h"
#include "code/cubin.h"
#include "code/declarations.h"
#include "code/jit_options.h"
#include "code/kernels.h"
#include "nvrtc/externs.h"
#include "nvrtc/sticky_restrict.h"
#include "nvrtc/toolkit.h"
#include "pack/pack.h"

#include <stdlib.h>
#include <string.h>

struct cukiln_rtc_program {
    cukiln_table table;
    cukiln_blob blob;
    char name[CK_MAX_NAME + 1];
    bool cached;
    char bytes[];
};

struct work {
    struct ck_arena arena;
    jmp_buf escape;
    cukiln_rtc_options options;
    struct ck_nvrtc nvrtc;
    ck_instances instances;
    struct ck_nvrtc_job job;
    struct ck_nvrtc_output output;
    struct ck_cache cache;
    struct ck_compile compile;
};

static cukiln_status as_status(cukiln_status status, const struct work *work, const char *log)
{
    return cukiln_fail(status, "cannot compile \"%s\": %s%s%s", work->options.name, cukiln_error_message(),
                       *log ? "\n" : "", log);
}

static bool open_nvrtc(struct work *work)
{
    struct ck_arena *arena = &work->arena;
    struct ck_toolkit toolkit;
    const char *library =
        ck_toolkit_find(arena, work->options.toolkit, &toolkit) ? ck_toolkit_nvrtc(arena, &toolkit) : NULL;
    if (library)
        return ck_nvrtc_open(arena, library, &work->nvrtc);
    if (work->options.toolkit)
        return ck_error("there is no NVRTC (libnvrtc.so) in the toolkit %s", work->options.toolkit);
    return ck_nvrtc_open(arena, "libnvrtc.so.13", &work->nvrtc) ||
           ck_nvrtc_open(arena, "libnvrtc.so.12", &work->nvrtc) ||
           ck_error(
               "NVRTC is not installed: neither a toolkit nor the library path has libnvrtc.so.13 or .12; "
               "install it, or set CUDA_HOME");
}

static ck_strings list_of(struct ck_arena *arena, const char *const *items)
{
    ck_strings list = {0};
    for (; items && *items; items++)
        ck_strings_add(arena, &list, *items);
    return list;
}

static bool prepare_job(struct work *work)
{
    struct ck_arena *arena = &work->arena;
    const cukiln_rtc_options *options = &work->options;
    for (const cukiln_rtc_instance *given = options->instantiate; given && given->name; given++) {
        const struct ck_instance instance = {given->name,
                                             .expression = given->expression ? given->expression : ""};
        if (!ck_instance_valid(&instance))
            return false;
        CK_PUSH(arena, work->instances) = instance;
    }
    work->job = (struct ck_nvrtc_job){
        .name = ck_format(arena, "%s.cu", options->name),
        .seed = options->name,
        .target = ck_format(arena, "sm_%s", ck_tier_label(options->tier).text),
        .include = list_of(arena, options->include),
        .define = list_of(arena, options->define),
        .flags = list_of(arena, options->flags),
    };
    for (const char *const *flag = options->flags; flag && *flag; flag++)
        if (ck_starts_with(*flag, "--include-path") || ck_starts_with(*flag, "-I"))
            return ck_error("give the folder of %s in `include`, where the cache can watch it", *flag);
    return true;
}

static void prepare_key(struct work *work)
{
    struct ck_hasher hasher = ck_cache_key("rtc");
    ck_hash_file_status(&hasher, work->nvrtc.path);
    ck_hash_file_status(&hasher, work->nvrtc.builtins);
    ck_hash_strings(&hasher, CK_STRINGS(work->job.name, work->options.source, work->job.target,
                                        ck_instances_source(&work->arena, work->instances).data));
    ck_hash_strings(&hasher, work->job.include);
    ck_hash_strings(&hasher, ck_toolkit_include(&work->arena, work->nvrtc.path));
    ck_hash_strings(&hasher, work->job.define);
    ck_hash_strings(&hasher, work->job.flags);
    work->compile = (struct ck_compile){&work->cache, ck_files_open(&work->arena, "."), ck_hash_end(&hasher)};
}

static bool pack(struct work *work, const struct ck_nvrtc_output *output, struct ck_bytes *blob)
{
    struct ck_ptx ptx;
    if (!ck_ptx_read(&work->arena, output->ptx, &ptx))
        return false;
    ck_declarations_apply(&work->arena, "", ptx.kernels);
    ck_instances_add_expressions(&work->arena, work->instances, &ptx.kernels);
    struct ck_cubin cubin;
    if (!ck_cubin_read(&work->arena, output->cubin, &cubin) || !cubin.linked ||
        ck_tier_compare(ptx.target, work->options.tier) != 0)
        return ck_error(
            "NVRTC made no loadable cubin of that tier: flags may not set the target, or ask for linking");
    const cukiln_tier tier = work->options.tier;
    const struct ck_jit_options jit = ck_jit_options(
        &work->arena, ck_ptxas_flags(&work->arena, work->job.flags, CK_AS_NVRTC, &(ck_strings){0}));
    if (jit.are_recent && ptx.min_driver < work->nvrtc.version)
        ptx.min_driver = work->nvrtc.version;
    const struct ck_bytes images[] = {output->ptx, output->cubin};
    struct ck_artifact artifacts[] = {
        {tier, CUKILN_KIND_PTX, .min_driver = ptx.min_driver, .shipped = true},
        {tier, CUKILN_KIND_CUBIN, tier.number, ck_cubin_min_driver(work->nvrtc.version), .shipped = true},
    };
    struct ck_area area = {
        .name = work->options.name, .tiers = {&work->options.tier, 1, 1}, .artifacts = {artifacts, 2, 2}};
    if (!ck_artifact_describe(&artifacts[0], images[0]) || !ck_artifact_describe(&artifacts[1], images[1]) ||
        !ck_kernels_merge(&work->arena, &ptx, 1, &area))
        return false;
    area.jit_options = jit.text;
    const struct ck_packed_artifact stored[] = {ck_store_artifact(images[0]), ck_store_artifact(images[1])};
    const struct ck_packed packed = ck_write_blob(&work->arena, &area, stored, CK_COMPRESS_NONE);
    *blob = (struct ck_bytes){packed.data, packed.size};
    return ck_seal(&work->arena, work->options.name, &packed, 1, &(struct ck_table){0});
}

static bool compile_with(void *context, struct ck_bytes instances)
{
    struct work *work = context;
    work->job.text = ck_format(&work->arena, "%s%s", work->options.source, instances.data);
    return ck_nvrtc_compile_unaffected(&work->arena, &work->nvrtc, &work->job, &work->output);
}

static bool compile(struct work *work, struct ck_result *result)
{
    const int64_t started = work->cache.folder ? ck_file_clock_tick() : 0;
    struct ck_nvrtc_output *output = &work->output;
    const bool compiled =
        ck_instances_compile(&work->arena, work->instances, &output->log.data, compile_with, work);
    result->log = output->log;
    if (!compiled || !ck_nvrtc_check_externs(&work->arena, &work->nvrtc, &work->job, output->ptx) ||
        !pack(work, output, &result->data))
        return false;
    if (work->cache.folder) { /* a failure to record the result only leaves it uncached */
        struct ck_trace trace = {.started = started};
        ck_nvrtc_trace(&work->arena, work->nvrtc.path, &work->job, ".", output->trace.data, &trace);
        ck_compile_record(&work->arena, &work->compile, &trace, *result, &(struct ck_found){0});
        ck_cache_trim(&work->arena, &work->cache);
    }
    return true;
}

static cukiln_status make_program(struct work *work, struct ck_bytes bytes, bool cached,
                                  cukiln_rtc_program **result)
{
    struct ck_area area;
    const cukiln_status status = ck_area_read_in(&work->arena, bytes.data, bytes.size, &area);
    if (status)
        return status;
    cukiln_rtc_program *program = malloc(sizeof *program + bytes.size);
    if (!program)
        ck_exhausted(&work->arena);
    memcpy(program->bytes, bytes.data, bytes.size);
    program->cached = cached;
    program->blob = (cukiln_blob){program->bytes, bytes.size};
    program->table = ck_table_descriptor(&area, &program->blob);
    program->table.name = memcpy(program->name, area.table, strlen(area.table) + 1);
    *result = program;
    return CUKILN_OK;
}

static cukiln_status run(struct work *work, cukiln_rtc_program **program)
{
    if (!prepare_job(work))
        return as_status(CUKILN_ERROR_INVALID_ARGUMENT, work, "");
    if (!open_nvrtc(work))
        return as_status(CUKILN_ERROR_NO_COMPILER, work, "");
    if (!work->options.no_cache && !ck_cache_open(&work->arena, work->options.cache, &work->cache))
        return as_status(CUKILN_ERROR_ENVIRONMENT, work, "");
    prepare_key(work);

    struct ck_result result;
    struct ck_found found;
    const bool cached = ck_compile_find(&work->arena, &work->compile, &found) &&
                        ck_cache_get(&work->arena, &work->cache, found.key, &result);
    const bool made = cached || compile(work, &result);
    if (result.log.size && work->options.log)
        work->options.log(work->options.log_user, result.log.data);
    return made ? make_program(work, result.data, cached, program)
                : as_status(CUKILN_ERROR_COMPILE, work, result.log.data);
}

static cukiln_status run_guarded(struct work *work, cukiln_rtc_program **program)
{
    work->arena.escape = &work->escape;
    if (setjmp(work->escape))
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory to compile \"%s\"", work->options.name);
    return run(work, program);
}

static cukiln_status complete_options(cukiln_rtc_options *options)
{
    options->name = options->name ? options->name : "rtc";
    if (!options->source || !ck_name_valid(options->name))
        return cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                           "cukiln_rtc_compile needs a source, and a name that is a C identifier");
    if (options->tier.number)
        return ck_tier_valid(options->tier) ? CUKILN_OK
                                            : cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT,
                                                          "the tier is not one like {80, 0} or {90, 'a'}");
    cukiln_device_info device;
    const cukiln_status status = cukiln_device_query(options->device, &device);
    options->tier.number = (uint16_t)device.sm;
    return status;
}

cukiln_status cukiln_rtc_compile(const cukiln_rtc_options *options, cukiln_rtc_program **program)
{
    if (program)
        *program = NULL;
    if (!options || !program)
        return ck_refuse_null("cukiln_rtc_compile");
    struct work work = {0};
    cukiln_status status = ck_options_copy(&work.options, offsetof(cukiln_rtc_options, reserved), options);
    if (!status)
        status = complete_options(&work.options);
    if (!status)
        status = run_guarded(&work, program);
    ck_arena_free(&work.arena);
    return status;
}

const cukiln_table *cukiln_rtc_table(const cukiln_rtc_program *program)
{
    return program ? &program->table : NULL;
}

bool cukiln_rtc_was_cached(const cukiln_rtc_program *program)
{
    return program && program->cached;
}

void cukiln_rtc_free(cukiln_rtc_program *program)
{
    free(program);
}
