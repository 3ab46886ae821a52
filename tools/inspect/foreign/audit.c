#include "inspect/foreign/audit.h"

#include "report/console.h"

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
                    "%s has %s of LTO IR, Tile IR or a later kind, which cannot be decoded; a manifest pins "
                    "their stored bytes, and nothing else checks them",
                    file->name, count_text(audit->notes->arena, opaque, "entry"));
    }
    return unchecked;
}

/* "offset 12", or "offset 12 of lib/libx.so" in a folder or an archive. */
static const char *place_text(const struct foreign_audit *audit, const char *file, size_t offset)
{
    const bool needs_name = !audit->contents->is_one_file;
    return ck_format(audit->report->arena, "offset %zu%s%s", offset, needs_name ? " of " : "",
                     needs_name ? file : "");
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
        else if (foreign_is_opaque(entry))
            doubt = "an entry is LTO IR, Tile IR or of a later kind, which cukiln cannot read";
    }
    if (has_ptx || has_ptx_in_cubin)
        finding(&audit->report->findings, "ptx", "PTX ships outside the tables, at %s%s",
                place_text(audit, file->name, module->offset),
                has_ptx ? "" : ", in a cubin made with -lineinfo or -G");
    else if (module->hides_ptx)
        finding(&audit->report->findings, "ptx", "PTX or a fatbin lies outside the code of the fatbin at %s",
                place_text(audit, file->name, module->offset));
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
    else if (!audit->request->foreign && !audit->report->as_json) /* which has the list */
        finding(audit->notes, "foreign", "a %s at %s is device code that no table or manifest covers", kind,
                place_text(audit, file, offset));
}

json_t *foreign_list_pieces(const struct foreign_audit *audit)
{
    json_t *list = json_array();
    size_t count = audit->contents->ptx_marks.count;
    CK_EACH (const struct foreign_file, file, audit->contents->foreign) {
        CK_EACH (const struct foreign_module, module, file->modules) {
            if (module->form == FOREIGN_PTX || module->role == FOREIGN_EMPTY ||
                (module->entries.count == 0 && !module->fault))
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
    if (count > 0 && !audit->request->foreign && !audit->request->forbid_foreign && !audit->report->as_json)
        finding(audit->notes, "unpinned", "cukiln list --manifest pins that code too");
    return list;
}
