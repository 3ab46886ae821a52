/* The lookup of a __device__, __constant__ or __managed__ variable. */
#include "runtime/state.h"

cukiln_status cukiln_global(cukiln_runtime *runtime, cukiln_area area, const char *name, uint64_t *address,
                            size_t *size)
{
    if (!runtime || !name || !address)
        return ck_refuse_null("cukiln_global");
    struct CUmod_st *module;
    const cukiln_status status = cukiln_module(runtime, area, &module);
    if (status)
        return status;
    unsigned long long found = 0;
    size_t bytes = 0;
    const unsigned result = runtime->driver.cuModuleGetGlobal_v2(&found, &bytes, module, name);
    *address = found;
    if (size)
        *size = bytes;
    if (result == CK_CUDA_ERROR_NOT_FOUND)
        return cukiln_fail(
            CUKILN_ERROR_NOT_FOUND,
            "area \"%s\" has no variable \"%s\" in tier %s; one that is static or in a namespace "
            "goes by its mangled name",
            runtime->modules[area.index].area->name, name,
            ck_tier_label(runtime->modules[area.index].artifact->tier).text);
    return cukiln_driver_status(result, "cuModuleGetGlobal_v2");
}
