#include "manifest/code_summary.h"

#include "code/cubin_target.h"
#include "code/kernel_hashes.h"
#include "pack/blobs.h"
#include "syntax/symbol.h"

#include <string.h>

#define KERNELS "kernel_hashes"
#define TOOLKITS "toolkits"

json_t *code_summary_start(struct ck_arena *arena)
{
    return json_owned(arena, json_pack("{s:{}, s:[]}", KERNELS, TOOLKITS));
}

json_t *code_summary_kernels(const json_t *summary)
{
    return json_object_get(summary, KERNELS);
}

ck_strings code_summary_toolkits(struct ck_arena *arena, const json_t *summary)
{
    ck_strings versions = {0};
    size_t i;
    json_t *version;
    json_array_foreach (json_object_get(summary, TOOLKITS), i, version)
        if (json_is_string(version))
            ck_strings_add(arena, &versions, json_string_value(version));
    return versions;
}

/* Cubins of an older layout say 12.8 where the newer ones beside them say 12.8.93. */
static const char *toolkits_text(struct ck_arena *arena, ck_strings versions)
{
    ck_strings distinct = {0};
    ck_strings_sort(&versions);
    for (size_t i = 0; i < versions.count; i++)
        if (i + 1 == versions.count ||
            !ck_starts_with(versions.items[i + 1], ck_format(arena, "%s.", versions.items[i])))
            ck_strings_add(arena, &distinct, versions.items[i]);
    return ck_strings_join(arena, distinct, ", ");
}

void find_changed_toolkit(struct findings *findings, const char *file, ck_strings before, ck_strings now)
{
    const char *old = toolkits_text(findings->arena, before);
    const char *fresh = toolkits_text(findings->arena, now);
    if (*old && *fresh && strcmp(old, fresh) != 0)
        finding(findings, "cause", "%s%sthe toolkit that compiled it: %s -> %s", file ? file : "",
                file ? ": " : "", old, fresh);
}

void code_summary_add(json_t *summary, const char *target, cukiln_kind kind, struct ck_bytes code)
{
    struct ck_arena scratch = {0};
    const struct ck_label toolkit = ck_toolkit_that_made(code);
    if (*toolkit.text && !ck_strings_have(code_summary_toolkits(&scratch, summary), toolkit.text))
        json_array_append_new(json_object_get(summary, TOOLKITS), json_string(toolkit.text));
    json_t *by_symbol = code_summary_kernels(summary);
    const ck_function_codes kernels = kind == CUKILN_KIND_CUBIN ? ck_cubin_hash_kernels(&scratch, code)
                                                                : ck_ptx_hash_kernels(&scratch, code);
    CK_EACH (const struct ck_function_code, kernel, kernels) {
        if (ck_is_of_device_runtime(kernel->symbol))
            continue;
        const char *symbol = json_string_value(json_owned(&scratch, json_lenient(kernel->symbol)));
        if (!json_object_get(by_symbol, symbol))
            json_object_set_new(by_symbol, symbol, json_object());
        json_t *by_target = json_object_get(by_symbol, symbol);
        if (!json_object_get(by_target, target))
            json_object_set_new(by_target, target, json_string(ck_hex(kernel->sha256).text));
    }
    ck_arena_free(&scratch);
}

json_t *code_summary_in(struct ck_arena *arena, const json_t *json)
{
    json_t *kernels = code_summary_kernels(json);
    if (!json_is_object(kernels))
        return NULL;
    return json_owned(arena,
                      json_pack("{s:O, s:O*}", KERNELS, kernels, TOOLKITS, json_object_get(json, TOOLKITS)));
}

json_t *code_summary_of_area(struct ck_arena *arena, const struct ck_area *area)
{
    if (!area->blob)
        return code_summary_in(arena, area->json);
    json_t *summary = code_summary_start(arena);
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        struct ck_arena scratch = {0};
        struct ck_bytes code;
        if (artifact->shipped && ck_unpack_in(&scratch, area, artifact, &code))
            code_summary_add(summary, artifact_target(area, artifact).text, artifact->kind, code);
        ck_arena_free(&scratch);
    }
    return summary;
}

struct ck_label artifact_target(const struct ck_area *area, const struct ck_artifact *artifact)
{
    const struct ck_label tier = ck_tier_label(artifact->tier);
    if (artifact->kind == CUKILN_KIND_PTX)
        return ck_label("compute_%s", tier.text);
    const struct ck_label sm = ck_tier_label((cukiln_tier){(uint16_t)artifact->sm, artifact->tier.suffix});
    CK_EACH (const struct ck_artifact, other, area->artifacts)
        if (other > artifact && other->sm == artifact->sm && other->tier.suffix == artifact->tier.suffix)
            return ck_label("compute_%s.sm_%s", tier.text, sm.text);
    return ck_label("sm_%s", sm.text);
}

ck_strings area_targets(struct ck_arena *arena, const struct ck_area *area)
{
    ck_strings targets = {0};
    CK_EACH (const struct ck_artifact, artifact, area->artifacts)
        if (artifact->shipped)
            ck_strings_add(arena, &targets, ck_format(arena, "%s", artifact_target(area, artifact).text));
    return targets;
}
