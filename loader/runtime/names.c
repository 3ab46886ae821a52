/* The public calls that find an area or a kernel by name. */
#include "base/suggest.h"
#include "runtime/lookup.h"
#include "runtime/module.h"
#include "table/signature.h"

#include <string.h>

cukiln_status cukiln_area_named(cukiln_runtime *runtime, const char *area, cukiln_area *handle)
{
    if (!runtime || !area || !handle)
        return ck_refuse_null("cukiln_area_named");
    CK_EACH (const struct ck_area, candidate, runtime->table.areas) {
        if (strcmp(candidate->name, area) == 0) {
            *handle = runtime->modules[candidate->position].handle;
            return CUKILN_OK;
        }
    }
    struct ck_suggestions near = {.wanted = area};
    CK_EACH (const struct ck_area, candidate, runtime->table.areas)
        ck_suggest(&near, ck_span(candidate->name));
    return cukiln_fail(CUKILN_ERROR_NOT_FOUND, "table \"%s\" has no area \"%s\"%s", runtime->table.name, area,
                       ck_advice(&near).text);
}

static cukiln_status refuse_name(const struct ck_area *area, const char *name)
{
    struct ck_suggestions near = {.wanted = name};
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        if (ck_kernel_title(kernel) == kernel->name)
            ck_suggest(&near, ck_span(kernel->name));
        if (*kernel->signature)
            ck_suggest(&near, ck_signature_stem(kernel->signature));
    }
    return cukiln_fail(CUKILN_ERROR_NOT_FOUND, "area \"%s\" has no kernel \"%s\"%s", area->name, name,
                       ck_advice(&near).text);
}

/* `*found` starts as NULL. */
static cukiln_status find_by_source_name(const struct ck_module *module, const char *name,
                                         const struct ck_kernel **found)
{
    char overloads[2048];
    struct ck_text out = ck_text_in(overloads, sizeof overloads);
    const uint64_t loaded = ck_area_tier_bit(module->area, module->artifact->tier);
    bool ambiguous = false;
    uint64_t tiers = 0;
    CK_EACH (const struct ck_kernel, kernel, module->area->kernels) {
        if (strcmp(kernel->symbol, name) != 0 && !ck_signature_matches(kernel->signature, name))
            continue;
        tiers |= kernel->tiers;
        if (!(kernel->tiers & loaded) || (*found && strcmp((*found)->symbol, kernel->symbol) == 0))
            continue;
        ck_print(&out, "\n  %s", kernel->signature);
        ambiguous = *found != NULL;
        *found = kernel;
    }
    if (ambiguous)
        return cukiln_fail(CUKILN_ERROR_AMBIGUOUS,
                           "\"%s\" names several kernels of area \"%s\"; ask for one of:%s", name,
                           module->area->name, overloads);
    if (*found)
        return CUKILN_OK;
    return tiers ? ck_refuse_tier(module, name, tiers) : refuse_name(module->area, name);
}

cukiln_status cukiln_kernel_named(cukiln_runtime *runtime, const char *area, const char *kernel,
                                  cukiln_kernel *handle)
{
    if (!runtime || !area || !kernel || !handle)
        return ck_refuse_null("a lookup by name");
    cukiln_area area_handle = {0};
    cukiln_status status = cukiln_area_named(runtime, area, &area_handle);
    if (status)
        return status;
    struct ck_module *module = &runtime->modules[area_handle.index];
    status = ck_module_use(runtime, module);
    if (status)
        return status;
    const struct ck_kernel *found = ck_area_find_kernel(module->area, kernel, UINT64_MAX);
    if (!found)
        status = find_by_source_name(module, kernel, &found);
    if (!status)
        status = ck_slot_fill(runtime, module, found);
    if (status)
        return status;
    const uint32_t index = (uint32_t)(found - module->area->kernels.items);
    *handle = (cukiln_kernel){area_handle.index, index, module->slots[index].check};
    return CUKILN_OK;
}

cukiln_status cukiln_function_named(cukiln_runtime *runtime, const char *area, const char *kernel,
                                    struct CUfunc_st **function)
{
    if (!function)
        return ck_refuse_null("cukiln_function_named");
    cukiln_kernel handle = {0};
    const cukiln_status status = cukiln_kernel_named(runtime, area, kernel, &handle);
    *function = status ? NULL : runtime->modules[handle.area_index].slots[handle.index].function;
    return status;
}
