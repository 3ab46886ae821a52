/* The lookup of a __device__, __constant__ or __managed__ variable. */
#include "base/suggest.h"
#include "runtime/search.h"

#include <string.h>

static cukiln_status refuse_name(const struct ck_module *module, const char *name)
{
    const struct ck_area *area = module->area;
    struct ck_suggestions near = {.wanted = name};
    CK_EACH (const struct ck_global, global, area->globals)
        ck_suggest(&near, ck_span(global->name));
    const char *no_names = "; the table lists no source names, as format 1 never does, so a variable that is "
                           "static or in a namespace goes by its mangled name";
    return cukiln_fail(CUKILN_ERROR_NOT_FOUND, "area \"%s\" has no variable \"%s\" in tier %s%s", area->name,
                       name, ck_tier_label(module->artifact->tier).text,
                       area->globals.count ? ck_advice(&near).text : no_names);
}

/* Leaves `*symbol` alone if `name` is a symbol, or is like nothing in the table: the driver may still know
 * it. */
static cukiln_status find_symbol(const struct ck_module *module, const char *name, const char **symbol)
{
    const struct ck_area *area = module->area;
    struct ck_search search;
    ck_search_start(&search, module);
    CK_EACH (const struct ck_global, global, area->globals) {
        if (strcmp(global->symbol, name) == 0 && (global->tiers & search.loaded_tier))
            return CUKILN_OK;
        ck_search_offer(&search, (struct ck_candidate){global->symbol, global->name, global->tiers},
                        ck_signature_match(global->name, name));
    }
    if (search.found.symbol)
        *symbol = search.found.symbol;
    if (search.ambiguous)
        return cukiln_fail(CUKILN_ERROR_AMBIGUOUS,
                           "\"%s\" names several variables of area \"%s\"; ask for one of:%s", name,
                           area->name, search.choices.data);
    if (!search.found.symbol && search.tiers)
        return cukiln_fail(CUKILN_ERROR_NOT_FOUND,
                           "area \"%s\" has no variable \"%s\" in tier %s; the tiers that have it are %s",
                           area->name, name, ck_tier_label(module->artifact->tier).text,
                           ck_tiers_text(area->tiers, search.tiers).text);
    return CUKILN_OK;
}

cukiln_status cukiln_global(cukiln_runtime *runtime, cukiln_area area, const char *name, uint64_t *address,
                            size_t *size)
{
    if (!runtime || !name || !address)
        return ck_refuse_null("cukiln_global");
    struct CUmod_st *loaded;
    cukiln_status status = cukiln_module(runtime, area, &loaded);
    if (status)
        return status;
    const struct ck_module *module = &runtime->modules[area.index];
    const char *symbol = name;
    unsigned long long found = 0;
    size_t bytes = 0;
    status = find_symbol(module, name, &symbol);
    if (!status) {
        const unsigned result = runtime->driver.cuModuleGetGlobal_v2(&found, &bytes, loaded, symbol);
        status = result == CK_CUDA_ERROR_NOT_FOUND ? refuse_name(module, name)
                                                   : cukiln_driver_status(result, "cuModuleGetGlobal_v2");
    }
    *address = found;
    if (size)
        *size = bytes;
    return status;
}
