#include "manifest/manifest.h"

#include <string.h>

json_t *artifact_to_json(const struct ck_artifact *artifact)
{
    return json_pack("{s:s, s:s, s:o*, s:I, s:s, s:s}", "kind", artifact->sm ? "cubin" : "ptx", "tier",
                     ck_tier_label(artifact->tier).text, "sm",
                     artifact->sm ? json_integer(artifact->sm) : NULL, "size", (json_int_t)artifact->size,
                     "sha256", ck_hex(artifact->sha256).text, "min_driver",
                     ck_version_label(artifact->min_driver).text);
}

static json_t *usages_to_json(ck_usages usages)
{
    json_t *json = json_object();
    CK_EACH (const struct ck_usage, usage, usages)
        json_object_set_new(json, usage->symbol,
                            json_pack("{s:I, s:I, s:I}", "registers", (json_int_t)usage->registers, "shared",
                                      (json_int_t)usage->shared, "stack", (json_int_t)usage->stack));
    return json;
}

static json_t *kernel_to_json(const struct ck_area_index *area, const struct ck_kernel *kernel)
{
    json_t *tiers = json_array();
    uint64_t bits = kernel->tiers;
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        if (artifact->sm == 0 && (bits & 1))
            json_array_append_new(tiers, json_string(ck_tier_label(artifact->tier).text));
        bits >>= artifact->sm == 0;
    }
    json_t *parameters = json_array();
    CK_EACH (const struct ck_parameter, parameter, kernel->layout)
        json_array_append_new(parameters,
                              json_pack("{s:i, s:i}", "offset", parameter->offset, "size", parameter->size));
    return json_pack("{s:s, s:s*, s:s*, s:o, s:o}", "name", kernel->name, "symbol",
                     strcmp(kernel->name, kernel->symbol) != 0 ? kernel->symbol : NULL, "signature",
                     *kernel->signature ? kernel->signature : NULL, "tiers", tiers, "parameters", parameters);
}

void area_to_json(const struct ck_area_index *area, const ck_usages *usages, json_t *json)
{
    json_t *kernels = json_array();
    json_t *shipped = json_array();
    json_t *withheld = json_array();
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        json_array_append_new(kernels, kernel_to_json(area, kernel));
    for (size_t i = 0; i < area->artifacts.count; i++) {
        const struct ck_artifact *artifact = &area->artifacts.items[i];
        json_t *entry = artifact_to_json(artifact);
        if (usages && artifact->sm)
            json_object_set_new(entry, "resources", usages_to_json(usages[i]));
        json_array_append_new(artifact->shipped ? shipped : withheld, entry);
    }
    json_object_set_new(json, "kernels", kernels);
    json_object_set_new(json, "artifacts", shipped);
    json_object_set_new(json, "withheld", withheld);
}

static int hash_piece(const char *bytes, size_t size, void *hasher)
{
    ck_hash_bytes(hasher, bytes, size);
    return 0;
}

struct ck_digest manifest_checksum(json_t *manifest)
{
    json_t *rest = json_copy(manifest);
    json_object_del(rest, "checksum");
    struct ck_hasher hasher = ck_hasher();
    json_dump_callback(rest, hash_piece, &hasher, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(rest);
    return ck_hash_end(&hasher);
}
