#include "inspect/holdings.h"

#include <string.h>

struct pair {
    struct findings *findings;
    const struct held_area *before;
    const struct held_area *now;
};

/* The first kernel of this name that one of these tiers has, or NULL. */
static const struct ck_kernel *find_kernel(const struct ck_area_index *area, const char *name, uint64_t tiers)
{
    size_t low = 0;
    for (size_t high = area->kernels.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (strcmp(area->kernels.items[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    for (size_t i = low; i < area->kernels.count && i < low + CK_MAX_TIERS; i++)
        if (strcmp(area->kernels.items[i].name, name) == 0 && (area->kernels.items[i].tiers & tiers))
            return &area->kernels.items[i];
    return NULL;
}

static void compare_kernels(const struct pair *pair)
{
    struct findings *findings = pair->findings;
    const struct ck_area_index *before = &pair->before->index;
    const struct ck_area_index *now = &pair->now->index;
    const struct ck_catalog catalogs[] = {ck_area_catalog(before), ck_area_catalog(now)};
    CK_EACH (const struct ck_kernel, kernel, before->kernels)
        if (!find_kernel(now, kernel->name, UINT64_MAX) &&
            kernel == find_kernel(before, kernel->name, UINT64_MAX))
            finding(findings, "lost", "kernel %s", ck_kernel_title(kernel));
    CK_EACH (const struct ck_kernel, kernel, now->kernels) {
        const struct ck_kernel *old = find_kernel(before, kernel->name, UINT64_MAX);
        if (kernel != find_kernel(now, kernel->name, UINT64_MAX))
            continue;
        if (!old) {
            finding(findings, "added", "kernel %s", ck_kernel_title(kernel));
            continue;
        }
        if (!ck_layout_equal(old->layout, kernel->layout))
            finding(findings, "parameters", "kernel %s: %s -> %s", ck_kernel_title(kernel),
                    ck_layout_text(findings->arena, old->layout),
                    ck_layout_text(findings->arena, kernel->layout));
        CK_EACH (const struct ck_artifact, ptx, now->artifacts) {
            if (ptx->sm || !ck_catalog_find(&catalogs[0], ptx->tier, 0))
                continue;
            const bool had =
                find_kernel(before, kernel->name, ck_catalog_tier_bit(&catalogs[0], ptx->tier)) != NULL;
            const bool has =
                find_kernel(now, kernel->name, ck_catalog_tier_bit(&catalogs[1], ptx->tier)) != NULL;
            if (had != has)
                finding(findings, has ? "added" : "lost", "kernel %s in tier %s", ck_kernel_title(kernel),
                        ck_tier_label(ptx->tier).text);
        }
    }
}

/* None if the cubin cannot be read, which is then a finding. */
static ck_usages usages_of(struct ck_arena *scratch, struct findings *findings, const struct held_area *area,
                           const struct ck_artifact *cubin)
{
    const size_t index = (size_t)(cubin - area->index.artifacts.items);
    if (!area->blob)
        return area->usages[index];
    struct ck_bytes bytes;
    struct ck_cubin facts = {0};
    if (!held_unpack(scratch, area->blob, index, &bytes) || !ck_cubin_read(scratch, bytes, &facts))
        finding(findings, "damaged", "%s: %s", ck_artifact_label(cubin).text, cukiln_error_message());
    return facts.kernels;
}

static void compare_usage(struct findings *findings, const char *subject, const struct ck_usage *a,
                          const struct ck_usage *b)
{
    const struct {
        const char *name;
        uint32_t before;
        uint32_t now;
    } figures[] = {{"registers", a->registers, b->registers},
                   {"shared memory", a->shared, b->shared},
                   {"stack", a->stack, b->stack}};
    for (size_t i = 0; i < CK_COUNT(figures); i++)
        if (figures[i].before != figures[i].now)
            finding(findings, "resources", "%s: %s %u -> %u", subject, figures[i].name, figures[i].before,
                    figures[i].now);
}

static void compare_resources(const struct pair *pair, const struct ck_artifact *before,
                              const struct ck_artifact *now)
{
    struct ck_arena scratch = {0};
    const ck_usages old_usages = usages_of(&scratch, pair->findings, pair->before, before);
    const ck_usages new_usages = usages_of(&scratch, pair->findings, pair->now, now);
    const struct ck_catalog catalogs[] = {ck_area_catalog(&pair->before->index),
                                          ck_area_catalog(&pair->now->index)};
    const uint64_t old_tier = ck_catalog_tier_bit(&catalogs[0], before->tier);
    CK_EACH (const struct ck_kernel, kernel, pair->now->index.kernels) {
        const struct ck_kernel *old = find_kernel(&pair->before->index, kernel->name, old_tier);
        const struct ck_usage *a = old ? ck_usage_find(old_usages, old->symbol) : NULL;
        const struct ck_usage *b = ck_usage_find(new_usages, kernel->symbol);
        if (a && b)
            compare_usage(pair->findings,
                          ck_format(&scratch, "kernel %s on sm_%u", ck_kernel_title(kernel), now->sm), a, b);
    }
    ck_arena_free(&scratch);
}

/* The cubin that this SM gets with no tier limit, or NULL. */
static const struct ck_artifact *top_cubin(const struct ck_area_index *area, uint32_t sm)
{
    const struct ck_artifact *top = NULL;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        top = artifact->sm == sm ? artifact : top;
    return top;
}

static void compare_artifact(const struct pair *pair, const struct ck_artifact *old,
                             const struct ck_artifact *artifact)
{
    const struct ck_label label = ck_artifact_label(artifact);
    if (!old)
        finding(pair->findings, "added", "%s%s", label.text, artifact->shipped ? "" : ", withheld");
    else if (old->shipped != artifact->shipped)
        finding(pair->findings, artifact->shipped ? "added" : "lost", "%s, which %s withheld", label.text,
                artifact->shipped ? "was" : "is now");
    if (old && !ck_digest_equal(old->sha256, artifact->sha256))
        finding(pair->findings, "changed", "%s: sha256 %.16s -> %.16s, %u -> %u bytes", label.text,
                ck_hex(old->sha256).text, ck_hex(artifact->sha256).text, old->size, artifact->size);
    if (old && old->min_driver != artifact->min_driver)
        finding(pair->findings, "changed", "%s: needs a driver of CUDA %s -> %s", label.text,
                ck_version_label(old->min_driver).text, ck_version_label(artifact->min_driver).text);

    if (artifact->sm && artifact == top_cubin(&pair->now->index, artifact->sm))
        old = top_cubin(&pair->before->index, artifact->sm); /* the SM may have moved to another tier */
    if (artifact->sm && old && !ck_digest_equal(old->sha256, artifact->sha256))
        compare_resources(pair, old, artifact);
}

static void compare_areas(const struct pair *pair)
{
    const size_t found = json_array_size(pair->findings->list);
    const struct ck_catalog before = ck_area_catalog(&pair->before->index);
    const struct ck_catalog now = ck_area_catalog(&pair->now->index);
    compare_kernels(pair);
    CK_EACH (const struct ck_artifact, artifact, pair->before->index.artifacts)
        if (!ck_catalog_find(&now, artifact->tier, artifact->sm))
            finding(pair->findings, "lost", "%s", ck_artifact_label(artifact).text);
    CK_EACH (const struct ck_artifact, artifact, pair->now->index.artifacts)
        compare_artifact(pair, ck_catalog_find(&before, artifact->tier, artifact->sm), artifact);
    if (json_array_size(pair->findings->list) == found)
        finding(pair->findings, "changed", "its index: digest %.16s -> %.16s",
                ck_hex(pair->before->digest).text, ck_hex(pair->now->digest).text);
}

void compare_tables(struct findings *findings, const struct held_table *before, const struct held_table *now)
{
    findings->table = now->name;
    CK_EACH (const struct held_area, area, before->areas) {
        findings->area = area->index.name;
        if (!table_find_area(now, area->index.name))
            finding(findings, "lost", "the whole area");
    }
    CK_EACH (const struct held_area, area, now->areas) {
        const struct pair pair = {findings, table_find_area(before, area->index.name), area};
        findings->area = area->index.name;
        if (!pair.before)
            finding(findings, "added", "the whole area");
        else if (!ck_digest_equal(pair.before->digest, area->digest))
            compare_areas(&pair);
    }
    findings->area = NULL;
}
