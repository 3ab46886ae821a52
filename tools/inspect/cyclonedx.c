#include "inspect/cyclonedx.h"

#include "base/version.h"
#include "inspect/foreign/json.h"
#include "manifest/manifest.h"
#include "support/path.h"

static json_t *component(const char *type, const char *reference, const char *name, struct ck_digest digest)
{
    return json_pack("{s:s, s:s, s:s, s:[{s:s, s:s}]}", "type", type, "bom-ref", reference, "name", name,
                     "hashes", "alg", "SHA-256", "content", ck_hex(digest).text);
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
    json_t *json = component("file", ck_format(arena, "%s/%s", area->table, name), name, artifact->sha256);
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
    json_t *json = component("library", table->name, table->name, table->digest);
    json_object_set_new(json, "components", files);
    return json;
}

static json_t *foreign_component(struct ck_arena *arena, const struct foreign_file *file)
{
    json_t *entries = json_array();
    CK_EACH (const struct foreign_module, module, file->modules) {
        CK_EACH (const struct foreign_entry, entry, module->entries) {
            const char *path = foreign_entry_path(arena, file, module, entry);
            json_t *json =
                component("file", ck_format(arena, "foreign:%s", path), ck_path_name(path), entry->sha256);
            if (!entry->is_hashed)
                json_object_del(json, "hashes");
            json_object_set_new(json, "properties", properties(arena, foreign_entry_to_json(entry)));
            json_array_append_new(entries, json);
        }
    }
    return json_pack("{s:s, s:s+, s:s, s:o}", "type", "library", "bom-ref", "foreign:", file->name, "name",
                     file->name, "components", entries);
}

json_t *bill_of_materials(struct ck_arena *arena, const struct contents *contents)
{
    json_t *components = json_array();
    CK_EACH (const struct ck_table, table, contents->tables)
        json_array_append_new(components, table_component(arena, table));
    CK_EACH (const struct foreign_file, file, contents->foreign)
        json_array_append_new(components, foreign_component(arena, file));
    json_t *tool =
        json_pack("{s:s, s:s, s:s}", "type", "application", "name", "cukiln", "version", CUKILN_VERSION);
    const char *subject = ck_path_name(ck_path_tidy(arena, contents->path));
    json_t *metadata = json_pack("{s:{s:[o]}, s:{s:s, s:o}}", "tools", "components", tool, "component",
                                 "type", "file", "name", json_lenient(subject));
    return json_pack("{s:s, s:s, s:i, s:o, s:o}", "bomFormat", "CycloneDX", "specVersion", "1.6", "version",
                     1, "metadata", metadata, "components", components);
}
