#include "runtime/module.h"

#include "runtime/areas.h"
#include "runtime/context.h"
#include "runtime/jit.h"
#include "runtime/report.h"
#include "table/reader.h"

cukiln_status ck_image_unpack(const struct ck_module *module, struct ck_image *image)
{
    const double start = ck_os_milliseconds();
    cukiln_status status = ck_area_read_index(module->area);
    if (!status)
        status = ck_unpack(module->area, image->artifact, &image->memory);
    if (!status && image->artifact->kind == CUKILN_KIND_PTX &&
        !ck_jit_add_options(image->artifact, module->area->jit_options, &image->memory))
        status = cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory for area \"%s\"", module->area->name);
    image->milliseconds = ck_os_milliseconds() - start;
    return status;
}

cukiln_status ck_module_index(cukiln_runtime *runtime, struct ck_module *module)
{
    if (atomic_load_explicit(&module->loaded, memory_order_acquire))
        return CUKILN_OK;
    cukiln_status status = ck_context_check(runtime); /* a forked child may have inherited the lock held */
    if (status)
        return status;
    ck_os_lock(&module->lock);
    status = ck_area_read_index(module->area);
    ck_os_unlock(&module->lock);
    return status;
}

static cukiln_status give_to_driver(cukiln_runtime *runtime, struct ck_module *module,
                                    const struct ck_image *image)
{
    char log[3072] = "";
    unsigned options[] = {CK_CU_JIT_ERROR_LOG_BUFFER, CK_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log,
                      (void *)(sizeof log - 1)}; /* NOLINT(performance-no-int-to-ptr): the driver's way */
    struct CUmod_st *loaded = NULL;
    const unsigned result =
        runtime->driver.cuModuleLoadDataEx(&loaded, image->memory.bytes, 2, options, values);
    cukiln_status status = cukiln_driver_status(result, "cuModuleLoadDataEx");
    if (status == CUKILN_OK) {
        module->artifact = image->artifact;
        atomic_store_explicit(&module->loaded, loaded, memory_order_release);
        return status;
    }
    if (status == CUKILN_ERROR_DRIVER)
        status = result == CK_CUDA_ERROR_JIT_COMPILATION_DISABLED ? CUKILN_ERROR_JIT_FORBIDDEN
                                                                  : CUKILN_ERROR_REFUSED;
    return cukiln_fail(status, "the driver refused %s.%s on %s: %s%s%s", module->area->name,
                       ck_artifact_label(image->artifact).text, runtime->device.label, cukiln_error_message(),
                       *log ? "\n" : "", log);
}

cukiln_status ck_module_load(cukiln_runtime *runtime, struct ck_module *module, struct ck_image *image,
                             bool exact)
{
    cukiln_status status = CUKILN_OK;
    ck_os_lock(&module->lock);
    const struct ck_artifact *fixed = module->artifact;
    if (!fixed && !image->memory.bytes)
        status = ck_image_unpack(module, image);
    const double start = ck_os_milliseconds();
    if (!fixed && !status)
        status = give_to_driver(runtime, module, image);
    const double driver_time = ck_os_milliseconds() - start;
    ck_os_unlock(&module->lock);
    ck_memory_free(&image->memory);

    if (fixed && exact && fixed != image->artifact)
        status = cukiln_fail(
            CUKILN_ERROR_CONFLICT,
            "area \"%s\" is loaded as %s, and cannot become %s: open another runtime for that",
            module->area->name, ck_artifact_label(fixed).text, ck_artifact_label(image->artifact).text);
    if (status)
        ck_log(runtime, "cannot load: %s", cukiln_error_message());
    else if (!fixed)
        ck_log(runtime, "loaded %s.%s sha256 %s (%s); unpack and verify %.2f ms, %s %.2f ms",
               module->area->name, ck_artifact_label(image->artifact).text,
               ck_hex(image->artifact->sha256).text,
               exact ? "the identity asked for"
                     : ck_choice_reason(module->area, &module->request, image->artifact).text,
               image->milliseconds, image->artifact->kind == CUKILN_KIND_CUBIN ? "load" : "JIT", driver_time);
    return status;
}

cukiln_status ck_module_use(cukiln_runtime *runtime, struct ck_module *module)
{
    cukiln_status status = cukiln_bind(runtime);
    if (status || atomic_load_explicit(&module->loaded, memory_order_acquire))
        return status;
    struct ck_image image = {.memory.at_once = true};
    status = ck_select(module->area, &module->request, &image.artifact);
    if (!status)
        return ck_module_load(runtime, module, &image, false);
    ck_log(runtime, "cannot load: %s", cukiln_error_message());
    return status;
}

cukiln_status cukiln_module(cukiln_runtime *runtime, cukiln_area area, struct CUmod_st **module)
{
    if (!runtime || !module)
        return ck_refuse_null("cukiln_module");
    struct ck_module *found = NULL;
    cukiln_status status = ck_module_by_handle(runtime, area, &found);
    if (!status)
        status = ck_module_use(runtime, found);
    *module = status ? NULL : found->loaded;
    return status;
}
