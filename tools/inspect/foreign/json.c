#include "inspect/foreign/json.h"

#include "manifest/code_summary.h"
#include "syntax/symbol.h"
#include "table/target.h"

#include <stdlib.h>
#include <string.h>

/* Each list ends in NULL. */
static const char *const kinds[] = {
    [CK_ENTRY_PTX] = "ptx",         [CK_ENTRY_CUBIN] = "cubin", [CK_ENTRY_LTO_IR] = "lto-ir",
    [CK_ENTRY_TILE_IR] = "tile-ir", [CK_ENTRY_OTHER] = "other", NULL};
static const char *const packings[] = {[CK_ENTRY_STORED] = "none",
                                       [CK_ENTRY_LZ4] = "lz4",
                                       [CK_ENTRY_ZSTD] = "zstd",
                                       [CK_ENTRY_OPAQUE] = "opaque",
                                       NULL};
static const char *const forms[] = {
    [FOREIGN_FATBIN] = "fatbin", [FOREIGN_CUBIN] = "cubin", [FOREIGN_PTX] = "ptx", NULL};
static const char *const roles[] = {[FOREIGN_ALONE] = "alone",
                                    [FOREIGN_LINKED] = "linked",
                                    [FOREIGN_LINK_INPUT] = "link-input",
                                    [FOREIGN_EMPTY] = "empty",
                                    NULL};

const char *foreign_kind_word(const struct foreign_entry *entry)
{
    return kinds[entry->header.kind];
}

const char *foreign_packing_word(const struct foreign_entry *entry)
{
    return packings[entry->header.packing];
}

json_t *foreign_entry_to_json(const struct foreign_entry *entry)
{
    const struct ck_fatbin_entry *header = &entry->header;
    json_t *json = json_pack("{s:s, s:s, s:i, s:s, s:I, s:I}", "kind", foreign_kind_word(entry), "target",
                             foreign_target(entry).text, "sm", header->target.number, "compression",
                             foreign_packing_word(entry), "size", (json_int_t)(header->size & INT64_MAX),
                             "stored_size", (json_int_t)header->stored_size);
    if (header->group_size)
        json_object_set_new(json, "concatenated", json_true());
    if (entry->min_driver)
        json_object_set_new(json, "min_driver", json_string(ck_version_label(entry->min_driver).text));
    if (entry->is_hashed)
        json_object_set_new(json, "sha256", json_string(ck_hex(entry->sha256).text));
    if (entry->fault || foreign_is_opaque(entry))
        json_object_set_new(json, "decoded", json_false());
    if (entry->fault)
        json_object_set_new(json, "fault", json_lenient(entry->fault));
    return json;
}

static json_t *kernels_to_json(kernel_sizes kernels)
{
    struct ck_arena scratch = {0};
    json_t *list = json_array();
    CK_EACH (const struct kernel_size, kernel, kernels)
        json_array_append_new(list, json_pack("{s:o, s:s, s:I}", "name",
                                              json_lenient(ck_symbol_title(&scratch, kernel->symbol)),
                                              "symbol", kernel->symbol, "size", (json_int_t)kernel->size));
    ck_arena_free(&scratch);
    return list;
}

static json_t *module_to_json(const struct foreign_file *file, const struct foreign_module *module,
                              bool for_manifest)
{
    const bool has_header_hashes = file->has_header_hashes && module->form == FOREIGN_FATBIN;
    json_t *entries = json_array();
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        json_t *json = foreign_entry_to_json(entry);
        if (has_header_hashes)
            json_object_set_new(json, "header_sha256", json_string(ck_hex(entry->header_sha256).text));
        if (file->has_kernels && !entry->fault && !foreign_is_opaque(entry))
            json_object_set_new(json, "kernels", kernels_to_json(entry->facts.kernels));
        json_array_append_new(entries, json);
    }
    json_t *json = json_pack(
        "{s:I, s:s, s:s, s:o*, s:s*, s:s*, s:o}", "number", (json_int_t)foreign_module_number(file, module),
        "form", forms[module->form], "role", roles[module->role], "offset",
        for_manifest ? NULL : json_integer((json_int_t)module->offset), "fault", module->fault,
        "stored_sha256", has_header_hashes ? ck_hex(module->stored_sha256).text : NULL, "entries", entries);
    if (module->summary)
        json_object_update(json, module->summary);
    return json;
}

json_t *foreign_to_json(foreign_files files, bool for_manifest)
{
    json_t *list = json_array();
    CK_EACH (const struct foreign_file, file, files) {
        json_t *modules = json_array();
        CK_EACH (const struct foreign_module, module, file->modules)
            json_array_append_new(modules, module_to_json(file, module, for_manifest));
        json_array_append_new(list, json_pack("{s:s, s:o}", "file", file->name, "modules", modules));
    }
    return list;
}

static bool refuse_key(const char *key)
{
    return ck_error("\"%s\" is missing, or is not as cukiln list writes it", key);
}

static bool read_word(const json_t *json, const char *key, const char *const *words, int *index)
{
    for (*index = 0; words[*index]; ++*index)
        if (strcmp(words[*index], json_text(json, key)) == 0)
            return true;
    return refuse_key(key);
}

static bool read_number(const json_t *json, const char *key, uint64_t *number)
{
    const json_t *value = json_object_get(json, key);
    *number = (uint64_t)json_integer_value(value);
    return (json_is_integer(value) && json_integer_value(value) >= 0) || refuse_key(key);
}

/* NULL, with a message, unless it is an array. */
static const json_t *read_array(const json_t *json, const char *key)
{
    const json_t *array = json_object_get(json, key);
    return json_is_array(array) || refuse_key(key) ? array : NULL;
}

static bool read_target(const json_t *json, struct foreign_entry *entry)
{
    const char *target = json_text(json, "target");
    uint64_t sm;
    if (!read_number(json, "sm", &sm))
        return false;
    entry->header.target.number = (uint16_t)sm;
    if (ck_ends_with(target, "a") || ck_ends_with(target, "f"))
        entry->header.target.suffix = (uint16_t)target[strlen(target) - 1];
    return strcmp(foreign_target(entry).text, target) == 0 || refuse_key("target");
}

static bool read_hash_if_present(const json_t *json, const char *key, struct ck_digest *digest)
{
    return !json_object_get(json, key) || json_digest(json, key, digest) || refuse_key(key);
}

/* A cubin can be older than any driver that the command's options take. */
static bool read_driver(const char *text, uint32_t *version)
{
    char *dot;
    const unsigned long major = strtoul(text, &dot, 10);
    const unsigned long minor = *dot == '.' ? strtoul(dot + 1, NULL, 10) : 0;
    *version = (uint32_t)(major * 1000 + minor * 10);
    return strcmp(ck_version_label(*version).text, text) == 0 || refuse_key("min_driver");
}

static bool read_kernels(struct ck_arena *arena, const json_t *list, kernel_sizes *kernels)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct kernel_size kernel = {json_text(json_array_get(list, i), "symbol"), 0};
        if (!read_number(json_array_get(list, i), "size", &kernel.size))
            return false;
        CK_PUSH(arena, *kernels) = kernel;
    }
    return true;
}

static bool read_entry(struct ck_arena *arena, const json_t *json, struct foreign_entry *entry)
{
    int kind;
    int packing;
    if (!read_word(json, "kind", kinds, &kind) || !read_word(json, "compression", packings, &packing))
        return false;
    *entry = (struct foreign_entry){.header.kind = (enum ck_entry_kind)kind,
                                    .header.packing = (enum ck_entry_packing)packing,
                                    .is_hashed = json_object_get(json, "sha256") != NULL,
                                    .fault = json_string_value(json_object_get(json, "fault"))};
    entry->header.group_size = json_is_true(json_object_get(json, "concatenated")); /* its size is not kept */
    const char *driver = json_text(json, "min_driver");
    if (*driver && !read_driver(driver, &entry->min_driver))
        return false;
    return read_target(json, entry) && read_number(json, "size", &entry->header.size) &&
           read_number(json, "stored_size", &entry->header.stored_size) &&
           read_hash_if_present(json, "sha256", &entry->sha256) &&
           read_hash_if_present(json, "header_sha256", &entry->header_sha256) &&
           read_kernels(arena, json_object_get(json, "kernels"), &entry->facts.kernels);
}

static bool read_module(struct ck_arena *arena, const json_t *json, struct foreign_file *file)
{
    int form;
    int role;
    const json_t *entries = read_array(json, "entries");
    if (!entries || !read_word(json, "form", forms, &form) || !read_word(json, "role", roles, &role))
        return false;
    struct foreign_module module = {(enum foreign_form)form, (enum foreign_role)role,
                                    (size_t)json_integer_value(json_object_get(json, "offset")),
                                    .summary = code_summary_in(arena, json),
                                    .fault = json_string_value(json_object_get(json, "fault"))};
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        if (!read_entry(arena, entry, &CK_PUSH(arena, module.entries)))
            return false;
        file->has_kernels |= json_object_get(entry, "kernels") != NULL;
    }
    if (!read_hash_if_present(json, "stored_sha256", &module.stored_sha256))
        return false;
    file->has_header_hashes &= form != FOREIGN_FATBIN || json_object_get(json, "stored_sha256");
    CK_PUSH(arena, file->modules) = module;
    return true;
}

static bool read_file(struct ck_arena *arena, const json_t *json, struct foreign_file *file)
{
    *file = (struct foreign_file){.name = json_text(json, "file"), .has_header_hashes = true};
    const json_t *modules = read_array(json, "modules");
    if (!modules || (!*file->name && !refuse_key("file")))
        return false;
    for (size_t i = 0; i < json_array_size(modules); i++)
        if (!read_module(arena, json_array_get(modules, i), file))
            return ck_error("module %zu of %s: %s", i + 1, file->name, cukiln_error_message());
    return true;
}

bool foreign_from_json(struct ck_arena *arena, const json_t *json, foreign_files *files)
{
    if (json_integer_value(json_object_get(json, "foreign_format")) > FOREIGN_MANIFEST_FORMAT)
        return ck_error("its format is later than this cukiln reads");
    const json_t *list = read_array(json, "foreign");
    if (!list)
        return false;
    for (size_t i = 0; i < json_array_size(list); i++)
        if (!read_file(arena, json_array_get(list, i), &CK_PUSH(arena, *files)))
            return false;
    return true;
}

json_t *opaque_files_to_json(opaque_files files)
{
    json_t *list = json_array();
    CK_EACH (const struct opaque_file, file, files)
        json_array_append_new(
            list, json_pack("{s:s, s:s}", "file", file->name, "sha256", ck_hex(file->sha256).text));
    return list;
}

bool opaque_files_from_json(struct ck_arena *arena, const json_t *list, opaque_files *files)
{
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct opaque_file file = {.name = json_text(json_array_get(list, i), "file")};
        if (!json_digest(json_array_get(list, i), "sha256", &file.sha256))
            return refuse_key("opaque_files");
        CK_PUSH(arena, *files) = file;
    }
    return true;
}

bool foreign_need_hashes(foreign_files files, const char *path)
{
    CK_EACH (const struct foreign_file, file, files)
        CK_EACH (const struct foreign_module, module, file->modules)
            CK_EACH (const struct foreign_entry, entry, module->entries)
                if (!entry->is_hashed && !entry->fault)
                    return ck_error("%s has no hashes: make it with cukiln list --foreign --manifest", path);
    return true;
}
