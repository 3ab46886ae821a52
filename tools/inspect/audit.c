#include "inspect/foreign/audit.h"
#include "code/cubin.h"
#include "inspect/foreign/coverage.h"
#include "inspect/foreign/scan.h"
#include "inspect/gpus.h"
#include "inspect/inspect.h"
#include "inspect/pins.h"
#include "manifest/code_summary.h"
#include "pack/blobs.h"
#include "report/console.h"

#include <string.h>

struct audit {
    const struct audit_request *request;
    struct report *report;
    struct findings *findings;
    struct findings notes; /* shaped like findings, but they do not fail the audit */
    struct contents binary;
    bool has_code;
    size_t rehashed;
    size_t unchecked;         /* foreign entries that were not decoded */
    ck_strings exemptions;    /* more for --allow-unserved, with which what lacks a required GPU would pass */
    ck_strings unserved_gpus; /* for which it would not, since they get nothing at all */
};

static bool requires_coverage(const struct audit_request *request)
{
    return request->required_sms.count + request->required_cubins.count > 0;
}

static bool has_requirement(const struct audit_request *request)
{
    return requires_coverage(request) || request->forbid_ptx || request->forbid_foreign;
}

/* Whether its damage is a finding, and its entries count as rehashed. */
static bool reads_foreign_code(const struct audit_request *request)
{
    return request->foreign || requires_coverage(request);
}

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
    else if (audit->request->forbid_ptx && may_hide_ptx(bytes))
        finding(audit->findings, "ptx", "%s holds PTX text or a fatbin, in its data or after its end",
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
        bool known = foreign_exemption_applies(audit->binary.foreign, name);
        CK_EACH (const struct opaque_file, file, audit->binary.opaque_files)
            known |= file_is_exempt(CK_STRINGS(name), file->name);
        CK_EACH (const struct ck_table, table, audit->binary.tables)
            known |= table_find_area(table, strchr(name, '.') ? strchr(name, '.') + 1 : name) != NULL;
        if (!known)
            remark(REMARK_WARNING,
                   "--allow-unserved names %s, which is no area, target or member of the file", name);
    }
}

static void check_served(struct audit *audit, const struct ck_area *area,
                         const struct requirement *requirement, struct coverage *coverage)
{
    struct ck_arena *arena = audit->findings->arena;
    const struct ck_request *gpu = &requirement->gpu;
    const struct ck_artifact *chosen;
    const bool lacks_target = !ck_select_tier(area, gpu);
    if (lacks_target && may_go_unserved(audit, area))
        return;
    if (lacks_target)
        ck_strings_add(arena, &coverage->exemptions,
                       audit->binary.tables.count > 1 ? ck_format(arena, "%s.%s", area->table, area->name)
                                                      : area->name);
    const bool loads = ck_select(area, gpu, &chosen) == CUKILN_OK;
    if (loads && (!requirement->by_cubin || chosen->kind == CUKILN_KIND_CUBIN)) {
        coverage->is_served = true;
        return;
    }
    const char *reason =
        loads ? ck_format(arena, "%s gets %s", gpu->device, ck_choice_reason(area, gpu, chosen).text)
              : cukiln_error_message();
    const ck_strings targets = area_targets(arena, area);
    finding(audit->findings, requirement_finding_kind(requirement), "%s (it was built for %s)", reason,
            ck_strings_join(arena, targets, " "));
    finding_details(audit->findings,
                    json_pack("{s:i, s:o}", "sm", (int)gpu->sm, "targets", json_strings(targets)));
}

/* No list of exemptions lets a GPU pass that gets nothing at all. */
static void check_gpu(struct audit *audit, uint32_t sm, bool by_cubin)
{
    struct findings *findings = audit->findings;
    const struct requirement requirement = {
        {sm, audit->request->driver, .device = gpu_label(findings->arena, sm)},
        by_cubin,
        audit->request->allow_unserved};
    const size_t earlier = findings->list.count;
    struct coverage coverage = {0};
    CK_EACH (const struct ck_table, table, audit->binary.tables) {
        findings->table = table->name;
        CK_EACH (const struct ck_area, area, table->areas) {
            findings->area = area->name;
            check_served(audit, area, &requirement, &coverage);
        }
    }
    findings->table = findings->area = NULL;
    foreign_check_coverage(audit->binary.foreign, &requirement, audit->report, &coverage);
    if (coverage.is_served)
        ck_strings_extend(findings->arena, &audit->exemptions, coverage.exemptions);
    else if (coverage.exemptions.count > 0 && !ck_strings_have(audit->unserved_gpus, requirement.gpu.device))
        ck_strings_add(findings->arena, &audit->unserved_gpus, requirement.gpu.device);
    if (!coverage.is_served && findings->list.count == earlier && audit->has_code)
        finding(findings, requirement_finding_kind(&requirement), "%s gets nothing at all from %s",
                requirement.gpu.device, audit->binary.path);
}

static void check_coverage(struct audit *audit)
{
    CK_EACH (const cukiln_tier, sm, audit->request->required_sms)
        check_gpu(audit, sm->number, false);
    CK_EACH (const cukiln_tier, sm, audit->request->required_cubins)
        check_gpu(audit, sm->number, true);
    ck_strings_sort(&audit->exemptions);
}

/* What cannot be seen into meets no requirement. A manifest can pin it, unless it lies outside the folder. */
static void check_unseen(struct audit *audit)
{
    const struct audit_request *request = audit->request;
    if (has_requirement(request) || request->manifests.count > 0)
        contents_report_links(&audit->binary, audit->findings);
    else
        contents_warn_of_links(&audit->binary);
    const bool forbids = request->forbid_ptx || request->forbid_foreign;
    const size_t most = audit->findings->list.count + audit->notes.list.count + MOST_REPORTED;
    CK_EACH (const struct opaque_file, file, audit->binary.opaque_files) {
        if (!file->reason || audit->binary.no_code ||
            audit->findings->list.count + audit->notes.list.count >= most)
            continue;
        if (forbids || (requires_coverage(request) && !file_is_exempt(request->allow_unserved, file->name)))
            finding(audit->findings, "unreadable", "%s: %s", file->name, file->reason);
        else
            finding(&audit->notes, "opaque", "%s: %s", file->name, file->reason);
    }
}

static void report_advice(const struct audit *audit)
{
    const struct report *report = audit->report;
    if (requires_coverage(audit->request))
        report_key(report, "allow_unserved", json_strings(audit->exemptions));
    if (audit->exemptions.count > 0)
        report_line(report, "If that code is meant for other GPUs only, add --allow-unserved '%s'",
                    ck_strings_join(report->arena, audit->exemptions, ","));
    if (audit->unserved_gpus.count > 0)
        report_line(report, "No --allow-unserved can pass %s, for which nothing here meets the requirement.",
                    ck_strings_join(report->arena, audit->unserved_gpus, " or "));
}

static void report_audit(const struct audit *audit, json_t *foreign)
{
    const struct report *report = audit->report;
    struct ck_arena *arena = report->arena;
    const size_t manifests = audit->request->manifests.count;
    json_t *tables = json_array();
    report_key(report, "tables", tables);
    report_key(report, "rehashed", json_integer((json_int_t)audit->rehashed));
    if (reads_foreign_code(audit->request))
        report_key(report, "unchecked", json_integer((json_int_t)audit->unchecked));
    report_key(report, "manifests", json_integer((json_int_t)manifests));
    report_key(report, "foreign", foreign);
    report_key(report, "notes", findings_to_json(&audit->notes));
    report_lines(report, &audit->notes, "note");
    report_findings(report);
    report_advice(audit);
    CK_EACH (const struct ck_table, table, audit->binary.tables) {
        json_array_append_new(
            tables, json_pack("{s:s, s:s}", "name", table->name, "digest", ck_hex(table->digest).text));
        report_line(report, "table %s, digest %s", table->name, ck_hex(table->digest).text);
    }
    const size_t count = report->findings.list.count;
    const bool leaves_code_out = manifests > 0 && !audit->request->foreign && json_array_size(foreign) > 0;
    report_line(report, "%s: %s rehashed%s, %s%s, %s", count ? "FAILED" : "passed",
                count_text(arena, audit->rehashed, "artifact"),
                audit->unchecked ? ck_format(arena, " and %zu NOT CHECKED", audit->unchecked) : "",
                manifests ? ck_format(arena, "against %s", count_text(arena, manifests, "manifest"))
                          : "against no manifest, so only damage could show, not tampering",
                leaves_code_out ? " for the tables alone" : "", count_text(arena, count, "finding"));
}

static enum foreign_depth depth_needed(const struct audit_request *request)
{
    if (reads_foreign_code(request) || request->forbid_ptx)
        return FOREIGN_KERNELS;
    return FOREIGN_HEADERS; /* which tell an empty fatbin from one with code */
}

static void check_for_faults(struct audit *audit)
{
    const struct contents *binary = &audit->binary;
    struct contents judged = *binary;
    if (!reads_foreign_code(audit->request))
        judged.foreign = (foreign_files){0};
    contents_report_faults(&judged, audit->findings);
    const struct foreign_totals totals = foreign_add_up(binary->foreign);
    audit->has_code =
        (audit->request->foreign && totals.modules > totals.empty_modules) || contents_need_table(binary);
    if (audit->findings->list.count > 0 || audit->has_code)
        return;
    if (audit->request->foreign && !binary->no_code)
        finding(audit->findings, "no-code", "%s holds no device code that cukiln can see", binary->path);
    else
        finding(audit->findings, "no-table", "%s", cukiln_error_message());
}

bool inspect_audit(const struct audit_request *given, struct report *report)
{
    const struct pins pins = pins_read(report->arena, given->manifests);
    struct audit_request request = *given;
    request.foreign |= pins.has_foreign;
    struct audit audit = {&request, report, &report->findings, .notes.arena = report->arena};
    const struct foreign_options options = {request.foreign || has_requirement(&request),
                                            depth_needed(&request), .seeks_ptx = request.forbid_ptx};
    if (!contents_read_with(request.file, options, audit.findings, &audit.binary) ||
        !contents_need_bytes(&audit.binary, "audit"))
        return false;
    check_for_faults(&audit);
    check_unseen(&audit);
    warn_of_unknown_areas(&audit);
    check_bytes(&audit);
    pins_check(&pins, &audit.binary, request.foreign, audit.findings, &audit.notes);
    check_coverage(&audit);
    const struct foreign_audit foreign = {&request, &audit.binary, report, &audit.notes};
    if (reads_foreign_code(&request)) {
        audit.unchecked = foreign_count_unchecked(&foreign);
        audit.rehashed += foreign_add_up(audit.binary.foreign).entries - audit.unchecked;
    }
    if (request.forbid_ptx)
        foreign_check_ptx(&foreign);
    report_audit(&audit, foreign_list_pieces(&foreign));
    return true;
}
