/* Values are taken as they come, since the digest at the end decides whether they were right. */
#include "manifest/manifest.h"

#include "project/targets.h"
#include "table/name.h"

#include <openssl/crypto.h>
#include <string.h>

struct listed {
    struct ck_artifact artifact;
    json_t *resources;
};

typedef CK_LIST(struct listed) listed_artifacts;

static uint32_t number(const json_t *object, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(object, key));
}

bool digest_from_json(const json_t *object, const char *key, struct ck_digest *digest)
{
    size_t size = 0;
    return (OPENSSL_hexstr2buf_ex(digest->bytes, sizeof digest->bytes, &size, json_text(object, key), '\0') &&
            size == sizeof digest->bytes) ||
           ck_error("\"%s\" is not a SHA-256", key);
}

static bool read_artifacts(struct ck_arena *arena, const json_t *array, bool shipped, listed_artifacts *list)
{
    size_t i;
    json_t *json;
    json_array_foreach (array, i, json) {
        struct ck_artifact artifact = {
            .sm = number(json, "sm"), .size = number(json, "size"), .shipped = shipped};
        if (ck_target_parse(ck_span(json_text(json, "tier")), &artifact.tier) != CUKILN_OK ||
            !parse_driver_version(json_text(json, "min_driver"), &artifact.min_driver) ||
            !digest_from_json(json, "sha256", &artifact.sha256))
            return false;
        if (strcmp(json_text(json, "kind"), artifact.sm ? "cubin" : "ptx") != 0 ||
            artifact.sm > CK_TARGET_MAX)
            return ck_error("an artifact's \"kind\" does not fit its \"sm\"");
        CK_PUSH(arena, *list) = (struct listed){artifact, json_object_get(json, "resources")};
    }
    return list->count <= CK_MAX_ARTIFACTS || ck_error("it has more artifacts than the limit");
}

static ck_usages read_usages(struct ck_arena *arena, json_t *resources)
{
    ck_usages usages = {0};
    const char *symbol;
    json_t *json;
    json_object_foreach (resources, symbol, json) {
        const struct ck_usage usage = {symbol, number(json, "registers"), number(json, "shared"),
                                       number(json, "stack")};
        CK_PUSH(arena, usages) = usage;
    }
    CK_SORT(usages, ck_usage_compare);
    return usages;
}

static bool read_kernel(struct ck_arena *arena, const json_t *json, struct ck_area_index *area)
{
    struct ck_kernel kernel = {
        json_text(json, "name"), json_text(json, "symbol"), json_text(json, "signature"), 0, {0}};
    kernel.symbol = *kernel.symbol ? kernel.symbol : kernel.name;
    const struct ck_catalog catalog = ck_area_catalog(area);
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "tiers"), i, item) {
        cukiln_tier tier;
        if (!json_is_string(item) || ck_target_parse(ck_span(json_string_value(item)), &tier) != CUKILN_OK ||
            !ck_catalog_find(&catalog, tier, 0))
            return ck_error("a kernel has a tier that its area lacks");
        kernel.tiers |= ck_catalog_tier_bit(&catalog, tier);
    }
    json_array_foreach (json_object_get(json, "parameters"), i, item)
        CK_PUSH(arena, kernel.layout) =
            (struct ck_parameter){(uint16_t)number(item, "offset"), (uint16_t)number(item, "size")};
    CK_PUSH(arena, area->kernels) = kernel;
    return true;
}

static int compare_listed(const void *a, const void *b)
{
    return ck_artifact_compare(&((const struct listed *)a)->artifact, &((const struct listed *)b)->artifact);
}

bool area_from_json(struct ck_arena *arena, const json_t *json, struct ck_area_index *area,
                    ck_usages **usages)
{
    *area = (struct ck_area_index){.name = json_text(json, "name")};
    listed_artifacts listed = {0};
    struct ck_digest digest;
    if (!ck_name_valid(area->name))
        return ck_error("its name is not an identifier");
    if (!digest_from_json(json, "digest", &digest) ||
        !read_artifacts(arena, json_object_get(json, "artifacts"), true, &listed) ||
        !read_artifacts(arena, json_object_get(json, "withheld"), false, &listed))
        return false;
    if (listed.count == 0)
        return ck_error("it has no artifact");

    CK_SORT(listed, compare_listed);
    *usages = ck_alloc(arena, listed.count, sizeof **usages);
    for (size_t i = 0; i < listed.count; i++) {
        CK_PUSH(arena, area->artifacts) = listed.items[i].artifact;
        (*usages)[i] = read_usages(arena, listed.items[i].resources);
    }
    size_t i;
    json_t *kernel;
    json_array_foreach (json_object_get(json, "kernels"), i, kernel)
        if (!read_kernel(arena, kernel, area))
            return false;
    const struct ck_bytes index = ck_area_encode(arena, area);
    return ck_digest_equal(ck_sha256(index.data, index.size), digest) ||
           ck_error(
               "its artifacts and kernels do not hash to its digest, so the manifest was edited or damaged");
}

static bool has_suffixed_tier(const json_t *artifacts)
{
    size_t i;
    json_t *artifact;
    json_array_foreach (artifacts, i, artifact) {
        const char *tier = json_text(artifact, "tier");
        if (ck_ends_with(tier, "a") || ck_ends_with(tier, "f"))
            return true;
    }
    return false;
}

bool manifest_area_lost_feature_macros(const json_t *manifest, const json_t *area)
{
    const char *version = json_text(json_object_get(manifest, "toolchain"), "cukiln");
    if (!ck_starts_with(version, "1.0.") || strcmp(json_text(manifest, "compiler"), "nvcc") != 0)
        return false;
    const char *extension = strrchr(json_text(area, "source"), '.');
    if (extension && strcasecmp(extension, ".ptx") == 0)
        return false;
    return has_suffixed_tier(json_object_get(area, "artifacts")) ||
           has_suffixed_tier(json_object_get(area, "withheld"));
}
