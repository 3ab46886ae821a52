#include "inspect/foreign/audit.h"
#include "emit/manifest.h"
#include "inspect/compare.h"
#include "inspect/foreign/compare.h"
#include "inspect/foreign/json.h"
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
    size_t unchecked; /* foreign entries that were not decoded */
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

static void add_pinned_files(struct audit *audit, const struct contents *manifest, foreign_files *pinned)
{
    if (manifest->foreign.count > 0 && !audit->request->foreign)
        finding(audit->findings, "manifest", "%s pins foreign code, which only --foreign checks",
                manifest->path);
    else if (!foreign_need_hashes(manifest->foreign, manifest->path))
        finding(audit->findings, "manifest", "%s", cukiln_error_message());
    else
        CK_EACH (const struct foreign_file, file, manifest->foreign)
            CK_PUSH(audit->findings->arena, *pinned) = *file;
}

static void check_manifests(struct audit *audit)
{
    const ck_strings paths = audit->request->manifests;
    ck_strings named = {0};
    foreign_files pinned = {0};
    for (size_t i = 0; i < paths.count; i++) {
        struct findings not_ours = {.arena = audit->findings->arena};
        struct contents manifest;
        if (!contents_read(paths.items[i], &not_ours, &manifest)) {
            finding(audit->findings, "manifest", "%s", cukiln_error_message());
        } else if (!manifest.is_manifest) {
            finding(audit->findings, "manifest", "%s is not a manifest, which is JSON in UTF-8",
                    paths.items[i]);
        } else {
            CK_EACH (const struct ck_table, expected, manifest.tables)
                check_against(audit, paths.items[i], expected, &named);
            add_pinned_files(audit, &manifest, &pinned);
        }
    }
    if (paths.count > 0 && audit->request->foreign)
        foreign_compare_with_pins(audit->findings, pinned, audit->binary.foreign);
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
        bool known = audit->request->foreign && foreign_exemption_applies(audit->binary.foreign, name);
        CK_EACH (const struct ck_table, table, audit->binary.tables)
            known |= table_find_area(table, strchr(name, '.') ? strchr(name, '.') + 1 : name) != NULL;
        if (!known)
            remark(REMARK_WARNING, "--allow-unserved names %s, which is no area%s of the file", name,
                   audit->request->foreign ? ", target or member" : "");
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

static void report_audit(const struct audit *audit, json_t *foreign)
{
    const struct report *report = audit->report;
    struct ck_arena *arena = report->arena;
    const size_t manifests = audit->request->manifests.count;
    json_t *tables = json_array();
    report_key(report, "tables", tables);
    report_key(report, "rehashed", json_integer((json_int_t)audit->rehashed));
    if (audit->request->foreign)
        report_key(report, "unchecked", json_integer((json_int_t)audit->unchecked));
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
    report_line(report, "%s: %s rehashed%s, %s, %s", count ? "FAILED" : "passed",
                count_text(arena, audit->rehashed, "artifact"),
                audit->unchecked ? ck_format(arena, " and %zu NOT CHECKED", audit->unchecked) : "",
                manifests ? ck_format(arena, "against %s", count_text(arena, manifests, "manifest"))
                          : "against no manifest, so only damage could show, not tampering",
                count_text(arena, count, "finding"));
}

static enum foreign_depth depth_needed(const struct audit_request *request)
{
    return request->foreign || request->forbid_ptx ? FOREIGN_KERNELS : FOREIGN_FIND;
}

static void check_for_faults(struct audit *audit)
{
    const struct contents *binary = &audit->binary;
    struct contents judged = *binary;
    if (!audit->request->foreign)
        judged.foreign = (foreign_files){0};
    contents_report_faults(&judged, audit->findings);
    const struct foreign_totals totals = foreign_add_up(judged.foreign);
    if (audit->findings->list.count > 0 || totals.modules > totals.empty_modules ||
        contents_need_table(binary))
        return;
    if (audit->request->foreign && !binary->no_code)
        finding(audit->findings, "no-code", "%s holds no device code that cukiln can see", binary->path);
    else
        finding(audit->findings, "no-table", "%s", cukiln_error_message());
}

bool inspect_audit(const struct audit_request *request, struct report *report)
{
    struct audit audit = {request, report, &report->findings, .notes.arena = report->arena};
    const struct foreign_options options = {request->foreign, .depth = depth_needed(request)};
    if (!contents_read_with(request->file, options, audit.findings, &audit.binary) ||
        !contents_need_bytes(&audit.binary, "audit"))
        return false;
    check_for_faults(&audit);
    warn_of_unknown_areas(&audit);
    check_bytes(&audit);
    check_manifests(&audit);
    check_coverage(&audit);
    const struct foreign_audit foreign = {request, &audit.binary, report, &audit.notes};
    if (request->foreign) {
        audit.unchecked = foreign_count_unchecked(&foreign);
        audit.rehashed += foreign_add_up(audit.binary.foreign).entries - audit.unchecked;
        foreign_check_coverage(&foreign);
    }
    if (request->forbid_ptx)
        foreign_check_ptx(&foreign);
    report_audit(&audit, foreign_list_pieces(&foreign));
    return true;
}
