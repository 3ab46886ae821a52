#include "inspect/compare.h"

#include "manifest/manifest.h"
#include "pack/blobs.h"

struct pair {
    struct findings *findings;
    const struct ck_area *before;
    const struct ck_area *now;
};

static void compare_kernels(const struct pair *pair)
{
    struct findings *findings = pair->findings;
    const struct ck_area *before = pair->before;
    const struct ck_area *now = pair->now;
    CK_EACH (const struct ck_kernel, kernel, before->kernels)
        if (!ck_area_find_kernel(now, kernel->name, UINT64_MAX) &&
            kernel == ck_area_find_kernel(before, kernel->name, UINT64_MAX))
            finding(findings, "lost", "kernel %s", ck_kernel_title(kernel));
    CK_EACH (const struct ck_kernel, kernel, now->kernels) {
        const struct ck_kernel *old = ck_area_find_kernel(before, kernel->name, UINT64_MAX);
        if (kernel != ck_area_find_kernel(now, kernel->name, UINT64_MAX))
            continue;
        if (!old) {
            finding(findings, "added", "kernel %s", ck_kernel_title(kernel));
            continue;
        }
        if (!ck_layout_equal(old->layout, kernel->layout))
            finding(findings, "parameters", "kernel %s: %s -> %s", ck_kernel_title(kernel),
                    ck_layout_text(findings->arena, old->layout),
                    ck_layout_text(findings->arena, kernel->layout));
        CK_EACH (const cukiln_tier, tier, now->tiers) {
            if (!ck_area_tier_bit(before, *tier))
                continue;
            const bool had =
                ck_area_find_kernel(before, kernel->name, ck_area_tier_bit(before, *tier)) != NULL;
            const bool has = ck_area_find_kernel(now, kernel->name, ck_area_tier_bit(now, *tier)) != NULL;
            if (had != has)
                finding(findings, has ? "added" : "lost", "kernel %s in tier %s", ck_kernel_title(kernel),
                        ck_tier_label(*tier).text);
        }
    }
}

/* None if the cubin cannot be read, which is then a finding. */
static ck_usages usages_of(struct ck_arena *scratch, struct findings *findings, const struct ck_area *area,
                           const struct ck_artifact *cubin)
{
    if (!area->blob)
        return manifest_usages(scratch, area, cubin);
    struct ck_bytes bytes;
    struct ck_cubin facts = {0};
    if (!ck_unpack_in(scratch, area, cubin, &bytes) || !ck_cubin_read(scratch, bytes, &facts))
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
    const uint64_t old_tier = ck_area_tier_bit(pair->before, before->tier);
    CK_EACH (const struct ck_kernel, kernel, pair->now->kernels) {
        const struct ck_kernel *old = ck_area_find_kernel(pair->before, kernel->name, old_tier);
        const struct ck_usage *a = old ? ck_usage_find(old_usages, old->symbol) : NULL;
        const struct ck_usage *b = ck_usage_find(new_usages, kernel->symbol);
        if (a && b)
            compare_usage(pair->findings,
                          ck_format(&scratch, "kernel %s on sm_%u", ck_kernel_title(kernel), now->sm), a, b);
    }
    ck_arena_free(&scratch);
}

/* The cubin that this SM gets with no tier limit, or NULL. */
static const struct ck_artifact *top_cubin(const struct ck_area *area, uint32_t sm)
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

    if (artifact->kind != CUKILN_KIND_CUBIN)
        return;
    if (artifact == top_cubin(pair->now, artifact->sm))
        old = top_cubin(pair->before, artifact->sm); /* the SM may have moved to another tier */
    if (old && !ck_digest_equal(old->sha256, artifact->sha256))
        compare_resources(pair, old, artifact);
}

static void compare_areas(const struct pair *pair)
{
    const size_t found = pair->findings->list.count;
    compare_kernels(pair);
    CK_EACH (const struct ck_artifact, artifact, pair->before->artifacts)
        if (!ck_area_find_artifact(pair->now, artifact))
            finding(pair->findings, "lost", "%s", ck_artifact_label(artifact).text);
    CK_EACH (const struct ck_artifact, artifact, pair->now->artifacts)
        compare_artifact(pair, ck_area_find_artifact(pair->before, artifact), artifact);
    /* The same artifacts and kernels have another digest in another format. */
    if (pair->findings->list.count == found && pair->before->format == pair->now->format)
        finding(pair->findings, "changed", "its index: digest %.16s -> %.16s",
                ck_hex(pair->before->digest).text, ck_hex(pair->now->digest).text);
}

void compare_tables(struct findings *findings, const struct ck_table *before, const struct ck_table *now)
{
    findings->table = now->name;
    CK_EACH (const struct ck_area, area, before->areas) {
        findings->area = area->name;
        if (!table_find_area(now, area->name))
            finding(findings, "lost", "the whole area");
    }
    CK_EACH (const struct ck_area, area, now->areas) {
        const struct pair pair = {findings, table_find_area(before, area->name), area};
        findings->area = area->name;
        if (!pair.before)
            finding(findings, "added", "the whole area");
        else if (!ck_digest_equal(pair.before->digest, area->digest))
            compare_areas(&pair);
    }
    findings->area = NULL;
}
