#include "base/file.h"
#include "base/path.h"
#include "build/build.h"
#include "command/console.h"
#include "command/verbs.h"
#include "inspect/holdings.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum file_state {
    FILE_SAME,
    FILE_CHANGED,
    FILE_GONE
};

struct check {
    struct findings findings;
    struct project project;
    const char *folder;
    const struct held_table *table;
};

static bool hashes_to(struct ck_bytes bytes, const json_t *hash)
{
    return json_is_string(hash) &&
           strcmp(ck_hex(ck_sha256(bytes.data, bytes.size)).text, json_string_value(hash)) == 0;
}

/* A text that a checkout has given CRLF, or an editor a byte-order mark, compiles as before. */
static enum file_state file_state(const char *path, const json_t *hash)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    enum file_state state = FILE_GONE;
    if (ck_read_file(&scratch, path, SIZE_MAX, &bytes))
        state = hashes_to(bytes, hash) ||
                        (strlen(bytes.data) == bytes.size && hashes_to(ck_clean_text(&scratch, bytes), hash))
                    ? FILE_SAME
                    : FILE_CHANGED;
    ck_arena_free(&scratch);
    return state;
}

static void check_area(struct check *check, const struct area_spec *spec, const struct held_area *area)
{
    struct ck_arena *arena = check->findings.arena;
    find_changed_keys(&check->findings, "stale", "the setting", area->json, area_recipe(arena, spec));
    const char *name;
    json_t *hash;
    json_object_foreach (json_object_get(area->json, "inputs"), name, hash) {
        const char *path = ck_path_join(arena, check->project.root, local_path(arena, spec, name));
        const enum file_state state = file_state(path, hash);
        if (state != FILE_SAME)
            finding(&check->findings, "stale", "%s %s", path, state == FILE_GONE ? "is gone" : "has changed");
    }
}

static void check_sources(struct check *check)
{
    struct findings *findings = &check->findings;
    find_changed_keys(findings, "stale", "the setting", check->table->json,
                      project_recipe(findings->arena, &check->project));
    bool *matched = ck_alloc(findings->arena, check->table->areas.count, sizeof *matched);
    CK_EACH (const struct area_spec, spec, check->project.areas) {
        const struct held_area *area = table_find_area(check->table, spec->name);
        findings->area = spec->name;
        if (area) {
            matched[area - check->table->areas.items] = true;
            check_area(check, spec, area);
        } else {
            finding(findings, "stale", "the project has this area, and the table does not");
        }
    }
    for (size_t i = 0; i < check->table->areas.count; i++) {
        findings->area = check->table->areas.items[i].index.name;
        if (!matched[i])
            finding(findings, "stale", "the table has this area, and the project does not");
    }
    findings->area = NULL;
}

static void check_files(struct check *check)
{
    struct findings *findings = &check->findings;
    json_t *manifest = check->table->json;
    if (strcmp(ck_hex(manifest_checksum(manifest)).text, json_text(manifest, "checksum")) != 0)
        finding(findings, "edited", "the manifest does not match its own checksum");
    json_t *files = json_object_get(manifest, "files");
    const char *name;
    json_t *hash;
    json_object_foreach (files, name, hash) {
        const char *path = ck_path_join(findings->arena, check->folder, name);
        const enum file_state state = file_state(path, hash);
        if (state != FILE_SAME)
            finding(findings, state == FILE_GONE ? "incomplete" : "edited", "%s %s", path,
                    state == FILE_GONE ? "is missing" : "is not as it was generated");
    }
}

/* NULL, with a finding, if it cannot be had. */
static const struct held_table *read_manifest_in(struct check *check, const char *folder)
{
    struct ck_arena *arena = check->findings.arena;
    const char *path =
        ck_path_join(arena, folder, ck_format(arena, "%s" MANIFEST_SUFFIX, check->project.name));
    struct findings not_ours = findings_start(arena);
    struct holdings manifest;
    if (holdings_read(path, &not_ours, &manifest) &&
        (manifest.is_manifest || ck_error("%s is not JSON", path)))
        return manifest.tables.items;
    finding(&check->findings, ck_file_exists(path) ? "edited" : "incomplete", "%s", cukiln_error_message());
    return NULL;
}

static void compare_with_rebuilt(struct check *check, const struct held_table *rebuilt)
{
    struct findings *findings = &check->findings;
    struct findings toolchain = findings_start(findings->arena);
    find_changed_keys(&toolchain, "toolchain", "its", json_object_get(check->table->json, "toolchain"),
                      json_object_get(rebuilt->json, "toolchain"));
    const size_t found = json_array_size(findings->list);
    compare_tables(findings, check->table, rebuilt);
    const char *name;
    json_t *hash;
    json_object_foreach (json_object_get(rebuilt->json, "files"), name, hash) {
        const char *path = ck_path_join(findings->arena, check->folder, name);
        if (file_state(path, hash) != FILE_SAME)
            finding(findings, "rebuild", "%s differs from what a rebuild gives", path);
    }

    const bool differs = json_array_size(findings->list) > found;
    for (size_t i = 0; i < json_array_size(toolchain.list); i++) {
        const char *text = ck_format(findings->arena, "the toolchain is not the recorded one: %s",
                                     json_text(json_array_get(toolchain.list, i), "message"));
        if (differs)
            finding(findings, "toolchain", "%s", text);
        else
            remark(REMARK_NOTE, "%s", text);
    }
}

static void check_by_rebuilding(struct check *check, const struct arguments *arguments)
{
    const char *temporary = getenv("TMPDIR");
    const char *folder = mkdtemp(
        ck_format(check->findings.arena, "%s/cukiln-XXXXXX", temporary && *temporary ? temporary : "/tmp"));
    if (!folder) {
        finding(&check->findings, "rebuild", "cannot make a temporary folder: %s", strerror(errno));
        return;
    }
    const bool built = build_project(arguments, &check->project, folder) == EXIT_FINE;
    const struct held_table *rebuilt = built ? read_manifest_in(check, folder) : NULL;
    if (rebuilt)
        compare_with_rebuilt(check, rebuilt);
    else
        finding(&check->findings, "rebuild", "the rebuild failed");
    ck_remove_tree(folder);
}

enum exit_status run_check(struct ck_arena *arena, const struct arguments *arguments)
{
    struct check check = {.findings = findings_start(arena),
                          .folder = option_value(arguments, OPTION_OUTPUT)};
    const enum exit_status status = project_load(arena, arguments, &check.project);
    if (status)
        return status;
    const bool rebuild = option_given(arguments, OPTION_REBUILD);
    check.findings.table = check.project.name;
    check.table = read_manifest_in(&check, check.folder);
    if (check.table) {
        check_sources(&check);
        check_files(&check);
        if (rebuild)
            check_by_rebuilding(&check, arguments);
    }
    const char *verdict =
        json_array_size(check.findings.list)
            ? "is not up to date: build it again, or give check the arguments that build got"
        : rebuild ? "is up to date, and a rebuild gives the same bytes"
                  : "is up to date";
    return findings_end(&check.findings, arguments, NULL,
                        ck_format(arena, "table %s in %s %s", check.project.name, check.folder, verdict));
}
