#include "pipeline/fatbin_index.h"

#include "code/demangled.h"
#include "code/kernels.h"

#include <string.h>

/* One artifact's description of a kernel. */
struct version {
    struct ck_kernel kernel;
    bool is_from_ptx;
};

/* PTX comes first, since it tells more of the parameters' types. */
static int compare_versions(const void *left, const void *right)
{
    const struct version *a = left;
    const struct version *b = right;
    int order = strcmp(a->kernel.name, b->kernel.name);
    order = order ? order : b->is_from_ptx - a->is_from_ptx;
    return order ? order : (a->kernel.tiers > b->kernel.tiers) - (a->kernel.tiers < b->kernel.tiers);
}

/* Kernels arrive in order of name. A name has at most one kernel a tier, and equal ones are joined. */
static void add_kernel(struct ck_arena *arena, ck_kernels *kernels, struct ck_kernel kernel)
{
    struct ck_kernel *equal = NULL;
    for (size_t i = kernels->count; i > 0 && strcmp(kernels->items[i - 1].name, kernel.name) == 0; i--) {
        struct ck_kernel *earlier = &kernels->items[i - 1];
        if (earlier->tiers & kernel.tiers)
            return;
        if (strcmp(earlier->symbol, kernel.symbol) == 0 && ck_layout_equal(earlier->layout, kernel.layout) &&
            memcmp(&earlier->bounds, &kernel.bounds, sizeof kernel.bounds) == 0)
            equal = earlier;
    }
    if (equal) {
        equal->tiers |= kernel.tiers;
        return;
    }
    if (!kernel.signature || !*kernel.signature)
        kernel.signature = ck_demangle_kernel(arena, kernel.symbol);
    CK_PUSH(arena, *kernels) = kernel;
}

static void merge_kernels(struct ck_arena *arena, artifact_jobs jobs, struct ck_area *area)
{
    struct ck_arena scratch = {0};
    CK_LIST(struct version) versions = {0};
    for (size_t i = 0; i < jobs.count; i++) {
        const struct artifact_job *job = jobs.items[i];
        CK_EACH (const struct ck_kernel, kernel, job->facts.kernels) {
            struct version version = {*kernel, job->artifact.kind == CUKILN_KIND_PTX};
            version.kernel.tiers = ck_area_tier_bit(area, job->artifact.tier);
            CK_PUSH(&scratch, versions) = version;
        }
    }
    CK_SORT(versions, compare_versions);
    CK_EACH (const struct version, version, versions)
        add_kernel(arena, &area->kernels, version->kernel);
    ck_kernels_sort(&area->kernels);
    ck_arena_free(&scratch);
}

void fatbin_index_merge(struct ck_arena *arena, artifact_jobs jobs, struct ck_area *area)
{
    merge_kernels(arena, jobs, area);
    /* A tier's cubin follows its PTX, and has the variables that the runtime will find. */
    struct ck_ptx *tiers = ck_alloc(arena, area->tiers.count, sizeof *tiers);
    for (size_t i = 0, tier = 0; i < jobs.count; i++) {
        tier += ck_tier_compare(area->tiers.items[tier], jobs.items[i]->artifact.tier) != 0;
        tiers[tier] = jobs.items[i]->facts;
    }
    ck_globals_merge(arena, tiers, area->tiers.count, &area->globals);
}
