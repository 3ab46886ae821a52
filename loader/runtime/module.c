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
        status = (image->artifact->kind == CUKILN_KIND_PTX ? ck_jit_unpack : ck_unpack)(
            module->area, image->artifact, &image->memory);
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

static cukiln_status give_to_driver(cukiln_runtime *runtime, const struct ck_module *module,
                                    const struct ck_image *image, struct CUmod_st **loaded)
{
    char log[3072] = "";
    unsigned options[] = {CK_CU_JIT_ERROR_LOG_BUFFER, CK_CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log,
                      (void *)(sizeof log - 1)}; /* NOLINT(performance-no-int-to-ptr): the driver's way */
    const unsigned result =
        runtime->driver.cuModuleLoadDataEx(loaded, image->memory.bytes, 2, options, values);
    cukiln_status status = cukiln_driver_status(result, "cuModuleLoadDataEx");
    if (status == CUKILN_OK)
        return status;
    if (status == CUKILN_ERROR_DRIVER)
        status = result == CK_CUDA_ERROR_JIT_COMPILATION_DISABLED ? CUKILN_ERROR_JIT_FORBIDDEN
                                                                  : CUKILN_ERROR_REFUSED;
    return cukiln_fail(status, "the driver refused %s.%s on %s: %s%s%s", module->area->name,
                       ck_artifact_label(image->artifact).text, runtime->device.label, cukiln_error_message(),
                       *log ? "\n" : "", log);
}

/* What is left to check of an image whose packed bytes pass their checksums. */
struct late_check {
    struct ck_area *area;
    const struct ck_image *image;
    struct ck_mutex unpacking; /* held until the image is whole, or has failed and is empty */
    cukiln_status status;
};

static void run_late_check(void *argument)
{
    struct late_check *check = argument;
    check->status = ck_area_read_index(check->area);
    ck_os_lock(&check->unpacking); /* waits for the image */
    ck_os_unlock(&check->unpacking);
    if (!check->status && check->image->memory.bytes)
        check->status = ck_verify(check->area, check->image->artifact, check->image->memory.bytes);
}

/* A table in a file is always hashed first, since there a digest is a defence against a swap. */
static bool may_check_late(const struct ck_area *area, const struct ck_artifact *artifact)
{
    return area->blob->is_compiled_in && ck_may_hash_late(area, artifact);
}

/* Another thread reads the index during the unpacking, and hashes during the driver's load. The module is
 * handed out only if both pass. */
static cukiln_status load_while_checking(cukiln_runtime *runtime, const struct ck_module *module,
                                         struct ck_image *image, struct CUmod_st **loaded)
{
    const double start = ck_os_milliseconds();
    struct late_check check = {module->area, image, .status = CUKILN_ERROR_DAMAGED};
    ck_os_mutex_init(&check.unpacking);
    ck_os_lock(&check.unpacking);
    struct ck_thread thread;
    const size_t started = ck_os_threads_start(&thread, 1, run_late_check, &check);
    cukiln_status status = ck_unpack_unverified(module->area, image->artifact, 0, &image->memory);
    ck_os_unlock(&check.unpacking);
    image->milliseconds = ck_os_milliseconds() - start;
    if (!status)
        status = give_to_driver(runtime, module, image, loaded);
    ck_os_threads_join(&thread, started);
    if (check.status)
        run_late_check(&check); /* on this thread, which needs the message */
    ck_os_mutex_destroy(&check.unpacking);
    if (check.status && !status)
        runtime->driver.cuModuleUnload(*loaded);
    return check.status ? check.status : status;
}

static cukiln_status unpack_and_load(cukiln_runtime *runtime, struct ck_module *module,
                                     struct ck_image *image, double *driver_time)
{
    const double start = ck_os_milliseconds();
    const bool is_unpacked = image->memory.bytes != NULL; /* by a helper of a preload */
    const bool checks_late = !is_unpacked && may_check_late(module->area, image->artifact);
    cukiln_status status = is_unpacked || checks_late ? CUKILN_OK : ck_image_unpack(module, image);
    struct CUmod_st *loaded = NULL;
    if (!status)
        status = checks_late ? load_while_checking(runtime, module, image, &loaded)
                             : give_to_driver(runtime, module, image, &loaded);
    *driver_time = ck_os_milliseconds() - start - (is_unpacked ? 0 : image->milliseconds);
    if (!status) {
        module->artifact = image->artifact;
        atomic_store_explicit(&module->loaded, loaded, memory_order_release);
    }
    return status;
}

cukiln_status ck_module_load(cukiln_runtime *runtime, struct ck_module *module, struct ck_image *image,
                             bool exact)
{
    double driver_time = 0;
    ck_os_lock(&module->lock);
    const struct ck_artifact *fixed = module->artifact;
    cukiln_status status = fixed ? CUKILN_OK : unpack_and_load(runtime, module, image, &driver_time);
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
