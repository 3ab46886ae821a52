/* Helper threads unpack and hash; the caller talks to the driver, which only gets slower when several do.
 * All go from the smallest area up, so that the driver starts soon and the helpers stay just ahead of it. */
#include "runtime/preload.h"

#include "runtime/areas.h"
#include "runtime/lookup.h"
#include "runtime/module.h"

#include <stdlib.h>

enum {
    MOST_HELPERS = 3 /* enough to stay ahead of the driver, and each takes the caller time to start */
};

struct job {
    struct ck_module *module;
    struct ck_image image;
    struct ck_mutex lock;
    bool claimed;
};

struct batch {
    struct job *jobs;
    size_t count;
};

/* A failure here leaves the image packed, so the caller tries again and gets the message on its thread. */
static void prepare(struct job *job)
{
    struct ck_module *module = job->module;
    ck_os_lock(&module->lock);
    if (!module->loaded && ck_image_unpack(module, &job->image) == CUKILN_OK)
        for (size_t i = 0; i < module->area->kernels.count; i++)
            module->slots[i].check = ck_kernel_handle(module->area, &module->area->kernels.items[i]).check;
    ck_os_unlock(&module->lock);
}

/* The first job comes last, since the caller takes it unless it has a context to make. */
static void unpack_ahead(void *argument)
{
    const struct batch *batch = argument;
    for (size_t i = 1; i <= batch->count; i++) {
        struct job *job = &batch->jobs[i % batch->count];
        if (!ck_os_try_lock(&job->lock))
            continue;
        if (!job->claimed)
            prepare(job);
        job->claimed = true;
        ck_os_unlock(&job->lock);
    }
}

static void claim(struct job *job)
{
    ck_os_lock(&job->lock);
    job->claimed = true;
    ck_os_unlock(&job->lock);
}

static cukiln_status load_with_functions(cukiln_runtime *runtime, struct job *job)
{
    struct ck_module *module = job->module;
    cukiln_status status = ck_module_load(runtime, module, &job->image, false);
    if (status)
        return status;
    const uint64_t tier = ck_area_tier_bit(module->area, module->artifact->tier);
    CK_EACH (const struct ck_kernel, kernel, module->area->kernels)
        if (!status && (kernel->tiers & tier))
            status = ck_slot_fill(runtime, module, kernel);
    return status;
}

static cukiln_status add_job(struct batch *batch, struct ck_module *module)
{
    struct job *job = &batch->jobs[batch->count++];
    job->module = module;
    job->claimed = module->loaded != NULL;
    if (!job->claimed)
        return ck_select(module->area, &module->request, &job->image.artifact);
    job->image.artifact = module->artifact;
    return CUKILN_OK;
}

static int compare_sizes(const void *a, const void *b)
{
    const uint32_t left = ((const struct job *)a)->image.artifact->size;
    const uint32_t right = ((const struct job *)b)->image.artifact->size;
    return (left > right) - (left < right);
}

static cukiln_status plan(cukiln_runtime *runtime, const cukiln_options *wanted, struct batch *batch)
{
    batch->jobs = calloc(wanted->preload_count + (wanted->preload_all ? runtime->table.areas.count : 1),
                         sizeof *batch->jobs);
    if (!batch->jobs)
        return cukiln_fail(CUKILN_ERROR_OUT_OF_MEMORY, "no memory to preload");
    cukiln_status status = CUKILN_OK;
    for (size_t i = 0; !status && i < wanted->preload_count; i++) {
        struct ck_module *module = NULL;
        status = ck_module_by_handle(runtime, wanted->preload[i], &module);
        if (!status)
            status = add_job(batch, module);
    }
    for (size_t i = 0; !status && wanted->preload_all && i < runtime->table.areas.count; i++)
        if (ck_select_tier(runtime->modules[i].area, &runtime->modules[i].request))
            status = add_job(batch, &runtime->modules[i]);
    if (!status)
        qsort(batch->jobs, batch->count, sizeof *batch->jobs, compare_sizes);
    for (size_t i = 0; i < batch->count; i++)
        ck_os_mutex_init(&batch->jobs[i].lock);
    return status;
}

cukiln_status ck_preload(cukiln_runtime *runtime, const cukiln_options *wanted)
{
    struct batch batch = {0};
    cukiln_status status = plan(runtime, wanted, &batch);
    size_t helpers = status ? 0 : ck_os_processors() - 1;
    helpers = helpers < batch.count ? helpers : batch.count;
    struct ck_thread threads[MOST_HELPERS];
    helpers =
        ck_os_threads_start(threads, helpers < MOST_HELPERS ? helpers : MOST_HELPERS, unpack_ahead, &batch);

    if (!status && !runtime->context)
        status = ck_context_open(runtime);
    if (!status)
        status = CK_CALL(&runtime->driver, cuCtxPushCurrent_v2, runtime->context);
    const bool pushed = !status;
    for (size_t i = 0; i < batch.count; i++) {
        claim(&batch.jobs[i]);
        if (!status)
            status = load_with_functions(runtime, &batch.jobs[i]);
    }

    ck_context_leave(runtime, pushed, status);
    ck_os_threads_join(threads, helpers);
    for (size_t i = 0; i < batch.count; i++) {
        ck_memory_free(&batch.jobs[i].image.memory);
        ck_os_mutex_destroy(&batch.jobs[i].lock);
    }
    free(batch.jobs);
    return status;
}

cukiln_status cukiln_preload(cukiln_runtime *runtime, const cukiln_area *areas, size_t count)
{
    if (!runtime || (count && !areas))
        return ck_refuse_null("cukiln_preload");
    bool pushed;
    cukiln_status status = ck_context_enter(runtime, &pushed);
    if (!status)
        status = ck_preload(runtime, &(cukiln_options){.preload = areas, .preload_count = count});
    return ck_context_leave(runtime, pushed, status);
}
