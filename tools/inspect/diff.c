#include "inspect/compare.h"
#include "inspect/foreign/compare.h"
#include "inspect/foreign/json.h"
#include "inspect/inspect.h"
#include "manifest/code_summary.h"
#include "manifest/manifest.h"
#include "manifest/recipe.h"
#include "pack/blobs.h"
#include "support/system.h"

static void explain_table(struct findings *findings, const struct ck_table *before,
                          const struct ck_table *now)
{
    const json_t *old_toolchain = manifest_toolchain(before->json);
    json_t *toolchain = manifest_toolchain(now->json);
    if (!old_toolchain || !toolchain)
        return;
    const size_t found = findings->list.count;
    const bool is_linked = !manifest_files(now->json); /* so its sources were the link's temporary files */
    bool changed = false;
    CK_EACH (const struct ck_area, area, now->areas) {
        const struct ck_area *old = table_find_area(before, area->name);
        if (old && !ck_digest_equal(old->digest, area->digest)) {
            findings->area = area->name;
            if (area->is_fatbin) /* only its own code tells which toolkit made it */
                find_changed_toolkit(findings, NULL, code_summary_toolkits(findings->arena, old->json),
                                     code_summary_toolkits(findings->arena, area->json));
            if (!is_linked)
                recipe_find_changed_inputs(findings, old->json, area->json);
            recipe_find_changed_settings(findings, "cause", old->json, area->json);
            findings->area = NULL;
            changed = true;
        }
    }
    if (changed)
        find_changed_keys(findings, "cause", "the toolchain's", old_toolchain, toolchain);
    if (changed && !is_linked && findings->list.count == found)
        finding(
            findings, "cause",
            "nothing that the manifests record: perhaps a system header, or a variable given to --keep-env");
}

static void compare_contents(struct findings *findings, const struct contents *before,
                             const struct contents *now, struct kernel_counts *counts)
{
    const bool single = before->tables.count == 1 && now->tables.count == 1;
    CK_EACH (const struct ck_table, table, before->tables) {
        findings->table = table->name;
        if (!contents_find_table(now, table->name))
            finding(findings, single ? "changed" : "lost",
                    single ? "the table was renamed" : "the whole table");
    }
    CK_EACH (const struct ck_table, table, now->tables) {
        const struct ck_table *old = single ? before->tables.items : contents_find_table(before, table->name);
        findings->table = table->name;
        if (!old) {
            finding(findings, "added", "the whole table");
            continue;
        }
        const size_t found = findings->list.count;
        compare_tables(findings, old, table, counts);
        if (findings->list.count > found)
            explain_table(findings, old, table);
    }
}

/* Tables are compared by the hashes that they record, so their bytes must be known to have those. */
static bool verify_area(const struct ck_area *area)
{
    bool is_sound = ck_blob_check_packing(area);
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        struct ck_arena scratch = {0};
        struct ck_bytes bytes;
        is_sound = is_sound && (!artifact->shipped || ck_unpack_in(&scratch, area, artifact, &bytes));
        ck_arena_free(&scratch);
    }
    return is_sound;
}

static bool verify(const struct contents *contents)
{
    CK_EACH (const struct ck_area, area, contents->blobs)
        if (!verify_area(area))
            return ck_error("%s is damaged: %s; cukiln audit lists all that is wrong", contents->path,
                            cukiln_error_message());
    return true;
}

static bool read_side(struct ck_arena *arena, const char *path, bool foreign, struct contents *contents)
{
    const struct foreign_options options = {foreign, .depth = foreign ? FOREIGN_KERNELS : FOREIGN_IGNORE,
                                            .summarizes = foreign};
    return contents_read_intact(arena, path, options, contents) &&
           foreign_need_hashes(contents->foreign, path);
}

/* A table's own manifest, or its own file, says nothing of what else a product holds. */
static bool describes_tables_alone(const struct contents *contents)
{
    if (contents->is_manifest)
        return !contents->has_foreign;
    uint64_t size = 0;
    CK_EACH (const struct ck_area, area, contents->blobs)
        size += area->blob->source.size;
    return contents->is_one_file && size == (uint64_t)ck_file_status(contents->path).size;
}

static bool read_sides(struct ck_arena *arena, const struct diff_request *request, bool foreign,
                       struct contents *before, struct contents *now)
{
    return read_side(arena, request->before, foreign, before) && read_side(arena, request->now, foreign, now);
}

/* Those of 1.0 and 1.1 do. */
static bool lacks_kernel_hashes(const struct contents *contents)
{
    bool lacks = false;
    CK_EACH (const struct ck_table, table, contents->tables)
        CK_EACH (const struct ck_area, area, table->areas)
            lacks |= !area->blob && !code_summary_kernels(area->json);
    CK_EACH (const struct foreign_file, file, contents->foreign)
        CK_EACH (const struct foreign_module, module, file->modules)
            lacks |= !module->summary;
    return lacks;
}

static void report_kernel_counts(const struct report *report, const struct kernel_counts *counts,
                                 bool lacks_hashes)
{
    report_key(report, "kernels",
               json_pack("{s:o, s:I, s:I, s:I}", "changed",
                         lacks_hashes ? json_null() : json_integer((json_int_t)counts->changed), "lost",
                         (json_int_t)counts->lost, "added", (json_int_t)counts->added, "moved",
                         (json_int_t)counts->moved));
    if (report->findings.list.count == 0)
        return;
    if (lacks_hashes)
        report_line(report,
                    "a manifest has no hashes of kernels: name the binaries, to see which kernels changed");
    else
        report_line(report, "kernels: %zu changed, %zu lost, %zu added, %zu moved", counts->changed,
                    counts->lost, counts->added, counts->moved);
}

bool inspect_diff(const struct diff_request *request, struct report *report)
{
    struct contents before;
    struct contents now;
    if (!read_sides(report->arena, request, request->foreign, &before, &now))
        return false;
    const bool foreign =
        request->foreign || (!describes_tables_alone(&before) && !describes_tables_alone(&now));
    if ((foreign != request->foreign && !read_sides(report->arena, request, foreign, &before, &now)) ||
        !verify(&before) || !verify(&now))
        return false;
    struct findings *findings = &report->findings;
    struct kernel_counts counts = {0};
    compare_contents(findings, &before, &now, &counts);
    findings->table = NULL;
    foreign_compare_releases(findings, before.foreign, now.foreign, &counts);
    if (foreign && before.has_opaque_files && now.has_opaque_files) {
        find_unmatched_opaque_files(findings, "lost", "are gone", before.opaque_files, now.opaque_files);
        find_unmatched_opaque_files(findings, "added", "are new", now.opaque_files, before.opaque_files);
    }
    contents_report_links(&before, findings);
    contents_report_links(&now, findings);
    contents_report_faults(&before, findings);
    contents_report_faults(&now, findings);
    report_findings(report);
    report_kernel_counts(report, &counts, lacks_kernel_hashes(&before) || lacks_kernel_hashes(&now));
    if (foreign)
        foreign_report_change(report, before.foreign, now.foreign);
    const bool differs = findings->list.count > 0;
    if (foreign)
        report_line(report, "the device code %s", differs ? "differs" : "is the same");
    else
        report_line(report, "the tables %s", differs ? "differ" : "are the same");
    return true;
}
