#include "command/console.h"
#include "command/verbs.h"
#include "inspect/gpus.h"
#include "inspect/holdings.h"
#include "project/targets.h"

#include <string.h>

struct audit {
    struct findings findings;
    struct findings notes; /* shaped like findings, but they do not fail the audit */
    const struct arguments *arguments;
    struct holdings binary;
    tier_list required_sms;
    tier_list required_cubins;
    uint32_t driver;
    size_t rehashed;
};

static void check_artifact(struct audit *audit, const struct ck_blob *blob, uint32_t index)
{
    const struct ck_artifact artifact = ck_blob_artifact(blob, index);
    if (!artifact.shipped)
        return;
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    struct ck_cubin cubin;
    audit->rehashed++;
    if (!held_unpack(&scratch, blob, index, &bytes))
        finding(&audit->findings, "damaged", "%s", cukiln_error_message());
    else if (option_given(audit->arguments, OPTION_FORBID_PTX) && artifact.sm == 0)
        finding(&audit->findings, "ptx", "%s ships", ck_artifact_label(&artifact).text);
    else if (option_given(audit->arguments, OPTION_FORBID_PTX) && ck_cubin_read(&scratch, bytes, &cubin) &&
             cubin.holds_ptx)
        finding(&audit->findings, "ptx", "%s holds its PTX text, which -lineinfo or -G put there",
                ck_artifact_label(&artifact).text);
    ck_arena_free(&scratch);
}

static void check_bytes(struct audit *audit)
{
    CK_EACH (const struct ck_blob, blob, audit->binary.blobs) {
        audit->findings.table = blob->table;
        audit->findings.area = blob->area;
        if (!blob_check_packing(blob))
            finding(&audit->findings, "damaged", "%s", cukiln_error_message());
        for (uint32_t i = 0; i < blob->artifact_count; i++)
            check_artifact(audit, blob, i);
    }
    audit->findings.table = audit->findings.area = NULL;
}

static void note_lost_feature_macros(struct audit *audit, const struct held_table *expected)
{
    audit->notes.table = expected->name;
    CK_EACH (const struct held_area, area, expected->areas) {
        audit->notes.area = area->index.name;
        if (manifest_area_lost_feature_macros(expected->json, area->json))
            finding(&audit->notes, "feature-macros",
                    "cukiln 1.0 compiled its a or f tier without that tier's feature macros, such as "
                    "__CUDA_ARCH_FEAT_SM90_ALL, so any code that they guard is missing: rebuild the table");
    }
    audit->notes.table = audit->notes.area = NULL;
}

static void check_against(struct audit *audit, const char *path, const struct held_table *expected,
                          ck_strings *named)
{
    struct findings *findings = &audit->findings;
    ck_strings_add(findings->arena, named, expected->name);
    note_lost_feature_macros(audit, expected);
    findings->table = expected->name;
    if (!holdings_find(&audit->binary, expected->name))
        finding(findings, "missing-table", "%s lists it, and the file does not hold it", path);
    CK_EACH (const struct held_table, table, audit->binary.tables) {
        if (strcmp(table->name, expected->name) != 0)
            continue;
        if (!ck_digest_equal(table->digest, expected->digest))
            finding(findings, "mismatch", "its digest is %s, and %s has %s", ck_hex(table->digest).text, path,
                    ck_hex(expected->digest).text);
        compare_tables(findings, expected, table);
    }
    findings->table = NULL;
}

static void check_manifests(struct audit *audit)
{
    const ck_strings paths = audit->arguments->values[OPTION_MANIFEST];
    ck_strings named = {0};
    for (size_t i = 0; i < paths.count; i++) {
        struct findings not_ours = findings_start(audit->findings.arena);
        struct holdings manifest;
        if (!holdings_read(paths.items[i], &not_ours, &manifest))
            finding(&audit->findings, "manifest", "%s", cukiln_error_message());
        else if (!manifest.is_manifest)
            finding(&audit->findings, "manifest", "%s is not a manifest, which is JSON in UTF-8",
                    paths.items[i]);
        else
            CK_EACH (const struct held_table, expected, manifest.tables)
                check_against(audit, paths.items[i], expected, &named);
    }
    CK_EACH (const struct held_table, table, audit->binary.tables) {
        audit->findings.table = table->name;
        if (paths.count > 0 && !ck_strings_have(named, table->name))
            finding(&audit->findings, "unlisted-table", "no manifest names it");
    }
    audit->findings.table = NULL;
}

static bool may_go_unserved(const struct audit *audit, const struct held_table *table, const char *area)
{
    const char *list = option_list(audit->findings.arena, audit->arguments, OPTION_ALLOW_UNSERVED);
    const char *qualified = ck_format(audit->findings.arena, "%s.%s", table->name, area);
    for (struct ck_span item; ck_list_next(&list, &item);)
        if (ck_span_is(item, area) || ck_span_is(item, qualified))
            return true;
    return false;
}

static void warn_of_unknown_areas(const struct audit *audit)
{
    const char *list = option_list(audit->findings.arena, audit->arguments, OPTION_ALLOW_UNSERVED);
    for (struct ck_span item; ck_list_next(&list, &item);) {
        const char *name = ck_copy(audit->findings.arena, item.text, item.length);
        bool known = false;
        CK_EACH (const struct held_table, table, audit->binary.tables)
            known |= table_find_area(table, strchr(name, '.') ? strchr(name, '.') + 1 : name) != NULL;
        if (!known)
            remark(REMARK_WARNING, "--allow-unserved names %s, which is no area of the file", name);
    }
}

static void check_served(struct audit *audit, const struct held_table *table, const struct held_area *area,
                         bool by_cubin)
{
    const struct ck_catalog catalog = ck_area_catalog(&area->index);
    const tier_list sms = by_cubin ? audit->required_cubins : audit->required_sms;
    CK_EACH (const cukiln_tier, sm, sms) {
        const struct ck_request request = {
            sm->number, audit->driver, gpu_label(audit->findings.arena, sm->number), {.force_jit = false}};
        const struct ck_artifact *chosen;
        if (!ck_select_tier(&catalog, &request) && may_go_unserved(audit, table, catalog.area))
            continue;
        if (ck_select(&catalog, &request, &chosen) != CUKILN_OK)
            finding(&audit->findings, by_cubin ? "no-cubin" : "unserved", "%s", cukiln_error_message());
        else if (by_cubin && chosen->sm == 0)
            finding(&audit->findings, "no-cubin", "%s gets %s", request.device,
                    ck_choice_reason(&catalog, &request, chosen).text);
    }
}

static void check_coverage(struct audit *audit)
{
    CK_EACH (const struct held_table, table, audit->binary.tables) {
        audit->findings.table = table->name;
        CK_EACH (const struct held_area, area, table->areas) {
            audit->findings.area = area->index.name;
            check_served(audit, table, area, false);
            check_served(audit, table, area, true);
        }
    }
    audit->findings.table = audit->findings.area = NULL;
}

static void check_foreign_ptx(struct audit *audit, foreign_list foreign)
{
    size_t reported = 0;
    for (size_t i = 0; i < foreign.count && reported < MOST_REPORTED; i++) {
        const struct foreign_code *code = &foreign.items[i];
        const enum ptx_presence presence = foreign_find_ptx(code);
        if (presence == PTX_PRESENT)
            finding(&audit->findings, "ptx", "PTX ships outside the tables, at offset %zu%s", code->offset,
                    code->kind == FOREIGN_CUBIN ? ", in a cubin made with -lineinfo or -G" : "");
        else if (presence == PTX_UNKNOWN)
            finding(&audit->findings, "ptx", "the %s at offset %zu may hold PTX, and cannot be seen into: %s",
                    foreign_kind_name(code->kind), code->offset, cukiln_error_message());
        reported += presence != PTX_ABSENT;
    }
}

static json_t *check_foreign(struct audit *audit)
{
    struct ck_arena *arena = audit->findings.arena;
    const foreign_list foreign = scan_foreign(arena, audit->binary.file, audit->binary.blobs);
    if (option_given(audit->arguments, OPTION_FORBID_PTX))
        check_foreign_ptx(audit, foreign);
    json_t *list = json_array();
    for (size_t i = 0; i < foreign.count && i < MOST_REPORTED; i++) {
        const char *kind = foreign_kind_name(foreign.items[i].kind);
        const size_t offset = foreign.items[i].offset;
        json_array_append_new(list, json_pack("{s:s, s:I}", "kind", kind, "offset", (json_int_t)offset));
        const char *text = ck_format(
            arena, "a %s at offset %zu is device code that no table or manifest covers", kind, offset);
        if (option_given(audit->arguments, OPTION_FORBID_FOREIGN))
            finding(&audit->findings, "foreign", "%s", text);
        else if (!option_given(audit->arguments, OPTION_JSON))
            print_line("note: %s", text);
    }
    if (foreign.count > MOST_REPORTED)
        finding(&audit->notes, "more-foreign", "only the first %d of %zu pieces of foreign code are listed",
                MOST_REPORTED, foreign.count);
    return list;
}

static void print_notes(const struct audit *audit)
{
    size_t i;
    json_t *note;
    json_array_foreach (audit->notes.list, i, note) {
        if (*json_text(note, "area"))
            print_line("note: %s.%s: %s", json_text(note, "table"), json_text(note, "area"),
                       json_text(note, "message"));
        else
            print_line("note: %s", json_text(note, "message"));
    }
}

static enum exit_status conclude(struct audit *audit, json_t *foreign)
{
    struct ck_arena *arena = audit->findings.arena;
    struct ck_text summary = {.arena = arena};
    json_t *tables = json_array();
    CK_EACH (const struct held_table, table, audit->binary.tables) {
        json_array_append_new(
            tables, json_pack("{s:s, s:s}", "name", table->name, "digest", ck_hex(table->digest).text));
        ck_print(&summary, "table %s, digest %s\n", table->name, ck_hex(table->digest).text);
    }
    const size_t count = json_array_size(audit->findings.list);
    const size_t manifests = audit->arguments->values[OPTION_MANIFEST].count;
    ck_print(&summary, "%s: %s rehashed, %s, %s", count ? "FAILED" : "passed",
             count_text(arena, audit->rehashed, "artifact"),
             manifests ? ck_format(arena, "against %s", count_text(arena, manifests, "manifest"))
                       : "against no manifest, so only damage could show, not tampering",
             count_text(arena, count, "finding"));
    if (!option_given(audit->arguments, OPTION_JSON))
        print_notes(audit);
    return findings_end(&audit->findings, audit->arguments,
                        json_pack("{s:o, s:I, s:I, s:o, s:O}", "tables", tables, "rehashed",
                                  (json_int_t)audit->rehashed, "manifests", (json_int_t)manifests, "foreign",
                                  foreign, "notes", audit->notes.list),
                        summary.data);
}

enum exit_status run_audit(struct ck_arena *arena, const struct arguments *arguments)
{
    struct audit audit = {
        .findings = findings_start(arena), .notes = findings_start(arena), .arguments = arguments};
    if (!read_sms_option(arena, arguments, OPTION_REQUIRE_SMS, &audit.required_sms) ||
        !read_sms_option(arena, arguments, OPTION_REQUIRE_CUBINS, &audit.required_cubins) ||
        !read_driver_option(arguments, &audit.driver))
        return report_failure(EXIT_USAGE);
    if (option_given(arguments, OPTION_DRIVER) &&
        audit.required_sms.count + audit.required_cubins.count == 0) {
        remark(REMARK_ERROR, "--driver says nothing without --require-sms or --require-cubins");
        return EXIT_USAGE;
    }
    if (!holdings_read(arguments->operands.items[0], &audit.findings, &audit.binary) ||
        !holdings_need_bytes(&audit.binary, "audit"))
        return report_failure(EXIT_FINDING);
    warn_of_unknown_areas(&audit);
    check_bytes(&audit);
    check_manifests(&audit);
    check_coverage(&audit);
    return conclude(&audit, check_foreign(&audit));
}
