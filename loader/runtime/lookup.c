#include "runtime/lookup.h"

#include "runtime/areas.h"
#include "runtime/module.h"

cukiln_status ck_refuse_tier(const struct ck_module *module, const char *name, uint64_t tiers)
{
    return cukiln_fail(
        CUKILN_ERROR_NOT_FOUND,
        "kernel \"%s\" is not in tier %s, which area \"%s\" loaded on %s; the tiers that have it are %s",
        name, ck_tier_label(module->artifact->tier).text, module->area->name, module->request.device,
        ck_tiers_text(module->area->tiers, tiers).text);
}

static uint64_t tiers_with_kernel(const struct ck_area *area, const char *name)
{
    uint64_t tiers = 0;
    for (size_t i = 0; i < area->tiers.count; i++)
        if (ck_area_find_kernel(area, name, UINT64_C(1) << i))
            tiers |= UINT64_C(1) << i;
    return tiers;
}

const struct ck_kernel *ck_kernel_as_loaded(const struct ck_module *module, const struct ck_kernel *kernel)
{
    const uint64_t tier = ck_area_tier_bit(module->area, module->artifact->tier);
    return kernel->tiers & tier ? kernel : ck_area_find_kernel(module->area, kernel->name, tier);
}

bool ck_same_parameters(const struct ck_kernel *a, const struct ck_kernel *b)
{
    bool same = a->layout.count == b->layout.count;
    for (size_t i = 0; same && i < a->layout.count; i++)
        same = a->layout.items[i].size == b->layout.items[i].size;
    return same;
}

cukiln_status ck_slot_fill(cukiln_runtime *runtime, struct ck_module *module, const struct ck_kernel *kernel)
{
    const struct ck_area *area = module->area;
    struct ck_slot *slot = &module->slots[kernel - area->kernels.items];
    if (atomic_load_explicit(&slot->function, memory_order_acquire))
        return CUKILN_OK;

    const struct ck_kernel *in_tier = ck_kernel_as_loaded(module, kernel);
    if (!in_tier)
        return ck_refuse_tier(module, kernel->name, tiers_with_kernel(area, kernel->name));
    if (!ck_same_parameters(kernel, in_tier)) /* only an area made from a fatbin allows that */
        return cukiln_fail(
            CUKILN_ERROR_NOT_FOUND,
            "kernel \"%s\" has other parameters in tier %s, which area \"%s\" loaded: look it up by name",
            kernel->name, ck_tier_label(module->artifact->tier).text, area->name);
    struct CUfunc_st *function = NULL;
    const cukiln_status status =
        CK_CALL(&runtime->driver, cuModuleGetFunction, &function, module->loaded, in_tier->symbol);
    if (status)
        return cukiln_fail(status, "kernel \"%s\" of area \"%s\": %s", kernel->name, area->name,
                           cukiln_error_message());

    ck_os_lock(&module->lock);
    if (!slot->function) {
        if (!slot->check) /* a preload may have worked it out */
            slot->check = ck_kernel_handle(area, kernel).check;
        slot->kernel = in_tier;
        atomic_store_explicit(&slot->function, function, memory_order_release);
    }
    ck_os_unlock(&module->lock);
    return CUKILN_OK;
}

cukiln_status ck_slot_find_cold(cukiln_runtime *runtime, cukiln_kernel kernel, struct ck_slot **slot)
{
    if (!runtime)
        return ck_refuse_null("a kernel's lookup");
    if (kernel.area_index >= runtime->table.areas.count ||
        kernel.index >= runtime->modules[kernel.area_index].slot_count)
        return ck_refuse_handle(runtime, "kernel");
    struct ck_module *module = &runtime->modules[kernel.area_index];
    cukiln_status status = ck_module_index(runtime, module);
    if (status)
        return status;
    const struct ck_kernel *record = &module->area->kernels.items[kernel.index];
    *slot = &module->slots[kernel.index];
    const uint64_t check = (*slot)->function ? (*slot)->check : ck_kernel_handle(module->area, record).check;
    if (kernel.check != check)
        return ck_refuse_handle(runtime, "kernel");
    status = ck_module_use(runtime, module);
    return status ? status : ck_slot_fill(runtime, module, record);
}

cukiln_status cukiln_function(cukiln_runtime *runtime, cukiln_kernel kernel, struct CUfunc_st **function)
{
    if (!function)
        return ck_refuse_null("cukiln_function");
    struct ck_slot *slot = ck_slot_find_warm(runtime, kernel);
    const cukiln_status status = slot ? CUKILN_OK : ck_slot_find_cold(runtime, kernel, &slot);
    *function = status ? NULL : atomic_load_explicit(&slot->function, memory_order_relaxed);
    return status;
}
