/* The calls of cukiln/catalog.h that list what a table holds. */
#include "runtime/catalog.h"

#include "base/arguments.h"

static cukiln_status check_index(const char *what, uint32_t index, size_t count)
{
    if (index < count)
        return CUKILN_OK;
    cukiln_fail(CUKILN_ERROR_INVALID_ARGUMENT, "there is no %s %u, since their count is %zu", what, index,
                count);
    return CUKILN_ERROR_INVALID_ARGUMENT;
}

/* It also makes sure that the caller gave an `entry` to fill. */
static cukiln_status find_area(const cukiln_catalog *catalog, uint32_t index, const void *entry,
                               const struct ck_area **area)
{
    if (!catalog || !entry)
        return ck_refuse_null("a call that lists a catalog");
    const cukiln_status status = check_index("area", index, catalog->table.areas.count);
    if (!status)
        *area = &catalog->table.areas.items[index];
    return status;
}

cukiln_status cukiln_catalog_table(const cukiln_catalog *catalog, cukiln_table_entry *entry)
{
    if (!catalog || !entry)
        return ck_refuse_null("cukiln_catalog_table");
    *entry = (cukiln_table_entry){.name = catalog->table.name, .area_count = catalog->descriptor.area_count};
    return CUKILN_OK;
}

cukiln_status cukiln_catalog_area(const cukiln_catalog *catalog, uint32_t area, cukiln_area_entry *entry)
{
    const struct ck_area *found = NULL;
    const cukiln_status status = find_area(catalog, area, entry, &found);
    if (status)
        return status;
    *entry = (cukiln_area_entry){
        .name = found->name,
        .handle = ck_area_handle(found),
        .tiers = found->tiers.items,
        .tier_count = (uint32_t)found->tiers.count,
        .kernel_count = (uint32_t)found->kernels.count,
        .variable_count = (uint32_t)found->globals.count,
    };
    return CUKILN_OK;
}

cukiln_status cukiln_catalog_kernel(const cukiln_catalog *catalog, uint32_t area, uint32_t kernel,
                                    cukiln_kernel_entry *entry)
{
    const struct ck_area *owner = NULL;
    cukiln_status status = find_area(catalog, area, entry, &owner);
    if (!status)
        status = check_index("kernel", kernel, owner->kernels.count);
    if (status)
        return status;
    const struct ck_kernel *found = &owner->kernels.items[kernel];
    *entry = (cukiln_kernel_entry){
        .name = found->name,
        .symbol = found->symbol,
        .signature = found->signature,
        .handle = ck_kernel_handle(owner, ck_area_find_kernel(owner, found->name, UINT64_MAX)),
        .tiers = found->tiers,
        .parameter_count = (uint32_t)found->layout.count,
        .max_threads = found->bounds.max_threads,
        .required_block = found->bounds.block,
        .required_cluster = found->bounds.cluster,
    };
    return CUKILN_OK;
}

cukiln_status cukiln_catalog_parameter(const cukiln_catalog *catalog, uint32_t area, uint32_t kernel,
                                       uint32_t parameter, cukiln_parameter_entry *entry)
{
    const struct ck_area *owner = NULL;
    cukiln_status status = find_area(catalog, area, entry, &owner);
    if (!status)
        status = check_index("kernel", kernel, owner->kernels.count);
    if (!status)
        status = check_index("parameter", parameter, owner->kernels.items[kernel].layout.count);
    if (status)
        return status;
    const struct ck_parameter *found = &owner->kernels.items[kernel].layout.items[parameter];
    *entry = (cukiln_parameter_entry){
        .type = found->type ? found->type : "",
        .offset = found->offset,
        .size = found->size,
        .is_pointer = found->is_pointer,
    };
    return CUKILN_OK;
}

cukiln_status cukiln_catalog_variable(const cukiln_catalog *catalog, uint32_t area, uint32_t variable,
                                      cukiln_variable_entry *entry)
{
    const struct ck_area *owner = NULL;
    cukiln_status status = find_area(catalog, area, entry, &owner);
    if (!status)
        status = check_index("variable", variable, owner->globals.count);
    if (status)
        return status;
    const struct ck_global *found = &owner->globals.items[variable];
    *entry = (cukiln_variable_entry){
        .name = found->name,
        .symbol = found->symbol,
        .tiers = found->tiers,
        .size = found->size,
        .is_constant = found->is_constant,
    };
    return CUKILN_OK;
}
