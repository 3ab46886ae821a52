#include "table/area.h"

#include <stdlib.h>
#include <string.h>

bool ck_name_valid(const char *name)
{
    return ck_is_identifier(name) && strlen(name) <= CK_MAX_NAME;
}

bool ck_artifact_valid(const struct ck_artifact *artifact)
{
    if (!ck_tier_valid(artifact->tier))
        return false;
    if (artifact->kind == CUKILN_KIND_CUBIN)
        return artifact->sm >= CK_TARGET_MIN && artifact->sm <= CK_TARGET_MAX;
    return artifact->kind == CUKILN_KIND_PTX && artifact->sm == 0;
}

int ck_artifact_compare(const struct ck_artifact *a, const struct ck_artifact *b)
{
    const int order = ck_tier_compare(a->tier, b->tier);
    if (order)
        return order;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    return (a->sm > b->sm) - (a->sm < b->sm);
}

struct ck_label ck_artifact_label(const struct ck_artifact *artifact)
{
    if (artifact->kind == CUKILN_KIND_CUBIN)
        return ck_label("compute_%s.sm_%u.cubin", ck_tier_label(artifact->tier).text, artifact->sm);
    return ck_label("compute_%s.ptx", ck_tier_label(artifact->tier).text);
}

static int compare(const void *a, const void *b)
{
    return ck_artifact_compare(a, b);
}

const struct ck_artifact *ck_area_find_artifact(const struct ck_area *area, const struct ck_artifact *like)
{
    return bsearch(like, area->artifacts.items, area->artifacts.count, sizeof *like, compare);
}

const struct ck_artifact *ck_area_find_ptx(const struct ck_area *area, cukiln_tier tier)
{
    return ck_area_find_artifact(area, &(struct ck_artifact){.tier = tier, .kind = CUKILN_KIND_PTX});
}

uint64_t ck_area_tier_bit(const struct ck_area *area, cukiln_tier tier)
{
    for (size_t i = 0; i < area->tiers.count; i++)
        if (ck_tier_compare(area->tiers.items[i], tier) == 0)
            return UINT64_C(1) << i;
    return 0;
}

struct ck_label ck_tiers_text(ck_tiers tiers, uint64_t bits)
{
    struct ck_label list;
    struct ck_text out = ck_text_in(list.text, sizeof list.text);
    for (size_t i = 0; i < tiers.count; i++, bits >>= 1)
        if (bits & 1)
            ck_print(&out, "%s%s", out.size ? ", " : "", ck_tier_label(tiers.items[i]).text);
    return list;
}

const struct ck_kernel *ck_area_find_kernel(const struct ck_area *area, const char *name, uint64_t tiers)
{
    const struct ck_kernel *kernels = area->kernels.items;
    size_t first = 0;
    for (size_t end = area->kernels.count; first < end;) {
        const size_t middle = first + (end - first) / 2;
        if (strcmp(kernels[middle].name, name) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    /* A name has at most one kernel a tier. The bound keeps a forged area from making this slow. */
    for (size_t i = first; i < area->kernels.count && i < first + CK_MAX_TIERS; i++) {
        if (strcmp(kernels[i].name, name) != 0)
            break;
        if (kernels[i].tiers & tiers)
            return &kernels[i];
    }
    return NULL;
}

const char *ck_kernel_title(const struct ck_kernel *kernel)
{
    return *kernel->signature && strcmp(kernel->name, kernel->symbol) == 0 ? kernel->signature : kernel->name;
}
