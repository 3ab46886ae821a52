#include "inspect/foreign/audit.h"

#include "inspect/foreign/answers.h"
#include "inspect/gpus.h"
#include "report/console.h"
#include "support/path.h"

#include <fnmatch.h>
#include <string.h>

size_t foreign_count_unchecked(const struct foreign_audit *audit)
{
    size_t unchecked = 0;
    CK_EACH (const struct foreign_file, file, audit->contents->foreign) {
        size_t opaque = 0;
        CK_EACH (const struct foreign_module, module, file->modules) {
            CK_EACH (const struct foreign_entry, entry, module->entries) {
                opaque += foreign_is_opaque(entry);
                unchecked += foreign_is_opaque(entry) || entry->fault;
            }
        }
        if (opaque > 0)
            finding(audit->notes, "opaque",
                    "%s has %s of LTO IR or of a later kind, which cannot be decoded; a manifest pins their "
                    "stored bytes, and nothing else checks them",
                    file->name, count_text(audit->notes->arena, opaque, "entry"));
    }
    return unchecked;
}

static bool pattern_matches(const char *pattern, const struct foreign_file *file)
{
    return fnmatch(pattern, file->name, 0) == 0 || fnmatch(pattern, ck_path_name(file->name), 0) == 0;
}

bool foreign_exemption_applies(foreign_files files, const char *exemption)
{
    struct ck_arena scratch = {0};
    const ck_strings targets = foreign_targets(&scratch, files);
    bool applies = false;
    for (size_t i = 0; i < targets.count; i++)
        applies |= fnmatch(exemption, targets.items[i], 0) == 0;
    CK_EACH (const struct foreign_file, file, files)
        applies |= pattern_matches(exemption, file);
    ck_arena_free(&scratch);
    return applies;
}

static bool target_is_exempt(ck_strings exemptions, const struct foreign_entry *entry)
{
    for (size_t i = 0; i < exemptions.count; i++)
        if (fnmatch(exemptions.items[i], foreign_target(entry).text, 0) == 0)
            return true;
    return false;
}

/* A module is exempt if its file is named, or if every target that it has is. */
static bool is_exempt(ck_strings exemptions, const struct foreign_file *file,
                      const struct foreign_module *module)
{
    for (size_t i = 0; i < exemptions.count; i++)
        if (pattern_matches(exemptions.items[i], file))
            return true;
    CK_EACH (const struct foreign_entry, entry, module->entries)
        if (!target_is_exempt(exemptions, entry))
            return false;
    return module->entries.count > 0;
}

static void check_served(const struct foreign_audit *audit, const struct foreign_file *file, uint32_t sm,
                         bool by_cubin)
{
    struct ck_arena scratch = {0};
    const struct ck_request request = {.sm = sm, .driver = audit->request->driver};
    const foreign_answers answers = foreign_ask(&scratch, file, &request);
    foreign_answers failing = {0};
    CK_EACH (const struct foreign_answer, answer, answers) {
        const bool served = answer->load == LOADS_CUBIN || (answer->load == LOADS_JIT && !by_cubin);
        if (!served &&
            !(answer->lacks_target && is_exempt(audit->request->allow_unserved, file, answer->module)))
            CK_PUSH(&scratch, failing) = *answer;
    }
    static const char *const outcomes[LOADS_COUNT] = {
        [LOADS_JIT] = "gets no cubin", [LOADS_NOTHING] = "gets nothing", [LOADS_UNKNOWN] = "may get nothing"};
    const answer_groups groups = group_answers(&scratch, file, failing);
    CK_EACH (const struct answer_group, group, groups)
        finding(&audit->report->findings, by_cubin ? "no-cubin" : "unserved", "%s: %s %s from %s: %s",
                file->name, gpu_label(&scratch, sm), outcomes[group->load], group->modules, group->reason);
    ck_arena_free(&scratch);
}

void foreign_check_coverage(const struct foreign_audit *audit)
{
    CK_EACH (const struct foreign_file, file, audit->contents->foreign) {
        CK_EACH (const cukiln_tier, sm, audit->request->required_sms)
            check_served(audit, file, sm->number, false);
        CK_EACH (const cukiln_tier, sm, audit->request->required_cubins)
            check_served(audit, file, sm->number, true);
    }
}

/* "offset 12", or "offset 12 of lib/libx.so" in a folder or an archive. */
static const char *place_text(const struct foreign_audit *audit, const char *file, size_t offset)
{
    const bool needs_name = !audit->contents->is_one_file;
    return ck_format(audit->report->arena, "offset %zu%s%s", offset, needs_name ? " of " : "",
                     needs_name ? file : "");
}

/* It is no PTX text, so only an audit that takes in foreign code holds it against the file. */
static bool is_lto_ir(const struct ck_fatbin_entry *header)
{
    return header->kind == CK_ENTRY_LTO_IR && header->packing == CK_ENTRY_OPAQUE;
}

static void check_module_for_ptx(const struct foreign_audit *audit, const struct foreign_file *file,
                                 const struct foreign_module *module)
{
    const char *doubt = module->fault;
    bool has_ptx = false;
    bool has_ptx_in_cubin = false;
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        has_ptx |= entry->header.kind == CK_ENTRY_PTX;
        has_ptx_in_cubin |= entry->facts.holds_ptx;
        if (entry->fault)
            doubt = entry->fault;
        else if (foreign_is_opaque(entry) && (audit->request->foreign || !is_lto_ir(&entry->header)))
            doubt = "an entry is LTO IR or of a later kind, which cukiln cannot read";
    }
    if (has_ptx || has_ptx_in_cubin)
        finding(&audit->report->findings, "ptx", "PTX ships outside the tables, at %s%s",
                place_text(audit, file->name, module->offset),
                has_ptx ? "" : ", in a cubin made with -lineinfo or -G");
    else if (doubt)
        finding(&audit->report->findings, "ptx", "the %s at %s may hold PTX, and cannot be seen into: %s",
                foreign_form_name(module->form), place_text(audit, file->name, module->offset), doubt);
}

void foreign_check_ptx(const struct foreign_audit *audit)
{
    struct findings *findings = &audit->report->findings;
    const size_t most = findings->list.count + MOST_REPORTED;
    CK_EACH (const struct foreign_file, file, audit->contents->foreign)
        CK_EACH (const struct foreign_module, module, file->modules)
            if (module->form != FOREIGN_PTX && findings->list.count < most) /* PTX text has its mark */
                check_module_for_ptx(audit, file, module);
    CK_EACH (const struct ptx_mark, mark, audit->contents->ptx_marks)
        if (findings->list.count < most)
            finding(findings, "ptx", "PTX ships outside the tables, at %s",
                    place_text(audit, mark->file, mark->offset));
}

static void list_piece(const struct foreign_audit *audit, json_t *list, enum foreign_form form,
                       const char *file, size_t offset)
{
    if (json_array_size(list) == MOST_REPORTED)
        return;
    const char *kind = foreign_form_name(form);
    json_array_append_new(
        list, json_pack("{s:s, s:I, s:s}", "kind", kind, "offset", (json_int_t)offset, "file", file));
    if (audit->request->forbid_foreign)
        finding(&audit->report->findings, "foreign", "a %s at %s is device code that no table covers", kind,
                place_text(audit, file, offset));
    else if (!audit->request->foreign)
        report_line(audit->report, "note: a %s at %s is device code that no table or manifest covers", kind,
                    place_text(audit, file, offset));
}

json_t *foreign_list_pieces(const struct foreign_audit *audit)
{
    json_t *list = json_array();
    size_t count = audit->contents->ptx_marks.count;
    CK_EACH (const struct foreign_file, file, audit->contents->foreign) {
        CK_EACH (const struct foreign_module, module, file->modules) {
            if (module->form == FOREIGN_PTX || (module->entries.count == 0 && !module->fault))
                continue;
            list_piece(audit, list, module->form, file->name, module->offset);
            count++;
        }
    }
    CK_EACH (const struct ptx_mark, mark, audit->contents->ptx_marks)
        list_piece(audit, list, FOREIGN_PTX, mark->file, mark->offset);
    if (count > MOST_REPORTED && (audit->report->as_json || !audit->request->foreign))
        finding(audit->notes, "more-foreign", "only the first %d of %zu pieces of foreign code are listed",
                MOST_REPORTED, count);
    if (count > 0 && !audit->request->foreign)
        report_line(audit->report, "note: --foreign audits that code too");
    return list;
}
