#include "emit/manifest.h"
#include "inspect/compare.h"
#include "inspect/foreign.h"
#include "inspect/gpus.h"
#include "inspect/inspect.h"
#include "pack/blobs.h"
#include "report/console.h"

#include <string.h>

struct audit {
    const struct audit_request *request;
    struct report *report;
    struct findings *findings;
    struct findings notes; /* shaped like findings, but they do not fail the audit */
    struct contents binary;
    size_t rehashed;
};

static void check_artifact(struct audit *audit, const struct ck_area *area,
                           const struct ck_artifact *artifact)
{
    struct ck_arena scratch = {0};
    struct ck_bytes bytes;
    struct ck_cubin cubin;
    audit->rehashed++;
    if (!ck_unpack_in(&scratch, area, artifact, &bytes))
        finding(audit->findings, "damaged", "%s", cukiln_error_message());
    else if (audit->request->forbid_ptx && artifact->kind == CUKILN_KIND_PTX)
        finding(audit->findings, "ptx", "%s ships", ck_artifact_label(artifact).text);
    else if (audit->request->forbid_ptx && ck_cubin_read(&scratch, bytes, &cubin) && cubin.holds_ptx)
        finding(audit->findings, "ptx", "%s holds its PTX text, which -lineinfo or -G put there",
                ck_artifact_label(artifact).text);
    ck_arena_free(&scratch);
}

static void check_bytes(struct audit *audit)
{
    CK_EACH (const struct ck_area, area, audit->binary.blobs) {
        audit->findings->table = area->table;
        audit->findings->area = area->name;
        if (!ck_blob_check_packing(area))
            finding(audit->findings, "damaged", "%s", cukiln_error_message());
        CK_EACH (const struct ck_artifact, artifact, area->artifacts)
            if (artifact->shipped)
                check_artifact(audit, area, artifact);
    }
    audit->findings->table = audit->findings->area = NULL;
}

static void note_lost_feature_macros(struct audit *audit, const struct ck_table *expected)
{
    audit->notes.table = expected->name;
    CK_EACH (const struct ck_area, area, expected->areas) {
        audit->notes.area = area->name;
        if (manifest_area_lost_feature_macros(expected, area))
            finding(&audit->notes, "feature-macros",
                    "cukiln 1.0 compiled its a or f tier without that tier's feature macros, such as "
                    "__CUDA_ARCH_FEAT_SM90_ALL, so any code that they guard is missing: rebuild the table");
    }
    audit->notes.table = audit->notes.area = NULL;
}

static void check_against(struct audit *audit, const char *path, const struct ck_table *expected,
                          ck_strings *named)
{
    struct findings *findings = audit->findings;
    ck_strings_add(findings->arena, named, expected->name);
    note_lost_feature_macros(audit, expected);
    findings->table = expected->name;
    if (!contents_find_table(&audit->binary, expected->name))
        finding(findings, "missing-table", "%s lists it, and the file does not hold it", path);
    CK_EACH (const struct ck_table, table, audit->binary.tables) {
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
    const ck_strings paths = audit->request->manifests;
    ck_strings named = {0};
    for (size_t i = 0; i < paths.count; i++) {
        struct findings not_ours = {.arena = audit->findings->arena};
        struct contents manifest;
        if (!contents_read(paths.items[i], &not_ours, &manifest))
            finding(audit->findings, "manifest", "%s", cukiln_error_message());
        else if (!manifest.is_manifest)
            finding(audit->findings, "manifest", "%s is not a manifest, which is JSON in UTF-8",
                    paths.items[i]);
        else
            CK_EACH (const struct ck_table, expected, manifest.tables)
                check_against(audit, paths.items[i], expected, &named);
    }
    CK_EACH (const struct ck_table, table, audit->binary.tables) {
        audit->findings->table = table->name;
        if (paths.count > 0 && !ck_strings_have(named, table->name))
            finding(audit->findings, "unlisted-table", "no manifest names it");
    }
    audit->findings->table = NULL;
}

static bool may_go_unserved(const struct audit *audit, const struct ck_area *area)
{
    const ck_strings allowed = audit->request->allow_unserved;
    return ck_strings_have(allowed, area->name) ||
           ck_strings_have(allowed, ck_format(audit->findings->arena, "%s.%s", area->table, area->name));
}

static void warn_of_unknown_areas(const struct audit *audit)
{
    for (size_t i = 0; i < audit->request->allow_unserved.count; i++) {
        const char *name = audit->request->allow_unserved.items[i];
        bool known = false;
        CK_EACH (const struct ck_table, table, audit->binary.tables)
            known |= table_find_area(table, strchr(name, '.') ? strchr(name, '.') + 1 : name) != NULL;
        if (!known)
            remark(REMARK_WARNING, "--allow-unserved names %s, which is no area of the file", name);
    }
}

static void check_served(struct audit *audit, const struct ck_area *area, bool by_cubin)
{
    const ck_tiers sms = by_cubin ? audit->request->required_cubins : audit->request->required_sms;
    CK_EACH (const cukiln_tier, sm, sms) {
        const struct ck_request request = {sm->number, audit->request->driver,
                                           .device = gpu_label(audit->findings->arena, sm->number)};
        const struct ck_artifact *chosen;
        if (!ck_select_tier(area, &request) && may_go_unserved(audit, area))
            continue;
        if (ck_select(area, &request, &chosen) != CUKILN_OK)
            finding(audit->findings, by_cubin ? "no-cubin" : "unserved", "%s", cukiln_error_message());
        else if (by_cubin && chosen->kind != CUKILN_KIND_CUBIN)
            finding(audit->findings, "no-cubin", "%s gets %s", request.device,
                    ck_choice_reason(area, &request, chosen).text);
    }
}

static void check_coverage(struct audit *audit)
{
    CK_EACH (const struct ck_table, table, audit->binary.tables) {
        audit->findings->table = table->name;
        CK_EACH (const struct ck_area, area, table->areas) {
            audit->findings->area = area->name;
            check_served(audit, area, false);
            check_served(audit, area, true);
        }
    }
    audit->findings->table = audit->findings->area = NULL;
}

static void check_foreign_ptx(struct audit *audit, foreign_list foreign)
{
    size_t reported = 0;
    for (size_t i = 0; i < foreign.count && reported < MOST_REPORTED; i++) {
        const struct foreign_code *code = &foreign.items[i];
        const enum ptx_presence presence = foreign_find_ptx(code);
        if (presence == PTX_PRESENT)
            finding(audit->findings, "ptx", "PTX ships outside the tables, at offset %zu%s", code->offset,
                    code->kind == FOREIGN_CUBIN ? ", in a cubin made with -lineinfo or -G" : "");
        else if (presence == PTX_UNKNOWN)
            finding(audit->findings, "ptx", "the %s at offset %zu may hold PTX, and cannot be seen into: %s",
                    foreign_kind_name(code->kind), code->offset, cukiln_error_message());
        reported += presence != PTX_ABSENT;
    }
}

static json_t *check_foreign(struct audit *audit)
{
    struct ck_arena *arena = audit->findings->arena;
    const foreign_list foreign = scan_foreign(arena, audit->binary.file, audit->binary.blobs);
    if (audit->request->forbid_ptx)
        check_foreign_ptx(audit, foreign);
    json_t *list = json_array();
    for (size_t i = 0; i < foreign.count && i < MOST_REPORTED; i++) {
        const char *kind = foreign_kind_name(foreign.items[i].kind);
        const size_t offset = foreign.items[i].offset;
        json_array_append_new(list, json_pack("{s:s, s:I}", "kind", kind, "offset", (json_int_t)offset));
        const char *text = ck_format(
            arena, "a %s at offset %zu is device code that no table or manifest covers", kind, offset);
        if (audit->request->forbid_foreign)
            finding(audit->findings, "foreign", "%s", text);
        else
            report_line(audit->report, "note: %s", text);
    }
    if (foreign.count > MOST_REPORTED)
        finding(&audit->notes, "more-foreign", "only the first %d of %zu pieces of foreign code are listed",
                MOST_REPORTED, foreign.count);
    return list;
}

static void report_audit(const struct audit *audit, json_t *foreign)
{
    const struct report *report = audit->report;
    struct ck_arena *arena = report->arena;
    const size_t manifests = audit->request->manifests.count;
    json_t *tables = json_array();
    report_key(report, "tables", tables);
    report_key(report, "rehashed", json_integer((json_int_t)audit->rehashed));
    report_key(report, "manifests", json_integer((json_int_t)manifests));
    report_key(report, "foreign", foreign);
    report_key(report, "notes", findings_to_json(&audit->notes));
    CK_EACH (const struct finding, note, audit->notes.list)
        report_line(report, "note: %s", finding_text(arena, note));
    report_findings(report);
    CK_EACH (const struct ck_table, table, audit->binary.tables) {
        json_array_append_new(
            tables, json_pack("{s:s, s:s}", "name", table->name, "digest", ck_hex(table->digest).text));
        report_line(report, "table %s, digest %s", table->name, ck_hex(table->digest).text);
    }
    const size_t count = report->findings.list.count;
    report_line(report, "%s: %s rehashed, %s, %s", count ? "FAILED" : "passed",
                count_text(arena, audit->rehashed, "artifact"),
                manifests ? ck_format(arena, "against %s", count_text(arena, manifests, "manifest"))
                          : "against no manifest, so only damage could show, not tampering",
                count_text(arena, count, "finding"));
}

bool inspect_audit(const struct audit_request *request, struct report *report)
{
    struct audit audit = {request, report, &report->findings, .notes.arena = report->arena};
    if (!contents_read(request->file, audit.findings, &audit.binary) ||
        !contents_need_bytes(&audit.binary, "audit"))
        return false;
    if (audit.findings->list.count == 0 && !contents_need_table(&audit.binary))
        finding(audit.findings, "no-table", "%s", cukiln_error_message());
    warn_of_unknown_areas(&audit);
    check_bytes(&audit);
    check_manifests(&audit);
    check_coverage(&audit);
    report_audit(&audit, check_foreign(&audit));
    return true;
}
