#include "inspect/foreign/model.h"

#include "table/target.h"

static const struct {
    const char *prefix;
    const char *extension;
} spellings[] = {
    [CK_ENTRY_PTX] = {"compute", "ptx"},    [CK_ENTRY_CUBIN] = {"sm", "cubin"},
    [CK_ENTRY_LTO_IR] = {"lto", "opaque"},  [CK_ENTRY_TILE_IR] = {"tile", "opaque"},
    [CK_ENTRY_OTHER] = {"other", "opaque"},
};

size_t foreign_module_number(const struct foreign_file *file, const struct foreign_module *module)
{
    return (size_t)(module - file->modules.items) + 1;
}

size_t foreign_entry_number(const struct foreign_module *module, const struct foreign_entry *entry)
{
    return (size_t)(entry - module->entries.items) + 1;
}

bool foreign_is_opaque(const struct foreign_entry *entry)
{
    return entry->header.kind != CK_ENTRY_PTX && entry->header.kind != CK_ENTRY_CUBIN;
}

bool foreign_has_kind(const struct foreign_module *module, enum ck_entry_kind kind)
{
    CK_EACH (const struct foreign_entry, entry, module->entries)
        if (entry->header.kind == kind)
            return true;
    return false;
}

struct ck_label foreign_target(const struct foreign_entry *entry)
{
    return ck_label("%s_%s", spellings[entry->header.kind].prefix, ck_tier_label(entry->header.target).text);
}

const char *foreign_form_name(enum foreign_form form)
{
    static const char *const names[] = {
        [FOREIGN_FATBIN] = "fatbin", [FOREIGN_CUBIN] = "cubin", [FOREIGN_PTX] = "PTX text"};
    return names[form];
}

const char *foreign_place(struct ck_arena *arena, const struct foreign_file *file,
                          const struct foreign_module *module, const struct foreign_entry *entry)
{
    const char *place = ck_format(arena, "%s, %s %zu", file->name, foreign_form_name(module->form),
                                  foreign_module_number(file, module));
    if (!entry || module->form != FOREIGN_FATBIN)
        return place;
    return ck_format(arena, "%s, entry %zu (%s)", place, foreign_entry_number(module, entry),
                     foreign_target(entry).text);
}

const char *foreign_entry_path(struct ck_arena *arena, const struct foreign_file *file,
                               const struct foreign_module *module, const struct foreign_entry *entry)
{
    return ck_format(arena, "%s/%zu.%zu.%s.%s", file->name, foreign_module_number(file, module),
                     foreign_entry_number(module, entry), foreign_target(entry).text,
                     spellings[entry->header.kind].extension);
}

struct foreign_totals foreign_add_up(foreign_files files)
{
    struct foreign_totals totals = {0};
    CK_EACH (const struct foreign_file, file, files) {
        CK_EACH (const struct foreign_module, module, file->modules) {
            totals.modules++;
            totals.fatbins += module->form == FOREIGN_FATBIN;
            totals.empty_modules += module->role == FOREIGN_EMPTY;
            totals.entries += module->entries.count;
            CK_EACH (const struct foreign_entry, entry, module->entries)
                totals.stored_size += entry->header.stored_size;
        }
    }
    return totals;
}

const char *foreign_noun(foreign_files files)
{
    const struct foreign_totals totals = foreign_add_up(files);
    return totals.fatbins == totals.modules ? "fatbin" : "module";
}

foreign_files foreign_only(const struct foreign_file *file)
{
    return (foreign_files){(struct foreign_file *)file, 1, 1};
}

static int kind_rank(enum ck_entry_kind kind)
{
    return kind == CK_ENTRY_CUBIN ? -1 : (int)kind;
}

int foreign_compare_targets(const struct foreign_entry *a, const struct foreign_entry *b)
{
    const int order = kind_rank(a->header.kind) - kind_rank(b->header.kind);
    return order ? order : ck_tier_compare(a->header.target, b->header.target);
}

static int compare_pointed_to(const void *a, const void *b)
{
    return foreign_compare_targets(*(const struct foreign_entry *const *)a,
                                   *(const struct foreign_entry *const *)b);
}

ck_strings foreign_targets(struct ck_arena *arena, foreign_files files)
{
    struct ck_arena scratch = {0};
    CK_LIST(const struct foreign_entry *) entries = {0};
    CK_EACH (const struct foreign_file, file, files)
        CK_EACH (const struct foreign_module, module, file->modules)
            CK_EACH (const struct foreign_entry, entry, module->entries)
                CK_PUSH(&scratch, entries) = entry;
    CK_SORT(entries, compare_pointed_to);
    ck_strings targets = {0};
    for (size_t i = 0; i < entries.count; i++)
        if (i == 0 || foreign_compare_targets(entries.items[i - 1], entries.items[i]) != 0)
            ck_strings_add(arena, &targets, ck_format(arena, "%s", foreign_target(entries.items[i]).text));
    ck_arena_free(&scratch);
    return targets;
}

ck_strings foreign_module_targets(struct ck_arena *arena, const struct foreign_module *module)
{
    const struct foreign_file file = {.modules = {(struct foreign_module *)module, 1, 1}};
    return foreign_targets(arena, foreign_only(&file));
}
