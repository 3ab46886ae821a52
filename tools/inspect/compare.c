#include "inspect/compare.h"

#include "code/fatbin.h"
#include "manifest/code_summary.h"
#include "manifest/manifest.h"
#include "pack/blobs.h"

#include <string.h>

struct pair {
    struct findings *findings;
    const struct ck_area *before;
    const struct ck_area *now;
};

static void compare_interface(const struct pair *pair, const struct ck_kernel *old,
                              const struct ck_kernel *kernel)
{
    const bool has_bounds = pair->before->format > 1 && pair->now->format > 1;
    struct findings *findings = pair->findings;
    struct ck_arena *arena = findings->arena;
    const char *title = ck_kernel_title(kernel);
    if (!ck_layout_equal(old->layout, kernel->layout)) {
        finding(findings, "parameters", "kernel %s: %s -> %s", title, ck_layout_text(arena, old->layout),
                ck_layout_text(arena, kernel->layout));
        finding_details(findings, json_pack("{s:s}", "kernel", title));
    }
    const char *old_bounds = ck_bounds_text(arena, &old->bounds);
    const char *bounds = ck_bounds_text(arena, &kernel->bounds);
    if (has_bounds && strcmp(old_bounds, bounds) != 0) {
        finding(findings, "changed", "kernel %s: launch bounds (%s) -> (%s)", title, old_bounds, bounds);
        finding_details(findings, json_pack("{s:s}", "kernel", title));
    }
}

static void compare_interfaces(const struct pair *pair)
{
    CK_EACH (const struct ck_kernel, kernel, pair->now->kernels) {
        const struct ck_kernel *old = ck_area_find_kernel(pair->before, kernel->name, UINT64_MAX);
        if (old && kernel == ck_area_find_kernel(pair->now, kernel->name, UINT64_MAX))
            compare_interface(pair, old, kernel);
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

static void compare_usage(struct findings *findings, const char *kernel, const char *target,
                          const struct ck_usage *a, const struct ck_usage *b)
{
    const struct {
        const char *name;
        uint32_t before;
        uint32_t now;
    } figures[] = {{"registers", a->registers, b->registers},
                   {"shared memory", a->shared, b->shared},
                   {"stack", a->stack, b->stack}};
    for (size_t i = 0; i < CK_COUNT(figures); i++) {
        if (figures[i].before == figures[i].now)
            continue;
        finding(findings, "resources", "kernel %s on %s: %s %u -> %u", kernel, target, figures[i].name,
                figures[i].before, figures[i].now);
        finding_details(findings, json_pack("{s:s, s:s, s:s, s:I, s:I}", "kernel", kernel, "target", target,
                                            "resource", figures[i].name, "old", (json_int_t)figures[i].before,
                                            "new", (json_int_t)figures[i].now));
    }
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
            compare_usage(pair->findings, ck_kernel_title(kernel), artifact_target(pair->now, now).text, a,
                          b);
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

/* Adds a finding about an artifact, which one side may lack. */
static void report_artifact(const struct pair *pair, const char *kind, const struct ck_artifact *old,
                            const struct ck_artifact *now, const char *remark)
{
    const struct ck_label label = ck_artifact_label(now ? now : old);
    const struct ck_label target = now ? artifact_target(pair->now, now) : artifact_target(pair->before, old);
    finding(pair->findings, kind, "%s%s", label.text, remark);
    finding_details(pair->findings,
                    json_pack("{s:s, s:s, s:s*, s:s*, s:o*, s:o*}", "artifact", label.text, "target",
                              target.text, "old_sha256", old ? ck_hex(old->sha256).text : NULL, "new_sha256",
                              now ? ck_hex(now->sha256).text : NULL, "old_size",
                              old ? json_integer(old->size) : NULL, "new_size",
                              now ? json_integer(now->size) : NULL));
}

static struct ck_label jit_options_of(const struct ck_area *area, const struct ck_artifact *artifact)
{
    const struct ck_slice header = artifact->fatbin_header;
    struct ck_bytes options = ck_string_bytes(area->jit_options ? area->jit_options : "");
    if (header.size > 0)
        options = ck_fatbin_options((struct ck_bytes){(const char *)header.bytes, header.size});
    const bool is_compiled = artifact->kind == CUKILN_KIND_PTX && artifact->shipped;
    return ck_label("%.*s", is_compiled ? (int)options.size : 0, options.data);
}

static void compare_artifact(const struct pair *pair, const struct ck_artifact *old,
                             const struct ck_artifact *artifact)
{
    if (!old)
        report_artifact(pair, "added", NULL, artifact, artifact->shipped ? "" : ", withheld");
    else if (old->shipped != artifact->shipped)
        report_artifact(pair, artifact->shipped ? "added" : "lost", old, artifact,
                        artifact->shipped ? ", which was withheld" : ", which is now withheld");
    if (old && !ck_digest_equal(old->sha256, artifact->sha256))
        report_artifact(pair, "changed", old, artifact,
                        ck_label(": sha256 %.16s -> %.16s, %u -> %u bytes", ck_hex(old->sha256).text,
                                 ck_hex(artifact->sha256).text, old->size, artifact->size)
                            .text);
    if (old && old->min_driver != artifact->min_driver)
        report_artifact(pair, "changed", old, artifact,
                        ck_label(": needs a driver of CUDA %s -> %s", ck_version_label(old->min_driver).text,
                                 ck_version_label(artifact->min_driver).text)
                            .text);
    if (old && strcmp(jit_options_of(pair->before, old).text, jit_options_of(pair->now, artifact).text) != 0)
        report_artifact(pair, "changed", old, artifact,
                        ck_format(pair->findings->arena, ": JIT's options \"%s\" -> \"%s\"",
                                  jit_options_of(pair->before, old).text,
                                  jit_options_of(pair->now, artifact).text));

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
    compare_interfaces(pair);
    CK_EACH (const struct ck_artifact, artifact, pair->before->artifacts)
        if (!ck_area_find_artifact(pair->now, artifact))
            report_artifact(pair, "lost", artifact, NULL, "");
    CK_EACH (const struct ck_artifact, artifact, pair->now->artifacts)
        compare_artifact(pair, ck_area_find_artifact(pair->before, artifact), artifact);
    /* The same artifacts and kernels have another digest in another format. */
    if (pair->findings->list.count == found && pair->before->format == pair->now->format)
        finding(pair->findings, "changed", "its index: digest %.16s -> %.16s",
                ck_hex(pair->before->digest).text, ck_hex(pair->now->digest).text);
}

static void add_kernels(struct kernel_comparison *comparison, enum side side, const struct ck_area *area)
{
    struct ck_arena *arena = comparison->arena;
    const ck_strings targets = area_targets(arena, area);
    const json_t *hashes = code_summary_kernels(code_summary_of_area(arena, area));
    comparison->places.items[comparison->places.count - 1].targets[side] = targets;
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        if (is_named_by_expression(kernel))
            continue;
        struct kernel_code code = kernel_in_last_place(comparison, side, kernel->name, kernel->symbol);
        const json_t *by_target = json_object_get(hashes, kernel->symbol);
        size_t shipped = 0;
        CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
            if (!artifact->shipped)
                continue;
            code.target = targets.items[shipped++];
            code.sha256 = json_string_value(json_object_get(by_target, code.target));
            if (kernel->tiers & ck_area_tier_bit(area, artifact->tier))
                CK_PUSH(arena, comparison->codes) = code;
        }
    }
}

/* Either area may be NULL. */
static void add_place(struct kernel_comparison *comparison, const char *table, const struct ck_area *before,
                      const struct ck_area *now)
{
    CK_PUSH(comparison->arena, comparison->places) =
        (struct kernel_place){table, .area = (now ? now : before)->name};
    if (before)
        add_kernels(comparison, SIDE_OLD, before);
    if (now)
        add_kernels(comparison, SIDE_NEW, now);
}

void add_changed_areas(struct kernel_comparison *comparison, const struct ck_table *before,
                       const struct ck_table *now)
{
    CK_EACH (const struct ck_area, area, before->areas)
        if (!table_find_area(now, area->name))
            add_place(comparison, now->name, area, NULL);
    CK_EACH (const struct ck_area, area, now->areas) {
        const struct ck_area *old = table_find_area(before, area->name);
        if (!old || !ck_digest_equal(old->digest, area->digest))
            add_place(comparison, now->name, old, area);
    }
}

void compare_tables(struct findings *findings, const struct ck_table *before, const struct ck_table *now)
{
    struct ck_arena scratch = {0};
    struct kernel_comparison comparison = {.arena = &scratch};
    add_changed_areas(&comparison, before, now);
    find_kernel_changes(&comparison, findings);
    ck_arena_free(&scratch);
    compare_artifacts_of_tables(findings, before, now);
}

void compare_artifacts_of_tables(struct findings *findings, const struct ck_table *before,
                                 const struct ck_table *now)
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
