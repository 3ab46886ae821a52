#include "inspect/converted.h"

#include "manifest/code_summary.h"

#include <string.h>

static void set_aside(struct foreign_module *module)
{
    *module = (struct foreign_module){module->form, FOREIGN_SET_ASIDE, .offset = module->offset};
}

static const char *code_text(struct ck_arena *arena, const char *target, struct ck_digest code,
                             struct ck_digest header)
{
    return ck_format(arena, "%s %s %s", target, ck_hex(code).text, ck_hex(header).text);
}

/* An area keeps its artifacts in an order of its own, and each of them once. */
static const char *sorted_text(struct ck_arena *arena, ck_strings codes)
{
    ck_strings_sort(&codes);
    return ck_strings_join(arena, codes, "\n");
}

static const char *module_key(struct ck_arena *arena, const struct foreign_module *module)
{
    ck_strings codes = {0};
    CK_EACH (const struct foreign_entry, entry, module->entries)
        ck_strings_add(arena, &codes,
                       code_text(arena, foreign_target(entry).text, entry->sha256, entry->header_sha256));
    return sorted_text(arena, codes);
}

static const char *area_key(struct ck_arena *arena, const struct ck_area *area)
{
    ck_strings codes = {0};
    CK_EACH (const struct ck_artifact, artifact, area->artifacts) {
        const struct ck_digest header =
            ck_sha256(artifact->fatbin_header.bytes, artifact->fatbin_header.size);
        ck_strings_add(arena, &codes,
                       code_text(arena, artifact_target(area, artifact).text, artifact->sha256, header));
    }
    return sorted_text(arena, codes);
}

static bool has_area(const struct contents *contents, const struct ck_area *area)
{
    CK_EACH (const struct ck_table, table, contents->tables) {
        const struct ck_area *namesake = table_find_area(table, area->name);
        if (namesake && ck_digest_equal(namesake->digest, area->digest))
            return true;
    }
    return false;
}

struct candidate {
    struct foreign_module *module;
    const char *key;
};

typedef CK_LIST(struct candidate) candidates;

static bool set_aside_twin(candidates fatbins, const char *key)
{
    CK_EACH (const struct candidate, fatbin, fatbins) {
        if (fatbin->module->role != FOREIGN_SET_ASIDE && strcmp(fatbin->key, key) == 0) {
            set_aside(fatbin->module);
            return true;
        }
    }
    return false;
}

/* A source with no kernel has an empty fatbin, and its area too must find that. So those are still there. */
size_t set_aside_converted(struct ck_arena *arena, struct contents *with_fatbins, struct contents *with_areas)
{
    if (with_areas->tables.count == 0)
        return 0;
    candidates fatbins = {0};
    CK_EACH (const struct foreign_file, file, with_fatbins->foreign)
        CK_EACH (struct foreign_module, module, file->modules)
            if (module->form == FOREIGN_FATBIN && !module->fault)
                CK_PUSH(arena, fatbins) = (struct candidate){module, module_key(arena, module)};
    size_t count = 0;
    size_t tables_kept = 0;
    CK_EACH (struct ck_table, table, with_areas->tables) {
        size_t kept = 0;
        CK_EACH (const struct ck_area, area, table->areas) {
            if (area->is_fatbin && !has_area(with_fatbins, area) &&
                set_aside_twin(fatbins, area_key(arena, area)))
                count++;
            else
                table->areas.items[kept++] = *area;
        }
        table->areas.count = kept;
        if (kept > 0 || contents_find_table(with_fatbins, table->name))
            with_areas->tables.items[tables_kept++] = *table;
    }
    with_areas->tables.count = tables_kept;
    return count;
}

void set_aside_empty(struct contents *contents)
{
    size_t kept = 0;
    CK_EACH (const struct foreign_file, file, contents->foreign) {
        bool has_code = false;
        CK_EACH (struct foreign_module, module, file->modules) {
            if (module->role == FOREIGN_EMPTY)
                set_aside(module);
            has_code |= module->role != FOREIGN_SET_ASIDE;
        }
        if (has_code)
            contents->foreign.items[kept++] = *file;
    }
    contents->foreign.count = kept;
}
