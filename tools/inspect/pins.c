#include "inspect/pins.h"

#include "inspect/compare.h"
#include "inspect/foreign/compare.h"
#include "inspect/foreign/json.h"
#include "manifest/manifest.h"

#include <string.h>

void pin_foreign_contents(const struct contents *contents, json_t *manifest)
{
    json_object_set_new(manifest, "foreign_format",
                        json_integer(contents->has_opaque_files ? FOREIGN_MANIFEST_FORMAT : 1));
    json_object_set_new(manifest, "foreign", foreign_to_json(contents->foreign, true));
    if (contents->has_opaque_files)
        json_object_set_new(manifest, "opaque_files", opaque_files_to_json(contents->opaque_files));
}

bool pin_foreign_code(struct ck_arena *arena, const char *path, const char *name, json_t *manifest)
{
    struct contents contents;
    struct findings faults = {.arena = arena};
    if (!contents_read_intact(arena, path,
                              (struct foreign_options){true, .depth = FOREIGN_HASHES, .summarizes = true},
                              &contents))
        return false;
    name = json_string_value(json_owned(arena, json_lenient(name)));
    CK_EACH (struct foreign_file, file, contents.foreign)
        file->name = name;
    CK_EACH (struct opaque_file, file, contents.opaque_files)
        file->name = name;
    contents_report_faults(&contents, &faults);
    if (faults.list.count > 0)
        return ck_error("%s", finding_text(arena, faults.list.items));
    pin_foreign_contents(&contents, manifest);
    return true;
}

void pin_copies(const struct contents *contents, const struct ck_table *table, json_t *json)
{
    const size_t copies = contents_count_copies(contents, table);
    if (copies > 1)
        json_object_set_new(json, "copies", json_integer((json_int_t)copies));
}

struct pins pins_read(struct ck_arena *arena, ck_strings paths)
{
    struct pins pins = {paths.count, .unreadable.arena = arena};
    for (size_t i = 0; i < paths.count; i++) {
        struct findings not_ours = {.arena = arena};
        struct contents manifest;
        if (!contents_read(paths.items[i], &not_ours, &manifest) ||
            (!manifest.is_manifest &&
             !ck_error("%s is not a manifest, which is JSON in UTF-8", paths.items[i])) ||
            !foreign_need_hashes(manifest.foreign, manifest.path)) {
            finding(&pins.unreadable, "manifest", "%s", cukiln_error_message());
            continue;
        }
        CK_PUSH(arena, pins.manifests) = manifest;
        pins.has_foreign |= manifest.has_foreign;
    }
    return pins;
}

static void check_feature_macros(const struct ck_table *expected, struct findings *findings)
{
    CK_EACH (const struct ck_area, area, expected->areas) {
        findings->area = area->name;
        if (manifest_area_lost_feature_macros(expected, area))
            finding(findings, "feature-macros",
                    "cukiln 1.0 compiled its a or f tier without that tier's feature macros, such as "
                    "__CUDA_ARCH_FEAT_SM90_ALL, so any code that they guard is missing: rebuild the table");
    }
    findings->area = NULL;
}

/* A copy whose magic is damaged cannot be found, so only their number shows it. */
static void check_copies(const char *path, const struct ck_table *expected, const struct contents *found,
                         struct findings *findings)
{
    const json_int_t pinned = json_integer_value(json_object_get(expected->json, "copies"));
    const size_t copies = contents_count_copies(found, expected);
    if ((json_int_t)copies < pinned)
        finding(findings, "missing-table",
                "%s lists %" JSON_INTEGER_FORMAT " copies of it, and only %zu can be found", path, pinned,
                copies);
}

static void check_table(const char *path, const struct ck_table *expected, const struct contents *found,
                        struct findings *findings)
{
    findings->table = expected->name;
    check_feature_macros(expected, findings);
    if (contents_find_table(found, expected->name))
        check_copies(path, expected, found, findings);
    else
        finding(findings, "missing-table", "%s lists it, and the file does not hold it", path);
    CK_EACH (const struct ck_table, table, found->tables) {
        if (strcmp(table->name, expected->name) != 0)
            continue;
        if (!ck_digest_equal(table->digest, expected->digest))
            finding(findings, "mismatch", "its digest is %s, and %s has %s", ck_hex(table->digest).text, path,
                    ck_hex(expected->digest).text);
        compare_tables(findings, expected, table);
    }
    findings->table = NULL;
}

static void check_foreign(const struct pins *pins, const struct contents *found, struct findings *findings,
                          struct findings *notes)
{
    foreign_files files = {0};
    opaque_files opaque = {0};
    bool pins_opaque_files = true;
    CK_EACH (const struct contents, manifest, pins->manifests) {
        CK_EACH (struct foreign_file, file, manifest->foreign) {
            file->is_pinned_alone = manifest->foreign.count == 1 && !strchr(file->name, '/');
            CK_PUSH(findings->arena, files) = *file;
        }
        CK_EXTEND(findings->arena, opaque, manifest->opaque_files);
        if (manifest->has_foreign && !manifest->has_opaque_files) {
            finding(notes, "partial-pins",
                    "%s pins only each entry's target and code: for JIT's options and the rest, "
                    "make it again with cukiln list --foreign --manifest",
                    manifest->path);
            pins_opaque_files = false;
        }
    }
    const size_t earlier = findings->list.count;
    foreign_compare_with_pins(findings, files, found->foreign);
    if (findings->list.count > earlier && pins->has_foreign)
        finding(notes, "see-diff",
                "cukiln diff, given the manifest and the file, names the kernels that differ");
    if (!pins_opaque_files)
        return;
    find_unmatched_opaque_files(findings, "missing-foreign", "are pinned and are not there", opaque,
                                found->opaque_files);
    find_unmatched_opaque_files(findings, "unlisted-foreign", "are not pinned", found->opaque_files, opaque);
}

void pins_check(const struct pins *pins, const struct contents *found, bool with_foreign,
                struct findings *findings, struct findings *notes)
{
    if (pins->count == 0)
        return;
    ck_strings named = {0};
    CK_EXTEND(findings->arena, findings->list, pins->unreadable.list);
    CK_EACH (const struct contents, manifest, pins->manifests) {
        CK_EACH (const struct ck_table, expected, manifest->tables) {
            ck_strings_add(findings->arena, &named, expected->name);
            check_table(manifest->path, expected, found, findings);
        }
    }
    if (with_foreign)
        check_foreign(pins, found, findings, notes);
    CK_EACH (const struct ck_table, table, found->tables) {
        findings->table = table->name;
        if (!ck_strings_have(named, table->name))
            finding(findings, "unlisted-table", "no manifest names it");
    }
    findings->table = NULL;
}
