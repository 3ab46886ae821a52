#include "emit/manifest.h"
#include "inspect/contents.h"
#include "inspect/inspect.h"
#include "report/console.h"
#include "report/grid.h"
#include "support/path.h"
#include "support/version.h"

static void print_area(struct ck_arena *arena, const struct ck_area *area)
{
    struct grid artifacts = {.arena = arena};
    GRID_ROW(&artifacts, "kind", "tier", "SM", "bytes", "driver", "sha256");
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        const bool cubin = artifact->kind == CUKILN_KIND_CUBIN;
        const char *kind = cubin ? "cubin" : "PTX";
        GRID_ROW(&artifacts, artifact->shipped ? kind : "withheld", ck_tier_label(artifact->tier).text,
                 cubin ? ck_format(arena, "%u", artifact->sm) : "", ck_format(arena, "%u", artifact->size),
                 ck_version_label(artifact->min_driver).text, ck_hex(artifact->sha256).text);
    }

    struct grid kernels = {.arena = arena};
    GRID_ROW(&kernels, "kernel", "tiers", "parameters");
    CK_EACH (const struct ck_kernel, kernel, area->kernels)
        GRID_ROW(&kernels, ck_kernel_title(kernel), ck_tiers_text(area->tiers, kernel->tiers).text,
                 ck_layout_text(arena, kernel->layout));

    print_line("\narea %s", area->name);
    grid_print(&artifacts, "  ");
    grid_print(&kernels, "  ");
}

static void print_tables(struct ck_arena *arena, const struct contents *contents)
{
    CK_EACH (const struct ck_table, table, contents->tables) {
        print_line("%stable %s, %s, digest %s", table == contents->tables.items ? "" : "\n", table->name,
                   count_text(arena, table->areas.count, "area"), ck_hex(table->digest).text);
        CK_EACH (const struct ck_area, area, table->areas)
            print_area(arena, area);
    }
}

static void print_sha256sum(struct ck_arena *arena, const struct contents *contents)
{
    CK_EACH (const struct ck_table, table, contents->tables)
        CK_EACH (const struct ck_area, area, table->areas)
            CK_EACH (const struct ck_artifact, artifact, area->artifacts)
                if (artifact->shipped)
                    print_line("%s  %s", ck_hex(artifact->sha256).text,
                               artifact_file_name(arena, contents, area, artifact));
}

static json_t *table_json(const struct ck_table *table)
{
    if (table->json)
        return json_incref(table->json);
    json_t *areas = json_array();
    for (size_t i = 0; i < table->areas.count; i++)
        json_array_append_new(areas, json_object());
    CK_EACH (const struct ck_area, area, table->areas) { /* in the order that the digest covers */
        json_t *json = json_array_get(areas, area->position);
        json_object_update_new(
            json, json_pack("{s:s, s:s}", "name", area->name, "digest", ck_hex(area->digest).text));
        area_to_json(area, NULL, json);
    }
    json_t *json = manifest_start(table);
    json_object_set_new(json, "areas", areas);
    return json;
}

static json_t *component(const char *type, const char *reference, const char *name, struct ck_digest digest)
{
    return json_pack("{s:s, s:s, s:s, s:[{s:s, s:s}]}", "type", type, "bom-ref", reference, "name", name,
                     "hashes", "alg", "SHA-256", "content", ck_hex(digest).text);
}

static json_t *artifact_component(struct ck_arena *arena, const struct ck_area *area,
                                  const struct ck_artifact *artifact)
{
    const char *name = ck_format(arena, "%s.%s", area->name, ck_artifact_label(artifact).text);
    json_t *properties = json_array();
    json_t *facts = json_owned(arena, artifact_to_json(artifact));
    json_object_del(facts, "sha256");
    const char *key;
    json_t *value;
    json_object_foreach (facts, key, value)
        json_array_append_new(properties,
                              json_pack("{s:s+, s:s}", "name", "cukiln:", key, "value",
                                        json_is_string(value) ? json_string_value(value)
                                                              : ck_format(arena, "%" JSON_INTEGER_FORMAT,
                                                                          json_integer_value(value))));
    json_t *json = component("file", ck_format(arena, "%s/%s", area->table, name), name, artifact->sha256);
    json_object_set_new(json, "properties", properties);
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

static json_t *as_json(struct ck_arena *arena, const struct contents *contents, bool cyclonedx)
{
    json_t *tables = json_array();
    CK_EACH (const struct ck_table, table, contents->tables)
        json_array_append_new(tables, cyclonedx ? table_component(arena, table) : table_json(table));
    if (!cyclonedx)
        return json_pack("{s:o}", "tables", tables);
    return json_pack("{s:s, s:s, s:i, s:{s:{s:[{s:s, s:s, s:s}]}, s:{s:s, s:o}}, s:o}", "bomFormat",
                     "CycloneDX", "specVersion", "1.6", "version", 1, "metadata", "tools", "components",
                     "type", "application", "name", "cukiln", "version", CUKILN_VERSION, "component", "type",
                     "file", "name", json_lenient(ck_path_name(contents->path)), "components", tables);
}

bool inspect_list(const struct list_request *request, struct report *report)
{
    struct contents contents;
    if (!contents_read_intact(report->arena, request->file, &contents))
        return false;
    if (report->as_json)
        json_object_update_new(report->json, as_json(report->arena, &contents, request->cyclonedx));
    else if (request->sha256sum)
        print_sha256sum(report->arena, &contents);
    else
        print_tables(report->arena, &contents);
    return true;
}
