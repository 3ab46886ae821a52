#include "inspect/compare.h"
#include "inspect/converted.h"
#include "inspect/foreign/compare.h"
#include "inspect/foreign/json.h"
#include "inspect/inspect.h"
#include "manifest/code_summary.h"
#include "manifest/manifest.h"
#include "manifest/recipe.h"
#include "pack/blobs.h"
#include "report/console.h"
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

/* A table that one side lacks is reported area by area, since some of its areas may have been set aside. */
static void compare_contents(struct findings *findings, const struct contents *before,
                             const struct contents *now, struct kernel_comparison *kernels)
{
    const bool single = before->tables.count == 1 && now->tables.count == 1;
    CK_EACH (const struct ck_table, table, before->tables) {
        const struct ck_table none = {.name = table->name};
        findings->table = table->name;
        if (contents_find_table(now, table->name))
            continue;
        if (single) {
            finding(findings, "changed", "the table was renamed");
        } else {
            add_changed_areas(kernels, table, &none);
            compare_artifacts_of_tables(findings, table, &none);
        }
    }
    CK_EACH (const struct ck_table, table, now->tables) {
        const struct ck_table none = {.name = table->name};
        const struct ck_table *old = single ? before->tables.items : contents_find_table(before, table->name);
        add_changed_areas(kernels, old ? old : &none, table);
        const size_t found = findings->list.count;
        compare_artifacts_of_tables(findings, old ? old : &none, table);
        if (old && findings->list.count > found)
            explain_table(findings, old, table);
    }
    findings->table = NULL;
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

/* Sets `foreign` to whether the code outside the tables was read too. One side may have no table, as a plain
 * link has none. */
static bool read_sides(struct ck_arena *arena, const struct diff_request *request, struct contents *before,
                       struct contents *now, bool *foreign)
{
    *foreign = request->foreign;
    if (!*foreign) {
        const bool has_new_table = read_side(arena, request->now, false, now);
        const bool has_old_table = read_side(arena, request->before, false, before);
        if (!has_old_table && !has_new_table)
            return false;
        *foreign = !has_old_table || !has_new_table ||
                   (!describes_tables_alone(before) && !describes_tables_alone(now));
    }
    return (!*foreign ||
            (read_side(arena, request->before, true, before) && read_side(arena, request->now, true, now))) &&
           verify(before) && verify(now);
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

/* The findings about kernels come first. */
static struct kernel_counts find_differences(struct findings *findings, const struct contents *before,
                                             const struct contents *now)
{
    struct findings others = {.arena = findings->arena};
    struct kernel_comparison kernels = {.arena = findings->arena};
    compare_contents(&others, before, now, &kernels);
    foreign_compare_releases(&others, before->foreign, now->foreign, &kernels);
    if (before->has_opaque_files && now->has_opaque_files) {
        find_unmatched_opaque_files(&others, "lost", "are gone", before->opaque_files, now->opaque_files);
        find_unmatched_opaque_files(&others, "added", "are new", now->opaque_files, before->opaque_files);
    }
    const struct kernel_counts counts = find_kernel_changes(&kernels, findings);
    CK_EACH (const struct finding, item, others.list)
        CK_PUSH(findings->arena, findings->list) = *item;
    return counts;
}

bool inspect_diff(const struct diff_request *request, struct report *report)
{
    struct ck_arena *arena = report->arena;
    struct contents before;
    struct contents now;
    bool foreign;
    if (!read_sides(arena, request, &before, &now, &foreign))
        return false;
    const bool lacks_hashes = lacks_kernel_hashes(&before) || lacks_kernel_hashes(&now);
    const bool one_has_no_table = (before.tables.count == 0) != (now.tables.count == 0);
    const size_t converted =
        set_aside_converted(arena, &before, &now) + set_aside_converted(arena, &now, &before);
    set_aside_empty(&before);
    set_aside_empty(&now);

    struct findings *findings = &report->findings;
    const struct kernel_counts counts = find_differences(findings, &before, &now);
    contents_report_links(&before, findings);
    contents_report_links(&now, findings);
    contents_report_faults(&before, findings);
    contents_report_faults(&now, findings);
    report_findings(report);
    report_kernel_counts(report, &counts, lacks_hashes);
    report_key(report, "converted", json_integer((json_int_t)converted));
    if (converted > 0)
        report_line(report, "%s moved into or out of a table, unchanged",
                    count_text(arena, converted, "fatbin"));
    if (foreign && converted == 0 &&
        !one_has_no_table) /* otherwise a table may have the targets that seem lost */
        foreign_report_change(report, before.foreign, now.foreign);
    const bool differs = findings->list.count > 0;
    if (foreign)
        report_line(report, "the device code %s", differs ? "differs" : "is the same");
    else
        report_line(report, "the tables %s", differs ? "differ" : "are the same");
    return true;
}
