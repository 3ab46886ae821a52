/* The public calls that find an area or a kernel by name. */
#include "base/suggest.h"
#include "runtime/lookup.h"
#include "runtime/module.h"
#include "runtime/search.h"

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

/* Lists the kernels that the name would fit without its template arguments and parameters. */
static void list_instances(const struct ck_area *area, const char *name, struct ck_text *out)
{
    const struct ck_span stem = ck_signature_stem(name);
    const struct ck_label bare = ck_label("%.*s", (int)stem.length, stem.text);
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        if (out->size < out->capacity && ck_signature_match(kernel->signature, bare.text))
            ck_print(out, "\n  %s", kernel->signature);
}

static cukiln_status refuse_name(const struct ck_area *area, const char *name)
{
    char buffer[3072];
    struct ck_text instances = ck_text_in(buffer, sizeof buffer);
    list_instances(area, name, &instances);
    if (instances.size > 0)
        return cukiln_fail(CUKILN_ERROR_NOT_FOUND,
                           "area \"%s\" has no kernel \"%s\". Give every template argument, even one with a "
                           "default, or none; or put that name under \"instantiate\". It has:%s",
                           area->name, name, instances.data);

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

static void offer_kernels(const struct ck_area *area, const char *name,
                          enum ck_match (*match)(const char *signature, const char *name),
                          struct ck_search *search, const struct ck_kernel **found)
{
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        /* A kernel's own name may be an "instantiate" expression, in which spaces do not count. */
        const bool is_named =
            strcmp(kernel->symbol, name) == 0 || ck_equal_but_for_spaces(kernel->name, name);
        const char *title = *kernel->signature ? kernel->signature : kernel->name;
        if (ck_search_offer(search, (struct ck_candidate){kernel->symbol, title, kernel->tiers},
                            is_named ? CK_MATCH_WHOLE : match(kernel->signature, name)))
            *found = kernel;
    }
}

static cukiln_status find_by_source_name(const struct ck_module *module, const char *name,
                                         const struct ck_kernel **found)
{
    struct ck_search search;
    ck_search_start(&search, module);
    offer_kernels(module->area, name, ck_signature_match_text, &search, found);
    if (search.best == CK_MATCH_NONE)
        offer_kernels(module->area, name, ck_signature_match, &search, found);
    if (search.ambiguous)
        return cukiln_fail(CUKILN_ERROR_AMBIGUOUS,
                           "\"%s\" names several kernels of area \"%s\"; ask for one of:%s", name,
                           module->area->name, search.choices.data);
    if (search.found.symbol)
        return CUKILN_OK;
    return search.tiers ? ck_refuse_tier(module, name, search.tiers) : refuse_name(module->area, name);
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
    const struct ck_kernel *as_loaded = found ? ck_kernel_as_loaded(module, found) : NULL;
    if (as_loaded && !ck_same_parameters(found, as_loaded))
        found = as_loaded;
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
