#include "inspect/foreign/list.h"

#include "inspect/foreign/json.h"
#include "report/console.h"
#include "report/grid.h"
#include "syntax/symbol.h"
#include "table/target.h"

#include <inttypes.h>

static const char *comment_on(struct ck_arena *arena, const struct foreign_module *module,
                              const struct foreign_entry *entry)
{
    if (entry->fault)
        return ck_format(arena, "cannot be decoded: %s", entry->fault);
    if (foreign_is_opaque(entry))
        return "cannot be decoded: it is known only as it is stored";
    if (entry->header.group_size && module->role == FOREIGN_ALONE)
        return "concatenated";
    if (module->form != FOREIGN_FATBIN)
        return "in no fatbin";
    if (module->role == FOREIGN_LINKED)
        return "linked";
    if (module->role == FOREIGN_EMPTY)
        return "empty";
    return module->role == FOREIGN_LINK_INPUT ? "input of a link" : "";
}

static bool has_hashes(const struct foreign_file *file)
{
    CK_EACH (const struct foreign_module, module, file->modules)
        CK_EACH (const struct foreign_entry, entry, module->entries)
            if (entry->is_hashed)
                return true;
    return false;
}

static const char *entry_label(struct ck_arena *arena, const struct foreign_file *file,
                               const struct foreign_module *module, const struct foreign_entry *entry)
{
    return ck_format(arena, "%zu.%zu", foreign_module_number(file, module),
                     foreign_entry_number(module, entry));
}

static void print_entries(struct ck_arena *arena, const struct foreign_file *file)
{
    const bool shows_hashes = has_hashes(file);
    struct grid grid = {.arena = arena};
    GRID_ROW(&grid, "entry", "target", "kind", "bytes", "stored", "compression", "driver",
             shows_hashes ? "sha256" : NULL);
    CK_EACH (const struct foreign_module, module, file->modules) {
        CK_EACH (const struct foreign_entry, entry, module->entries) {
            GRID_ROW(&grid, entry_label(arena, file, module, entry), foreign_target(entry).text,
                     foreign_kind_word(entry), ck_label("%" PRIu64, entry->header.size).text,
                     ck_label("%" PRIu64, entry->header.stored_size).text, foreign_packing_word(entry),
                     entry->min_driver ? ck_version_label(entry->min_driver).text : "?");
            if (shows_hashes)
                grid_cell(&grid, entry->is_hashed ? ck_hex(entry->sha256).text : "");
            grid_cell(&grid, comment_on(arena, module, entry));
        }
    }
    grid_print(&grid, "  ");
}

static void print_kernels(const struct foreign_file *file, const struct foreign_module *module,
                          const struct foreign_entry *entry)
{
    if (entry->facts.kernels.count == 0)
        return;
    struct ck_arena scratch = {0};
    print_line("\n  kernels of entry %s, %s, and their bytes", entry_label(&scratch, file, module, entry),
               foreign_target(entry).text);
    CK_EACH (const struct kernel_size, kernel, entry->facts.kernels)
        print_line("  %9" PRIu64 "  %s", kernel->size, ck_symbol_title(&scratch, kernel->symbol));
    ck_arena_free(&scratch);
}

static void print_summary(struct ck_arena *arena, const char *title, foreign_files files)
{
    const struct foreign_totals totals = foreign_add_up(files);
    print_line("%s: %s, %s, %s, for %s", title, count_text(arena, totals.modules, foreign_noun(files)),
               count_text(arena, totals.entries, "entry"), size_text(arena, totals.stored_size),
               totals.entries ? ck_strings_join(arena, foreign_targets(arena, files), " ") : "no target");
}

void foreign_print_list(foreign_files files, bool follows_tables)
{
    struct ck_arena scratch = {0};
    CK_EACH (const struct foreign_file, file, files) {
        if (follows_tables || file != files.items)
            print_line("%s", "");
        print_summary(&scratch, file->name, foreign_only(file));
        print_entries(&scratch, file);
        CK_EACH (const struct foreign_module, module, file->modules)
            CK_EACH (const struct foreign_entry, entry, module->entries)
                print_kernels(file, module, entry);
        ck_arena_free(&scratch);
    }
    if (files.count == 0)
        print_line("%sno foreign device code", follows_tables ? "\n" : "");
    if (files.count > 1)
        print_summary(&scratch, ck_format(&scratch, "\n%zu files", files.count), files);
    ck_arena_free(&scratch);
}

void foreign_print_sha256sum(foreign_files files)
{
    struct ck_arena scratch = {0};
    CK_EACH (const struct foreign_file, file, files)
        CK_EACH (const struct foreign_module, module, file->modules)
            CK_EACH (const struct foreign_entry, entry, module->entries)
                if (entry->is_hashed)
                    print_line("%s  %s", ck_hex(entry->sha256).text,
                               foreign_entry_path(&scratch, file, module, entry));
    ck_arena_free(&scratch);
}
