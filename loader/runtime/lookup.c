/* From a kernel's handle or name to the driver's function. */
#include "runtime/state.h"

#include "table/name.h"

#include <string.h>

static uint64_t loaded_tier_bit(const struct ck_area *area)
{
    return ck_catalog_tier_bit(&area->catalog, area->loaded->tier);
}

static cukiln_status refuse_tier(const struct ck_area *area, const char *name, uint64_t tiers)
{
    return cukiln_fail(
        CUKILN_ERROR_NOT_FOUND,
        "kernel \"%s\" is not in tier %s, which area \"%s\" loaded on %s; the tiers that have it "
        "are %s",
        name, ck_tier_label(area->loaded->tier).text, area->blob.area, area->request.device,
        ck_catalog_tiers(&area->catalog, tiers).text);
}

/* Of the records from `index` on that share its name, the one that the loaded tier has. */
static cukiln_status record_in_tier(const struct ck_area *area, uint32_t index, struct ck_blob_kernel *kernel)
{
    const char *name = ck_blob_kernel(&area->blob, index).name;
    const uint64_t loaded = loaded_tier_bit(area);
    uint64_t tiers = 0;
    for (; index < area->blob.kernel_count; index++) {
        *kernel = ck_blob_kernel(&area->blob, index);
        if (strcmp(kernel->name, name) != 0)
            break;
        if (kernel->tiers & loaded)
            return CUKILN_OK;
        tiers |= kernel->tiers;
    }
    return refuse_tier(area, name, tiers);
}

cukiln_status ck_slot_fill(cukiln_runtime *runtime, struct ck_area *area, uint32_t index)
{
    struct ck_slot *slot = &area->slots[index];
    if (atomic_load_explicit(&slot->function, memory_order_acquire))
        return CUKILN_OK;
    struct ck_blob_kernel kernel = {0};
    struct CUfunc_st *function = NULL;
    cukiln_status status = record_in_tier(area, index, &kernel);
    if (status)
        return status;
    status = CK_CALL(&runtime->driver, cuModuleGetFunction, &function, area->module, kernel.symbol);
    if (status)
        return cukiln_fail(status, "kernel \"%s\" of area \"%s\": %s", kernel.name, area->blob.area,
                           cukiln_error_message());

    ck_os_lock(&area->lock);
    if (!slot->function) {
        slot->check = ck_blob_kernel_handle(&area->blob, index).check;
        slot->parameters = kernel.parameters;
        slot->parameter_count = kernel.parameter_count;
        atomic_store_explicit(&slot->function, function, memory_order_release);
    }
    ck_os_unlock(&area->lock);
    return CUKILN_OK;
}

static bool handle_is_ours(const cukiln_runtime *runtime, cukiln_kernel kernel)
{
    if (kernel.area_index >= runtime->area_count)
        return false;
    const struct ck_area *area = &runtime->areas[kernel.area_index];
    if (kernel.index >= area->blob.kernel_count)
        return false;
    const struct ck_slot *slot = &area->slots[kernel.index];
    return kernel.check ==
           (slot->function ? slot->check : ck_blob_kernel_handle(&area->blob, kernel.index).check);
}

cukiln_status ck_slot_find_cold(cukiln_runtime *runtime, cukiln_kernel kernel, struct ck_slot **slot)
{
    if (!runtime)
        return ck_refuse_null("a kernel's lookup");
    if (!handle_is_ours(runtime, kernel))
        return ck_refuse_handle(runtime, "kernel");
    struct ck_area *area = &runtime->areas[kernel.area_index];
    *slot = &area->slots[kernel.index];
    cukiln_status status = cukiln_bind(runtime);
    if (!status)
        status = ck_area_use(runtime, area);
    return status ? status : ck_slot_fill(runtime, area, kernel.index);
}

cukiln_status cukiln_function(cukiln_runtime *runtime, cukiln_kernel kernel, struct CUfunc_st **function)
{
    if (!function)
        return ck_refuse_null("cukiln_function");
    struct ck_slot *slot = NULL;
    const cukiln_status status = ck_slot_find(runtime, kernel, &slot);
    *function = status ? NULL : atomic_load_explicit(&slot->function, memory_order_relaxed);
    return status;
}

/* The first record with exactly this name. */
static bool search_by_name(const struct ck_blob *blob, const char *name, uint32_t *index)
{
    uint32_t low = 0;
    for (uint32_t high = blob->kernel_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (strcmp(ck_blob_kernel(blob, middle).name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    *index = low;
    return low < blob->kernel_count && strcmp(ck_blob_kernel(blob, low).name, name) == 0;
}

static cukiln_status refuse_name(const struct ck_area *area, const char *name)
{
    struct ck_suggestions near = {.wanted = name};
    for (uint32_t i = 0; i < area->blob.kernel_count; i++) {
        const struct ck_blob_kernel kernel = ck_blob_kernel(&area->blob, i);
        if (kernel.name != kernel.symbol || !*kernel.signature)
            ck_suggest(&near, ck_span(kernel.name));
        if (*kernel.signature)
            ck_suggest(&near, ck_signature_stem(kernel.signature));
    }
    return cukiln_fail(CUKILN_ERROR_NOT_FOUND, "area \"%s\" has no kernel \"%s\"%s", area->blob.area, name,
                       ck_advice(&near).text);
}

static cukiln_status search_by_source_name(const struct ck_area *area, const char *name, uint32_t *index)
{
    char overloads[2048];
    struct ck_writer out = ck_writer(overloads, sizeof overloads);
    const uint64_t loaded = loaded_tier_bit(area);
    const char *symbol = NULL;
    bool ambiguous = false;
    uint64_t tiers = 0;
    for (uint32_t i = 0; i < area->blob.kernel_count; i++) {
        const struct ck_blob_kernel kernel = ck_blob_kernel(&area->blob, i);
        if (strcmp(kernel.symbol, name) != 0 && !ck_signature_matches(kernel.signature, name))
            continue;
        tiers |= kernel.tiers;
        if (!(kernel.tiers & loaded) || (symbol && strcmp(symbol, kernel.symbol) == 0))
            continue;
        ck_write(&out, "\n  %s", kernel.signature);
        ambiguous = symbol != NULL;
        symbol = kernel.symbol;
        *index = i;
    }
    if (ambiguous)
        return cukiln_fail(CUKILN_ERROR_AMBIGUOUS,
                           "\"%s\" names several kernels of area \"%s\"; ask for one of:%s", name,
                           area->blob.area, overloads);
    if (symbol)
        return CUKILN_OK;
    return tiers ? refuse_tier(area, name, tiers) : refuse_name(area, name);
}

cukiln_status cukiln_kernel_named(cukiln_runtime *runtime, const char *area, const char *kernel,
                                  cukiln_kernel *handle)
{
    if (!runtime || !area || !kernel || !handle)
        return ck_refuse_null("a lookup by name");
    struct ck_area *found = NULL;
    uint32_t index = 0;
    cukiln_status status = ck_area_by_name(runtime, area, &found);
    if (!status)
        status = cukiln_bind(runtime);
    if (!status)
        status = ck_area_use(runtime, found);
    if (!status && !search_by_name(&found->blob, kernel, &index))
        status = search_by_source_name(found, kernel, &index);
    if (!status)
        status = ck_slot_fill(runtime, found, index);
    if (!status)
        *handle = (cukiln_kernel){found->handle.index, index, found->slots[index].check};
    return status;
}

cukiln_status cukiln_function_named(cukiln_runtime *runtime, const char *area, const char *kernel,
                                    struct CUfunc_st **function)
{
    if (!function)
        return ck_refuse_null("cukiln_function_named");
    cukiln_kernel handle = {0};
    const cukiln_status status = cukiln_kernel_named(runtime, area, kernel, &handle);
    *function = status ? NULL : runtime->areas[handle.area_index].slots[handle.index].function;
    return status;
}
