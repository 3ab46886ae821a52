/* The components are the tables and the files with foreign code, each with its artifacts; the loader and its
 * libraries; and the compilers, whose scope is "excluded" since they do not ship. */
#include "inspect/cyclonedx.h"

#include "base/version.h"
#include "inspect/foreign/json.h"
#include "manifest/code_summary.h"
#include "manifest/manifest.h"
#include "pack/blobs.h"
#include "support/file.h"
#include "support/path.h"
#include "support/system.h"

#include <stdio.h>
#include <string.h>

#define LOADER_REFERENCE "loader:"

enum part_id {
    PART_CUKILN,
    PART_OPENSSL,
    PART_ZSTD,
    PART_LZMA
};

static const struct part {
    const char *name;
    const char *description;
    const char *license;
    const char *licensed_since; /* the first version with that license, if earlier ones had `old_license` */
    const char *old_license;
} parts[] = {
    [PART_CUKILN] = {"cukiln", .description = "The loader of the tables", "Apache-2.0"},
    [PART_OPENSSL] = {"OpenSSL", "libcrypto, for the loader's SHA-256", "Apache-2.0", "3.0", "OpenSSL"},
    [PART_ZSTD] = {"zstd", .description = "The loader's decompressor", "BSD-3-Clause OR GPL-2.0-only"},
    [PART_LZMA] = {"liblzma", "The loader's decompressor for the smallest tables", "0BSD", "5.6",
                   "LicenseRef-Public-Domain"},
};

struct bill {
    struct ck_arena *arena;
    const struct bill_facts *facts;
    json_t *components;
    json_t *dependencies;
    ck_strings references; /* of the compilers that it has so far */
};

void bill_examine_file(void *context, const struct member *member)
{
    struct bill_facts *facts = context;
    const struct ck_bytes file = {member->bytes.bytes, member->bytes.size};
    if (!facts->file_hashes)
        facts->file_hashes = json_owned(facts->arena, json_object());
    json_object_set_new(facts->file_hashes, member->name,
                        json_string(ck_hex(ck_sha256(file.data, file.size)).text));
    facts->is_for_windows |= member->is_whole_input && file.size >= 2 && memcmp(file.data, "MZ", 2) == 0;
    const char *end = file.data + file.size;
    for (const char *at = file.data;
         (at = memmem(at, (size_t)(end - at), CK_PART_MARK, strlen(CK_PART_MARK)));) {
        at += strlen(CK_PART_MARK);
        char text[64] = {0};
        char name[16];
        char version[16];
        memcpy(text, at, (size_t)(end - at) < sizeof text ? (size_t)(end - at) : sizeof text - 1);
        if (sscanf(text, "%15[A-Za-z] %15[0-9a-z.]", name, version) == 2)
            ck_strings_add(facts->arena, &facts->loader_parts,
                           ck_format(facts->arena, "%s %s", name, version));
    }
    ck_strings_sort(&facts->loader_parts);
}

/* NULL for an empty hash. */
static json_t *hashes(const char *sha256)
{
    return *sha256 ? json_pack("[{s:s, s:s}]", "alg", "SHA-256", "content", sha256) : NULL;
}

static json_t *component(const char *type, const char *reference, const char *name, const char *sha256)
{
    return json_pack("{s:s, s:s, s:o, s:o*}", "type", type, "bom-ref", reference, "name", json_lenient(name),
                     "hashes", hashes(sha256));
}

/* Takes the reference to `facts`. A property's value is always a string. */
static json_t *properties(struct ck_arena *arena, json_t *facts)
{
    json_t *list = json_array();
    json_object_del(json_owned(arena, facts), "sha256");
    const char *key;
    json_t *value;
    json_object_foreach (facts, key, value) {
        const char *text = json_string_value(value);
        if (json_is_boolean(value))
            text = json_is_true(value) ? "true" : "false";
        else if (json_is_integer(value))
            text = ck_format(arena, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
        json_array_append_new(list, json_pack("{s:s+, s:s}", "name", "cukiln:", key, "value", text));
    }
    return list;
}

static json_t *artifact_component(struct ck_arena *arena, const struct ck_area *area,
                                  const struct ck_artifact *artifact)
{
    const char *name = ck_format(arena, "%s.%s", area->name, ck_artifact_label(artifact).text);
    json_t *json =
        component("file", ck_format(arena, "%s/%s", area->table, name), name, ck_hex(artifact->sha256).text);
    json_object_set_new(json, "properties", properties(arena, artifact_to_json(artifact)));
    return json;
}

static json_t *table_component(struct ck_arena *arena, const struct ck_table *table)
{
    json_t *files = json_array();
    CK_EACH (const struct ck_area, area, table->areas)
        CK_EACH (const struct ck_artifact, artifact, area->artifacts)
            if (artifact->shipped)
                json_array_append_new(files, artifact_component(arena, area, artifact));
    json_t *json = component("library", table->name, table->name, ck_hex(table->digest).text);
    json_object_set_new(json, "components", files);
    return json;
}

static json_t *foreign_component(struct ck_arena *arena, const struct foreign_file *file, const char *sha256)
{
    json_t *entries = json_array();
    CK_EACH (const struct foreign_module, module, file->modules) {
        CK_EACH (const struct foreign_entry, entry, module->entries) {
            const char *path = foreign_entry_path(arena, file, module, entry);
            json_t *json = component("file", ck_format(arena, "foreign:%s", path), ck_path_name(path),
                                     entry->is_hashed ? ck_hex(entry->sha256).text : "");
            json_object_set_new(json, "properties", properties(arena, foreign_entry_to_json(entry)));
            json_array_append_new(entries, json);
        }
    }
    json_t *json = component("library", ck_format(arena, "foreign:%s", file->name), file->name, sha256);
    json_object_set_new(json, "components", entries);
    return json;
}

static void add_dependency(const struct bill *bill, const char *reference, ck_strings needs)
{
    json_array_append_new(bill->dependencies,
                          json_pack("{s:s, s:o}", "ref", reference, "dependsOn", json_strings(needs)));
}

static void add_compiler(struct bill *bill, const char *name, const char *version)
{
    const char *reference = ck_format(bill->arena, "tool:%s %s", name, version);
    if (!*version || ck_strings_have(bill->references, reference))
        return;
    ck_strings_add(bill->arena, &bill->references, reference);
    json_t *json = component("application", reference, name, "");
    json_object_set_new(json, "version", json_string(version));
    json_object_set_new(json, "scope", json_string("excluded"));
    json_array_append_new(bill->components, json);
}

/* The code tells the release of the tools that made it, but not which of them it was. */
static void add_toolkits(struct bill *bill, const json_t *summary)
{
    const ck_strings versions = code_summary_toolkits(bill->arena, summary);
    for (size_t i = 0; i < versions.count; i++)
        add_compiler(bill, "CUDA compilation tools (nvcc, NVRTC or ptxas)", versions.items[i]);
}

static void add_compilers_of(struct bill *bill, const struct ck_table *table)
{
    static const char *const names[] = {"nvcc",   "nvrtc",         "cicc",  "ptxas",
                                        "nvlink", "host_compiler", "cukiln"};
    const json_t *toolchain = manifest_toolchain(table->json);
    for (size_t i = 0; i < CK_COUNT(names); i++)
        add_compiler(bill, names[i], json_text(toolchain, names[i]));
    CK_EACH (const struct ck_area, area, table->areas) {
        struct ck_arena scratch = {0};
        add_toolkits(bill, code_summary_of_area(&scratch, area));
        ck_arena_free(&scratch);
    }
}

static bool needs_lzma(const struct contents *contents)
{
    bool needs = false;
    CK_EACH (const struct ck_table, table, contents->tables)
        needs |= strcmp(manifest_compression(table->json), "smallest") == 0;
    CK_EACH (const struct ck_area, area, contents->blobs)
        needs |= area->blob->needs_lzma;
    return needs;
}

/* `version` may be empty. Adds its reference to `references`. */
static void add_part(const struct bill *bill, const struct part *part, const char *version,
                     ck_strings *references)
{
    const char *reference =
        ck_format(bill->arena, LOADER_REFERENCE "%s%s%s", part->name, *version ? " " : "", version);
    const bool is_old = *version && part->licensed_since && strverscmp(version, part->licensed_since) < 0;
    const char *license = is_old ? part->old_license : part->license;
    const bool is_spdx_id = !strchr(license, ' ') && !ck_starts_with(license, "LicenseRef-");
    json_t *json = component("library", reference, part->name, "");
    json_object_update_new(json, json_pack("{s:s*, s:s, s:s, s:[o]}", "version", *version ? version : NULL,
                                           "description", part->description, "scope", "required", "licenses",
                                           is_spdx_id ? json_pack("{s:{s:s}}", "license", "id", license)
                                                      : json_pack("{s:s}", "expression", license)));
    json_array_append_new(bill->components, json);
    ck_strings_add(bill->arena, references, reference);
}

/* A part that the tables need is listed even where no mark gives its version, as for a manifest. */
static void add_loader(const struct bill *bill, const struct contents *contents)
{
    const ck_strings marked = bill->facts->loader_parts;
    ck_strings loaders = {0};
    ck_strings libraries = {0};
    for (enum part_id id = 0; id < CK_COUNT(parts); id++) {
        ck_strings *references = id == PART_CUKILN ? &loaders : &libraries;
        const size_t earlier = references->count;
        const char *start = ck_format(bill->arena, "%s ", parts[id].name);
        for (size_t i = 0; i < marked.count; i++)
            if (ck_starts_with(marked.items[i], start))
                add_part(bill, &parts[id], marked.items[i] + strlen(start), references);
        const bool is_needed = contents->tables.count > 0 && (id != PART_LZMA || needs_lzma(contents)) &&
                               (id != PART_OPENSSL || !bill->facts->is_for_windows);
        if (is_needed && references->count == earlier)
            add_part(bill, &parts[id], "", references);
    }
    CK_EACH (const struct ck_table, table, contents->tables)
        add_dependency(bill, table->name, loaders);
    for (size_t i = 0; i < loaders.count; i++)
        add_dependency(bill, loaders.items[i], libraries);
}

/* A folder has no hash. */
static json_t *subject_component(struct ck_arena *arena, const char *path)
{
    struct ck_digest digest;
    const bool is_folder = ck_file_status(path).kind == CK_FILE_FOLDER;
    if (!is_folder && !ck_hash_file(path, &digest)) {
        ck_error("cannot read %s", path);
        return NULL;
    }
    return component("file", "subject:", ck_path_name(ck_path_tidy(arena, path)),
                     is_folder ? "" : ck_hex(digest).text);
}

json_t *bill_of_materials(const struct bill_facts *facts, const struct contents *contents)
{
    struct ck_arena *arena = facts->arena;
    json_t *subject = subject_component(arena, contents->path);
    if (!subject)
        return NULL;
    struct bill bill = {arena, facts, json_array(), .dependencies = json_array()};
    CK_EACH (const struct ck_table, table, contents->tables)
        json_array_append_new(bill.components, table_component(arena, table));
    CK_EACH (const struct foreign_file, file, contents->foreign)
        json_array_append_new(bill.components,
                              foreign_component(arena, file, json_text(facts->file_hashes, file->name)));
    add_loader(&bill, contents);
    CK_EACH (const struct ck_table, table, contents->tables)
        add_compilers_of(&bill, table);
    CK_EACH (const struct foreign_file, file, contents->foreign)
        CK_EACH (const struct foreign_module, module, file->modules)
            add_toolkits(&bill, module->summary);
    json_t *tool =
        json_pack("{s:s, s:s, s:s}", "type", "application", "name", "cukiln", "version", CUKILN_VERSION);
    json_t *metadata = json_pack("{s:{s:[o]}, s:o}", "tools", "components", tool, "component", subject);
    return json_pack("{s:s, s:s, s:i, s:o, s:o, s:o}", "bomFormat", "CycloneDX", "specVersion", "1.6",
                     "version", 1, "metadata", metadata, "components", bill.components, "dependencies",
                     bill.dependencies);
}
