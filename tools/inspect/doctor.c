/* The only verb that touches a driver. It loads through the loader's public calls, as a product would. */
#include <cukiln/device.h>
#include <cukiln/lzma.h>

#include "frontend/frontend.h"
#include "inspect/contents.h"
#include "inspect/inspect.h"
#include "os/os.h"
#include "pack/area.h"
#include "report/console.h"
#include "runtime/driver.h"
#include "table/variables.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct doctor {
    struct report *report;
    struct findings *findings;
    struct ck_driver driver;
    int32_t device_count;
    unsigned (*parameter_info)(struct CUfunc_st *, size_t, size_t *, size_t *); /* from CUDA 12.4 on */
    size_t loaded;
    size_t areas_tried; /* on all devices together */
    size_t areas_in_all;
};

struct trial {
    cukiln_table table;
    cukiln_options options;
    struct ck_request request;
    const struct ck_area *area;
};

static void say(const struct doctor *doctor, const char *label, const char *text)
{
    report_line(doctor->report, "%-10s %s", label, text);
}

static void examine_device(struct doctor *doctor, int32_t ordinal, json_t *devices)
{
    struct ck_arena *arena = doctor->findings->arena;
    cukiln_device_info info;
    if (cukiln_device_query(ordinal, &info) != CUKILN_OK) {
        finding(doctor->findings, "driver", "%s", cukiln_error_message());
        return;
    }
    json_array_append_new(devices, json_pack("{s:i, s:o, s:i, s:i, s:I}", "ordinal", ordinal, "name",
                                             json_lenient(info.name), "sm", (int)info.sm, "multiprocessors",
                                             (int)info.multiprocessors, "total_memory",
                                             (json_int_t)info.total_memory));
    say(doctor, ck_format(arena, "device %d", ordinal),
        ck_format(arena, "%s, sm_%u, %u multiprocessors, %.1f GiB", info.name, info.sm, info.multiprocessors,
                  (double)info.total_memory / (1 << 30)));
}

static void examine_driver(struct doctor *doctor)
{
    struct ck_driver *driver = &doctor->driver;
    if (ck_driver_open(driver) != CUKILN_OK || cukiln_device_count(&doctor->device_count) != CUKILN_OK)
        finding(doctor->findings, "driver", "%s", cukiln_error_message());
    const struct ck_label version = ck_version_label(driver->version);
    report_key(doctor->report, "driver",
               driver->path
                   ? json_pack("{s:o, s:s}", "path", json_lenient(driver->path), "version", version.text)
                   : json_null());
    say(doctor, "driver",
        driver->path ? ck_format(doctor->findings->arena, "%s, CUDA %s", driver->path, version.text)
                     : "none");
    json_t *devices = json_array();
    for (int32_t i = 0; i < doctor->device_count; i++)
        examine_device(doctor, i, devices);
    report_key(doctor->report, "devices", devices);
    cukiln_driver_symbol("cuFuncGetParamInfo", &doctor->parameter_info);
}

/* A product needs no toolkit, so lacking one is no finding. */
static void examine_toolkit(struct doctor *doctor, const char *folder)
{
    struct ck_arena *arena = doctor->findings->arena;
    const struct toolchain_request request = {.toolkit = folder};
    struct toolchain toolchain;
    struct ck_cache no_cache = {0};
    if (!toolchain_start(arena, &request, &no_cache, &toolchain) || !toolchain_find_toolkit(&toolchain) ||
        !(nvcc_frontend.open(&toolchain) || ptx_frontend.open(&toolchain))) {
        report_key(doctor->report, "toolkit", json_null());
        say(doctor, "toolkit",
            ck_format(arena, "none, which only a build needs (%.*s)",
                      (int)strcspn(cukiln_error_message(), "\n"), cukiln_error_message()));
        return;
    }
    const struct ck_toolkit *toolkit = &toolchain.toolkit;
    const char *version = json_text(toolchain.record, "ptxas");
    const bool nvrtc = ck_toolkit_nvrtc(arena, toolkit) != NULL;
    report_key(doctor->report, "toolkit",
               json_pack("{s:o, s:s, s:s, s:b}", "path", json_lenient(toolkit->root), "version", version,
                         "found_by", toolkit->found_by, "nvrtc", nvrtc));
    say(doctor, "toolkit",
        ck_format(arena, "%s (by %s), CUDA %s, %s NVRTC", toolkit->root, toolkit->found_by, version,
                  nvrtc ? "with" : "no"));
    if (toolchain.problem)
        finding(doctor->findings, "toolkit", "%s", toolchain.problem);
}

static void examine_variables(struct doctor *doctor)
{
    static const char *const of_the_driver[] = {"CUDA_VISIBLE_DEVICES", "CUDA_MODULE_LOADING",
                                                "CUDA_CACHE_DISABLE"};
    struct ck_arena *arena = doctor->findings->arena;
    const struct ck_variables variables = ck_variables_read(false);
    struct ck_text text = ck_text(arena);
    ck_variables_write(&variables, &text);
    for (size_t i = 0; i < CK_COUNT(of_the_driver); i++)
        if (getenv(of_the_driver[i]))
            ck_print(&text, "; %s=%s", of_the_driver[i], getenv(of_the_driver[i]));
    report_key(doctor->report, "variables", json_lenient(text.data));
    say(doctor, "variables", text.data);

    const struct ck_table any = {.name = "", .areas = {&(struct ck_area){.name = "*"}, 1, 1}};
    struct ck_policy policy = {0};
    struct ck_text unknown = ck_text(arena);
    if (ck_variables_apply(&variables, &(struct ck_policy_scope){&any, &policy, &unknown}))
        finding(doctor->findings, "variables", "%s", cukiln_error_message());
}

static bool check_layout(const struct doctor *doctor, struct CUfunc_st *function,
                         const struct ck_kernel *kernel)
{
    struct ck_arena *arena = doctor->findings->arena;
    ck_layout layout = {0};
    size_t offset;
    size_t size;
    while (layout.count <= kernel->layout.count &&
           doctor->parameter_info(function, layout.count, &offset, &size) == 0)
        CK_PUSH(arena, layout) = (struct ck_parameter){.offset = (uint16_t)offset, .size = (uint16_t)size};
    return ck_layout_equal_across_gpus(kernel->layout, layout) ||
           ck_error("kernel %s has the parameters %s in the table, and %s in the driver",
                    ck_kernel_title(kernel), ck_layout_text(arena, kernel->layout),
                    ck_layout_text(arena, layout));
}

static bool load_and_resolve(const struct doctor *doctor, const struct trial *trial,
                             const struct ck_artifact *artifact, cukiln_runtime *runtime, size_t *kernels)
{
    const cukiln_identity identity = ck_identity(trial->area, artifact);
    if (cukiln_load(runtime, &identity) != CUKILN_OK)
        return false;
    const uint64_t tier = ck_area_tier_bit(trial->area, artifact->tier);
    CK_EACH (const struct ck_kernel, kernel, trial->area->kernels) {
        struct CUfunc_st *function;
        if (!(kernel->tiers & tier))
            continue;
        if (cukiln_function_named(runtime, trial->area->name, kernel->name, &function) != CUKILN_OK ||
            (doctor->parameter_info && !check_layout(doctor, function, kernel)))
            return false;
        ++*kernels;
    }
    return true;
}

/* A runtime holds one identity an area, so each artifact gets its own. */
static void try_artifact(struct doctor *doctor, const struct trial *trial, const struct ck_artifact *artifact)
{
    struct ck_arena *arena = doctor->findings->arena;
    const char *name =
        ck_format(arena, "%s.%s.%s", trial->table.name, trial->area->name, ck_artifact_label(artifact).text);
    const enum ck_verdict verdict = ck_judge(artifact, &trial->request);
    if (verdict == CK_NEEDS_NEWER_DRIVER || verdict == CK_PTX_FORBIDDEN)
        say(doctor, "skipped",
            ck_format(arena, "%s %s", name, ck_verdict_reason(artifact, &trial->request).text));
    if (verdict != CK_USABLE)
        return;

    show_progress(doctor->areas_tried + 1, doctor->areas_in_all,
                  ck_label("%s %s.%s", artifact->kind == CUKILN_KIND_PTX ? "compiling" : "loading",
                           trial->area->name, ck_artifact_label(artifact).text)
                      .text);
    const double start = ck_os_milliseconds();
    cukiln_runtime *runtime;
    size_t kernels = 0;
    const bool loaded = cukiln_open(&trial->table, &trial->options, &runtime) == CUKILN_OK &&
                        load_and_resolve(doctor, trial, artifact, runtime, &kernels);
    if (!loaded)
        finding(doctor->findings, "load", "%s on %s: %s", ck_artifact_label(artifact).text,
                trial->request.device, cukiln_error_message());
    cukiln_close(runtime);
    doctor->loaded += loaded;
    json_array_append_new(json_object_get(doctor->report->json, "loads"),
                          json_pack("{s:i, s:s, s:b, s:I}", "device", trial->options.device, "artifact", name,
                                    "ok", loaded, "kernels", (json_int_t)kernels));
    say(doctor, loaded ? "loaded" : "FAILED",
        ck_format(arena, "%s on device %d: %s, %.0f ms", name, trial->options.device,
                  count_text(arena, kernels, "kernel"), ck_os_milliseconds() - start));
    fflush(stdout); /* the next artifact may take minutes, and the user may not wait for it */
}

static void try_area(struct doctor *doctor, const struct trial *trial)
{
    struct ck_request plain = trial->request;
    plain.policy.compatible_cubins = false;
    const struct ck_artifact *chosen;
    doctor->findings->area = trial->area->name;
    if (ck_select(trial->area, &plain, &chosen) != CUKILN_OK) {
        if (ck_select_tier(trial->area, &plain))
            finding(doctor->findings, "unserved", "%s", cukiln_error_message());
        else /* made for other GPUs */
            say(doctor, "skipped", cukiln_error_message());
    }
    CK_EACH (const struct ck_artifact, artifact, trial->area->artifacts)
        try_artifact(doctor, trial, artifact);
    doctor->findings->area = NULL;
    doctor->areas_tried++;
}

static void try_table(struct doctor *doctor, const struct ck_table *table, int32_t device)
{
    struct ck_arena *arena = doctor->findings->arena;
    cukiln_blob *blobs = ck_alloc(arena, table->areas.count, sizeof *blobs);
    CK_EACH (const struct ck_area, area, table->areas)
        blobs[area->position] = (cukiln_blob){area->blob->source.bytes, area->blob->source.size};
    struct trial trial = {.table = ck_table_descriptor(table->areas.items, blobs),
                          .options = {.size = sizeof trial.options,
                                      .device = device,
                                      .ignore_environment = true,
                                      .lzma = cukiln_lzma_unpack}};

    cukiln_runtime *anchor; /* keeps the context alive between the artifacts */
    struct ck_device gpu;
    doctor->findings->table = table->name;
    if (cukiln_open(&trial.table, &trial.options, &anchor) == CUKILN_OK &&
        ck_device_by_ordinal(&doctor->driver, device, &gpu) == CUKILN_OK) {
        const struct ck_variables variables = ck_variables_read(false);
        const bool no_jit = ck_variable_is_on(&variables, CK_VARIABLE_CUDA_DISABLE_PTX_JIT) ||
                            ck_variable_is_on(&variables, CK_VARIABLE_CUDA_DISABLE_JIT);
        const struct ck_policy policy = {.forbid_jit = no_jit, .compatible_cubins = true};
        trial.request = (struct ck_request){gpu.sm, doctor->driver.version, gpu.label, policy};
        CK_EACH (const struct ck_area, area, table->areas) {
            trial.area = area;
            try_area(doctor, &trial);
        }
    } else {
        finding(doctor->findings, "load", "%s", cukiln_error_message());
    }
    cukiln_close(anchor);
    doctor->findings->table = NULL;
}

static const char *try_file(struct doctor *doctor, const struct contents *contents)
{
    report_key(doctor->report, "loads", json_array());
    report_key(doctor->report, "layouts_compared", json_boolean(doctor->parameter_info != NULL));
    CK_EACH (const struct ck_table, table, contents->tables)
        doctor->areas_in_all += table->areas.count * (size_t)doctor->device_count;
    for (int32_t device = 0; device < doctor->device_count; device++)
        CK_EACH (const struct ck_table, table, contents->tables)
            try_table(doctor, table, device);
    clear_progress();
    if (doctor->loaded == 0) {
        finding(doctor->findings, "not-loaded", "nothing in %s was loaded here", contents->path);
        return "";
    }
    return ck_format(doctor->findings->arena, "%s loaded, parameter layouts %s, ",
                     count_text(doctor->findings->arena, doctor->loaded, "artifact"),
                     doctor->parameter_info ? "compared with the driver's"
                                            : "not compared (the driver cannot tell them)");
}

bool inspect_doctor(const struct doctor_request *request, struct report *report)
{
    struct contents contents;
    if (request->file &&
        (!contents_read_intact(report->arena, request->file, (struct foreign_options){0}, &contents) ||
         !contents_need_bytes(&contents, "doctor")))
        return false;
    struct doctor doctor = {.report = report, .findings = &report->findings};
    examine_toolkit(&doctor, request->toolkit);
    examine_variables(&doctor);
    examine_driver(&doctor);
    const char *loads = request->file ? try_file(&doctor, &contents) : "";
    const size_t count = report->findings.list.count;
    report_findings(report);
    report_line(report, "%s: %s%s", count ? "FAILED" : "passed", loads,
                count_text(report->arena, count, "finding"));
    return true;
}
