#include "inspect/foreign/list.h"
#include "inspect/area_text.h"
#include "inspect/contents.h"
#include "inspect/cyclonedx.h"
#include "inspect/foreign/json.h"
#include "inspect/inspect.h"
#include "inspect/pins.h"
#include "inspect/sizes.h"
#include "manifest/manifest.h"
#include "report/console.h"

static void print_tables(struct ck_arena *arena, const struct contents *contents)
{
    CK_EACH (const struct ck_table, table, contents->tables) {
        print_line("%stable %s, %s, digest %s", table == contents->tables.items ? "" : "\n", table->name,
                   count_text(arena, table->areas.count, "area"), ck_hex(table->digest).text);
        CK_EACH (const struct ck_area, area, table->areas)
            print_area(area);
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

static void add_json(const struct list_request *request, const struct contents *contents,
                     struct report *report)
{
    const bool is_manifest = request->style == LIST_MANIFEST;
    json_t *tables = json_array();
    CK_EACH (const struct ck_table, table, contents->tables) {
        json_t *json = manifest_of_table(table, is_manifest || request->kernels);
        if (is_manifest)
            pin_copies(contents, table, json);
        json_array_append_new(tables, json);
    }
    report_key(report, "tables", tables);
    if (is_manifest && contents->has_foreign) {
        pin_foreign_contents(contents, report->json);
    } else if (request->foreign && !is_manifest) {
        report_key(report, "foreign", foreign_to_json(contents->foreign, false));
        report_findings(report);
    }
}

static enum foreign_depth depth_needed(const struct list_request *request)
{
    if (!request->foreign)
        return FOREIGN_IGNORE;
    if (request->kernels || request->style == LIST_SIZES)
        return FOREIGN_KERNELS;
    return request->hashes || request->style != LIST_PLAIN ? FOREIGN_HASHES : FOREIGN_HEADERS;
}

static bool can_list(const struct list_request *request, const struct contents *contents,
                     const struct findings *faults)
{
    if (request->style == LIST_MANIFEST && faults->list.count > 0)
        return ck_error("%s cannot be pinned: %s; cukiln audit --foreign lists all that is wrong",
                        request->file, finding_text(faults->arena, faults->list.items));
    if (request->style == LIST_SIZES)
        return contents_need_bytes(contents, "--sizes");
    return request->style == LIST_PLAIN || foreign_need_hashes(contents->foreign, request->file);
}

/* A manifest pins all device code, so that an audit against it leaves nothing unread. */
bool inspect_list(const struct list_request *given, struct report *report)
{
    struct list_request widened = *given;
    widened.foreign |= given->style == LIST_MANIFEST;
    const struct list_request *request = &widened;
    struct ck_arena *arena = report->arena;
    struct contents contents;
    const bool summarizes = request->style == LIST_MANIFEST || request->style == LIST_CYCLONEDX ||
                            (request->style == LIST_PLAIN && request->kernels && report->as_json);
    struct bill_facts facts = {.arena = arena};
    const struct foreign_options options = {
        request->foreign, depth_needed(request), .context = &facts,
        .examines = request->style == LIST_CYCLONEDX ? bill_examine_file : NULL, .summarizes = summarizes};
    if (!contents_read_intact(arena, request->file, options, &contents) ||
        (!given->foreign && !contents_need_table(&contents)))
        return false;
    contents_report_faults(&contents, &report->findings);
    if (request->style == LIST_MANIFEST)
        contents_report_links(&contents, &report->findings);
    else
        contents_warn_of_links(&contents);
    if (!can_list(request, &contents, &report->findings))
        return false;

    if (request->style == LIST_SIZES) {
        if (!report_sizes(&contents, request->kernels, report))
            return false;
    } else if (request->style == LIST_CYCLONEDX) {
        json_t *bill = bill_of_materials(&facts, &contents);
        if (!bill)
            return false;
        json_object_update_new(report->json, bill);
    } else if (request->style == LIST_SHA256SUM) {
        print_sha256sum(arena, &contents);
        foreign_print_sha256sum(contents.foreign);
    } else if (report->as_json) {
        add_json(request, &contents, report);
    } else {
        print_tables(arena, &contents);
        if (request->foreign)
            foreign_print_list(contents.foreign, contents.tables.count > 0);
    }
    report_findings_aside(report);
    return true;
}
