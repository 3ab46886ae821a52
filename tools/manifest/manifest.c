#include "manifest/manifest.h"

#include "code/fatbin.h"
#include "code/kernels.h"
#include "manifest/code_summary.h"
#include "pack/pack.h"
#include "project/targets.h"
#include "support/path.h"

#include <openssl/crypto.h>
#include <stdio.h>
#include <string.h>

enum {
    NEWEST_FORMAT = 3 /* a manifest has the format of its table */
};

/* NULL unless it is PTX from a fatbin, and has options. They are for people, and repeat part of the header.
 */
static json_t *fatbin_options_to_json(const struct ck_artifact *artifact)
{
    const struct ck_slice header = artifact->fatbin_header;
    if (header.size == 0 || artifact->kind != CUKILN_KIND_PTX)
        return NULL;
    const struct ck_bytes options =
        ck_fatbin_options((struct ck_bytes){(const char *)header.bytes, header.size});
    return options.size > 0 ? json_stringn(options.data, strnlen(options.data, options.size)) : NULL;
}

static void add_fatbin_header(const struct ck_artifact *artifact, json_t *json)
{
    const struct ck_slice header = artifact->fatbin_header;
    if (header.size == 0)
        return;
    struct ck_arena scratch = {0};
    const size_t size = 2 * header.size + 1;
    char *digits = ck_alloc(&scratch, size, 1);
    OPENSSL_buf2hexstr_ex(digits, size, NULL, header.bytes, header.size, '\0');
    json_object_set_new(json, "fatbin_header", json_string(digits));
    json_object_set_new(json, "jit_options", fatbin_options_to_json(artifact));
    ck_arena_free(&scratch);
}

json_t *artifact_to_json(const struct ck_artifact *artifact)
{
    const bool cubin = artifact->kind == CUKILN_KIND_CUBIN;
    return json_pack("{s:s, s:s, s:o*, s:I, s:s, s:s, s:o*}", "kind", cubin ? "cubin" : "ptx", "tier",
                     ck_tier_label(artifact->tier).text, "sm", cubin ? json_integer(artifact->sm) : NULL,
                     "size", (json_int_t)artifact->size, "sha256", ck_hex(artifact->sha256).text,
                     "min_driver", ck_version_label(artifact->min_driver).text, "needs_device_runtime",
                     artifact->needs_device_runtime ? json_true() : NULL);
}

static json_t *usages_to_json(ck_usages usages)
{
    json_t *json = json_object();
    CK_EACH (const struct ck_usage, usage, usages)
        json_object_set_new(json, usage->symbol,
                            json_pack("{s:I, s:I, s:I, s:I}", "registers", (json_int_t)usage->registers,
                                      "shared", (json_int_t)usage->shared, "stack", (json_int_t)usage->stack,
                                      "spills", (json_int_t)usage->spills));
    return json;
}

static json_t *tiers_to_json(const struct ck_area *area, uint64_t bits)
{
    json_t *tiers = json_array();
    for (size_t i = 0; i < area->tiers.count; i++)
        if (bits >> i & 1)
            json_array_append_new(tiers, json_string(ck_tier_label(area->tiers.items[i]).text));
    return tiers;
}

/* NULL if they are all zero. */
static json_t *dimensions_to_json(cukiln_dim3 dimensions)
{
    if (!dimensions.x && !dimensions.y && !dimensions.z)
        return NULL;
    return json_pack("[I, I, I]", (json_int_t)dimensions.x, (json_int_t)dimensions.y,
                     (json_int_t)dimensions.z);
}

static json_t *parameter_to_json(const struct ck_parameter *parameter)
{
    return json_pack("{s:i, s:i, s:s*, s:o*}", "offset", parameter->offset, "size", parameter->size, "type",
                     parameter->type, "pointer", parameter->is_pointer ? json_true() : NULL);
}

/* NULL if the symbol is the same as the name, so that the key is left out. */
static const char *own_symbol(const char *name, const char *symbol)
{
    return strcmp(name, symbol) != 0 ? symbol : NULL;
}

static json_t *kernel_to_json(const struct ck_area *area, const struct ck_kernel *kernel)
{
    json_t *parameters = json_array();
    CK_EACH (const struct ck_parameter, parameter, kernel->layout)
        json_array_append_new(parameters, parameter_to_json(parameter));
    const struct ck_bounds *bounds = &kernel->bounds;
    return json_pack("{s:s, s:s*, s:s*, s:o, s:o, s:o*, s:o*, s:o*, s:o*}", "name", kernel->name, "symbol",
                     own_symbol(kernel->name, kernel->symbol), "signature",
                     *kernel->signature ? kernel->signature : NULL, "tiers",
                     tiers_to_json(area, kernel->tiers), "parameters", parameters, "max_threads",
                     bounds->max_threads ? json_integer(bounds->max_threads) : NULL, "block",
                     dimensions_to_json(bounds->block), "cluster", dimensions_to_json(bounds->cluster),
                     "grid_counts_clusters", bounds->grid_counts_clusters ? json_true() : NULL);
}

static json_t *variables_to_json(const struct ck_area *area)
{
    json_t *variables = json_array();
    CK_EACH (const struct ck_global, variable, area->globals)
        json_array_append_new(variables,
                              json_pack("{s:s, s:s*, s:o, s:I, s:b}", "name", variable->name, "symbol",
                                        own_symbol(variable->name, variable->symbol), "tiers",
                                        tiers_to_json(area, variable->tiers), "size",
                                        (json_int_t)variable->size, "constant", variable->is_constant));
    return variables;
}

bool is_named_by_expression(const struct ck_kernel *kernel)
{
    return !ck_is_identifier(kernel->name) && strcmp(kernel->name, kernel->symbol) != 0 &&
           strcmp(kernel->name, kernel->signature) != 0 && !ck_ends_with(kernel->name, CK_ANY_PARAMETERS);
}

void area_to_json(const struct ck_area *area, const ck_usages *usages, json_t *json)
{
    json_t *kernels = json_array();
    json_t *expressions = json_array();
    json_t *shipped = json_array();
    json_t *withheld = json_array();
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        json_array_append_new(is_named_by_expression(kernel) ? expressions : kernels,
                              kernel_to_json(area, kernel));
    for (size_t i = 0; i < area->artifacts.count; i++) {
        const struct ck_artifact *artifact = &area->artifacts.items[i];
        json_t *entry = artifact_to_json(artifact);
        add_fatbin_header(artifact, entry);
        if (usages && artifact->kind == CUKILN_KIND_CUBIN)
            json_object_set_new(entry, "resources", usages_to_json(usages[i]));
        json_array_append_new(artifact->shipped ? shipped : withheld, entry);
    }
    json_object_set_new(json, "kernels", kernels);
    if (json_array_size(expressions) > 0)
        json_object_set(json, "expressions", expressions);
    json_decref(expressions);
    if (area->globals.count > 0)
        json_object_set_new(json, "variables", variables_to_json(area));
    if (area->jit_options)
        json_object_set_new(json, "jit_options", json_string(area->jit_options));
    json_object_set_new(json, "artifacts", shipped);
    json_object_set_new(json, "withheld", withheld);
}

json_t *manifest_start(const struct ck_table *table)
{
    const bool has_format = table->areas.count > 0 && table->areas.items[0].format > 0;
    const uint32_t format = has_format ? table->areas.items[0].format : NEWEST_FORMAT;
    return json_pack("{s:i, s:s, s:s}", "format", (int)format, "name", table->name, "digest",
                     ck_hex(table->digest).text);
}

static json_t *area_start(const struct ck_area *area)
{
    return json_pack("{s:s, s:s}", "name", area->name, "digest", ck_hex(area->digest).text);
}

json_t *manifest_of_table(const struct ck_table *table, bool with_kernel_hashes)
{
    if (table->json)
        return json_incref(table->json);
    json_t *areas = json_array();
    for (size_t i = 0; i < table->areas.count; i++)
        json_array_append_new(areas, json_null());
    CK_EACH (const struct ck_area, area, table->areas) { /* in the order that the digest covers */
        struct ck_arena scratch = {0};
        json_t *json = area_start(area);
        area_to_json(area, NULL, json);
        if (with_kernel_hashes)
            json_object_update(json, code_summary_of_area(&scratch, area));
        json_array_set_new(areas, area->position, json);
        ck_arena_free(&scratch);
    }
    json_t *json = manifest_start(table);
    json_object_set_new(json, "areas", areas);
    return json;
}

json_t *manifest_of_built_area(const struct ck_area *sealed, json_t *recipe, const struct ck_area *index,
                               const ck_usages *usages, json_t *summary)
{
    json_t *json = area_start(sealed);
    json_object_update(json, recipe);
    area_to_json(index, usages, json);
    json_object_update(json, summary);
    return json;
}

json_t *manifest_of_build(const struct ck_table *table, json_t *toolchain, json_t *recipe, json_t *areas,
                          json_t *files)
{
    json_t *manifest = manifest_start(table);
    json_object_set(manifest, "toolchain", toolchain);
    json_object_update(manifest, recipe);
    json_object_set_new(manifest, "areas", areas);
    json_object_set_new(manifest, "files", json_copy(files));
    return manifest;
}

static int hash_piece(const char *bytes, size_t size, void *hasher)
{
    ck_hash_bytes(hasher, bytes, size);
    return 0;
}

/* It does not depend on how the file is spaced. */
static struct ck_hex checksum_of(json_t *manifest)
{
    json_t *rest = json_copy(manifest);
    json_object_del(rest, "checksum");
    struct ck_hasher hasher = ck_hasher();
    json_dump_callback(rest, hash_piece, &hasher, JSON_COMPACT | JSON_SORT_KEYS);
    json_decref(rest);
    return ck_hex(ck_hash_end(&hasher));
}

void manifest_seal(json_t *manifest)
{
    json_object_del(manifest, "checksum"); /* so that it comes last */
    json_object_set_new(manifest, "checksum", json_string(checksum_of(manifest).text));
}

bool manifest_is_sealed(json_t *manifest)
{
    return strcmp(checksum_of(manifest).text, json_text(manifest, "checksum")) == 0;
}

void manifest_forget_files(json_t *manifest)
{
    json_object_del(manifest, "files");
    json_object_del(manifest, "embed");
}

const char *manifest_table_name(const json_t *manifest)
{
    return json_text(manifest, "name");
}

json_t *manifest_toolchain(const json_t *manifest)
{
    return json_object_get(manifest, "toolchain");
}

const char *manifest_release(const json_t *manifest)
{
    return json_text(manifest_toolchain(manifest), "cukiln");
}

const char *manifest_compression(const json_t *manifest)
{
    return json_text(manifest, "compress");
}

json_t *manifest_files(const json_t *manifest)
{
    return json_object_get(manifest, "files");
}

bool starts_as_manifest(const char *text)
{
    int matched = 0;
    sscanf(text, " { \"format\": %*[0-9], \"name\": \"%*[^\"]\",%n", &matched);
    return matched > 0;
}

/* The reader takes values as they come, since the area's digest then decides whether they were right. */

static uint32_t number(const json_t *object, const char *key)
{
    return (uint32_t)json_integer_value(json_object_get(object, key));
}

static bool read_artifact(const json_t *json, struct ck_artifact *artifact)
{
    const char *kind = json_text(json, "kind");
    *artifact = (struct ck_artifact){.sm = number(json, "sm"), .size = number(json, "size")};
    artifact->needs_device_runtime = json_is_true(json_object_get(json, "needs_device_runtime"));
    if (strcmp(kind, "cubin") == 0)
        artifact->kind = CUKILN_KIND_CUBIN;
    else if (strcmp(kind, "ptx") == 0)
        artifact->kind = CUKILN_KIND_PTX;
    return ck_target_parse(ck_span(json_text(json, "tier")), &artifact->tier) == CUKILN_OK &&
           parse_driver_version(json_text(json, "min_driver"), &artifact->min_driver) &&
           json_digest(json, "sha256", &artifact->sha256) &&
           (ck_artifact_valid(artifact) || ck_error("an artifact's \"kind\" does not fit its \"sm\""));
}

static bool read_fatbin_header(struct ck_arena *arena, const json_t *json, struct ck_artifact *artifact)
{
    const char *digits = json_text(json, "fatbin_header");
    size_t size = strlen(digits) / 2;
    uint8_t *header = ck_alloc(arena, size, 1);
    if (*digits && (size < CK_ENTRY_FIELDS_END || !OPENSSL_hexstr2buf_ex(header, size, &size, digits, '\0')))
        return ck_error("an artifact's \"fatbin_header\" is not the header of an entry in hexadecimal");
    artifact->fatbin_header = (struct ck_slice){header, size};
    json_t *options = fatbin_options_to_json(artifact);
    const json_t *listed = json_object_get(json, "jit_options");
    const bool agree = options == listed || json_equal(options, listed);
    json_decref(options);
    return agree || ck_error("an artifact's \"jit_options\" are not those in its \"fatbin_header\"");
}

static int compare_artifacts(const void *a, const void *b)
{
    return ck_artifact_compare(a, b);
}

static bool read_artifacts(struct ck_arena *arena, struct ck_area *area)
{
    const json_t *shipped = json_object_get(area->json, "artifacts");
    const json_t *withheld = json_object_get(area->json, "withheld");
    const size_t shipped_count = json_array_size(shipped);
    const size_t count = shipped_count + json_array_size(withheld);
    if (count == 0 || count > CK_MAX_ARTIFACTS)
        return ck_error("it has no artifact, or more than the limit");
    struct ck_artifact *artifacts = ck_alloc(arena, count, sizeof *artifacts);
    for (size_t i = 0; i < count; i++) {
        const bool ships = i < shipped_count;
        const json_t *json = ships ? json_array_get(shipped, i) : json_array_get(withheld, i - shipped_count);
        if (!read_artifact(json, &artifacts[i]) || !read_fatbin_header(arena, json, &artifacts[i]))
            return false;
        artifacts[i].shipped = ships;
    }
    ck_sort(artifacts, count, sizeof *artifacts, compare_artifacts);
    for (size_t i = 0; i < count; i++)
        ck_area_add_artifact(arena, area, artifacts[i]);
    return area->tiers.count <= CK_MAX_TIERS || ck_error("it has more tiers than the limit");
}

static bool read_tiers(const json_t *json, const struct ck_area *area, uint64_t *bits)
{
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "tiers"), i, item) {
        cukiln_tier tier;
        if (!json_is_string(item) || ck_target_parse(ck_span(json_string_value(item)), &tier) != CUKILN_OK ||
            !ck_area_tier_bit(area, tier))
            return ck_error("a kernel or a variable is listed with a tier that its area lacks");
        *bits |= ck_area_tier_bit(area, tier);
    }
    return true;
}

static const char *read_symbol(const json_t *json)
{
    const char *symbol = json_text(json, "symbol");
    return *symbol ? symbol : json_text(json, "name");
}

static cukiln_dim3 read_dimensions(const json_t *json, const char *key)
{
    const json_t *list = json_object_get(json, key);
    return (cukiln_dim3){(uint32_t)json_integer_value(json_array_get(list, 0)),
                         (uint32_t)json_integer_value(json_array_get(list, 1)),
                         (uint32_t)json_integer_value(json_array_get(list, 2))};
}

static struct ck_parameter read_parameter(const json_t *json)
{
    return (struct ck_parameter){.offset = (uint16_t)number(json, "offset"),
                                 .size = (uint16_t)number(json, "size"),
                                 .type = json_string_value(json_object_get(json, "type")),
                                 .is_pointer = json_is_true(json_object_get(json, "pointer"))};
}

static bool read_kernel(struct ck_arena *arena, const json_t *json, struct ck_area *area)
{
    struct ck_kernel kernel = {
        .name = json_text(json, "name"),
        .symbol = read_symbol(json),
        .signature = json_text(json, "signature"),
        .bounds = {number(json, "max_threads"), read_dimensions(json, "block"),
                   read_dimensions(json, "cluster"),
                   json_is_true(json_object_get(json, "grid_counts_clusters"))},
    };
    if (!read_tiers(json, area, &kernel.tiers))
        return false;
    size_t i;
    json_t *item;
    json_array_foreach (json_object_get(json, "parameters"), i, item)
        CK_PUSH(arena, kernel.layout) = read_parameter(item);
    CK_PUSH(arena, area->kernels) = kernel;
    return true;
}

static bool read_kernels(struct ck_arena *arena, const json_t *list, struct ck_area *area)
{
    size_t i;
    json_t *kernel;
    json_array_foreach (list, i, kernel)
        if (!read_kernel(arena, kernel, area))
            return false;
    return true;
}

static bool read_variable(struct ck_arena *arena, const json_t *json, struct ck_area *area)
{
    struct ck_global variable = {
        .name = json_text(json, "name"),
        .symbol = read_symbol(json),
        .size = (uint64_t)json_integer_value(json_object_get(json, "size")),
        .is_constant = json_is_true(json_object_get(json, "constant")),
    };
    if (!read_tiers(json, area, &variable.tiers))
        return false;
    CK_PUSH(arena, area->globals) = variable;
    return true;
}

/* The digest of format 1 does not cover what later formats added, so a manifest must not claim any of that.
 */
static bool has_more_than_format1(const struct ck_area *area)
{
    const struct ck_bounds no_bounds = {0};
    bool has_more = area->globals.count > 0 || area->jit_options;
    CK_EACH (const struct ck_kernel, kernel, area->kernels) {
        has_more |= memcmp(&kernel->bounds, &no_bounds, sizeof no_bounds) != 0;
        CK_EACH (const struct ck_parameter, parameter, kernel->layout)
            has_more |= parameter->type || parameter->is_pointer;
    }
    return has_more;
}

static bool read_area(struct ck_arena *arena, struct ck_area *area)
{
    if (!ck_name_valid(area->name))
        return ck_error("its name is not an identifier");
    if (!json_digest(area->json, "digest", &area->digest) || !read_artifacts(arena, area))
        return false;
    const json_t *expressions = json_object_get(area->json, "expressions");
    if (!read_kernels(arena, json_object_get(area->json, "kernels"), area) ||
        !read_kernels(arena, expressions, area))
        return false;
    if (expressions)
        ck_kernels_sort(&area->kernels);
    size_t i;
    json_t *variable;
    json_array_foreach (json_object_get(area->json, "variables"), i, variable)
        if (!read_variable(arena, variable, area))
            return false;
    area->jit_options = json_string_value(json_object_get(area->json, "jit_options"));
    if ((area->format == 1 && has_more_than_format1(area)) || (area->format < 3 && area->is_fatbin))
        return ck_error("it has keys that format %u lacks, so the manifest was edited or damaged",
                        area->format);
    return ck_digest_equal(ck_area_digest(arena, area), area->digest) ||
           ck_error(
               "its artifacts and kernels do not hash to its digest, so the manifest was edited or damaged");
}

bool manifest_read(struct ck_arena *arena, json_t *json, struct ck_table *table)
{
    *table = (struct ck_table){.name = json_text(json, "name"), .json = json};
    const json_t *areas = json_object_get(json, "areas");
    const json_int_t format = json_integer_value(json_object_get(json, "format"));
    if (format > NEWEST_FORMAT)
        return ck_error("it has format %" JSON_INTEGER_FORMAT
                        ", and this cukiln reads formats up to %d: use a later cukiln",
                        format, NEWEST_FORMAT);
    if (format < 1 || !ck_name_valid(table->name) || json_array_size(areas) == 0)
        return ck_error("it is JSON, but not a manifest, which a build writes as NAME" MANIFEST_SUFFIX);
    size_t i;
    json_t *item;
    json_array_foreach (areas, i, item) {
        struct ck_area area = {.name = json_text(item, "name"),
                               .format = (uint32_t)format,
                               .table = table->name,
                               .position = (uint32_t)i,
                               .json = item};
        if (!read_area(arena, &area))
            return ck_error("area \"%s\": %s", area.name, cukiln_error_message());
        CK_PUSH(arena, table->areas) = area;
    }
    return json_digest(json, "digest", &table->digest);
}

ck_usages manifest_usages(struct ck_arena *arena, const struct ck_area *area, const struct ck_artifact *cubin)
{
    json_t *resources = NULL;
    size_t i;
    json_t *json;
    json_array_foreach (json_object_get(area->json, "artifacts"), i, json) {
        struct ck_artifact listed;
        if (number(json, "sm") == cubin->sm && read_artifact(json, &listed) &&
            ck_artifact_compare(&listed, cubin) == 0)
            resources = json_object_get(json, "resources");
    }
    ck_usages usages = {0};
    const char *symbol;
    json_object_foreach (resources, symbol, json)
        CK_PUSH(arena, usages) =
            (struct ck_usage){symbol, number(json, "registers"), number(json, "shared"),
                              .stack = number(json, "stack"), .spills = number(json, "spills")};
    CK_SORT(usages, ck_usage_compare);
    return usages;
}

bool manifest_area_lost_feature_macros(const struct ck_table *table, const struct ck_area *area)
{
    if (!ck_starts_with(manifest_release(table->json), "1.0.") ||
        strcmp(json_text(table->json, "compiler"), "nvcc") != 0)
        return false;
    if (ck_path_has_extension(json_text(area->json, "source"), ".ptx"))
        return false;
    CK_EACH (const cukiln_tier, tier, area->tiers)
        if (tier->suffix)
            return true;
    return false;
}
