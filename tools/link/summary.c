#include "link/summary.h"

#include "inspect/foreign/json.h"
#include "manifest/manifest.h"
#include "report/console.h"
#include "support/system.h"

#include <string.h>

struct leftovers {
    size_t count;
    uint64_t size;
};

static struct leftovers add_up_leftovers(const json_t *manifest)
{
    struct leftovers all = {0};
    struct ck_arena scratch = {0};
    foreign_files files = {0};
    foreign_from_json(&scratch, manifest, &files);
    CK_EACH (const struct foreign_file, file, files) {
        CK_EACH (const struct foreign_module, module, file->modules) {
            if (module->role == FOREIGN_EMPTY)
                continue;
            all.count++;
            CK_EACH (const struct foreign_entry, entry, module->entries)
                all.size += entry->header.stored_size;
        }
    }
    ck_arena_free(&scratch);
    return all;
}

size_t summary_count_fatbins(const json_t *manifest)
{
    return add_up_leftovers(manifest).count;
}

static bool has_fatbins(const struct input_file *file)
{
    return memmem(file->bytes.data, file->bytes.size, "nv_fatbin", strlen("nv_fatbin")) ||
           memmem(file->bytes.data, file->bytes.size, "nv_relfatbin", strlen("nv_relfatbin"));
}

/* The linker may not have taken all of these from their archives. */
static void print_reasons(const struct link_inputs *inputs)
{
    size_t count = 0;
    for (size_t i = 0; i < inputs->files.count; i++) {
        const struct input_file *file = inputs->files.items[i];
        if (file->is_toolkits && has_fatbins(file) && ++count)
            print_line("  %s: it is one of NVIDIA's libraries", file->path);
        for (size_t j = 0; j < file->objects.count; j++)
            if (file->objects.items[j]->why_it_stays && ++count)
                print_line("  %s: %s", file->objects.items[j]->label, file->objects.items[j]->why_it_stays);
    }
    if (count == 0)
        print_line(
            "  they are data of the program's own, or come from a file that only a linker script names");
}

void summary_print(struct ck_arena *arena, const struct link_summary *summary)
{
    const struct leftovers left = add_up_leftovers(summary->manifest);
    if (left.count > 0) {
        print_line("%s: %s of %s could not be moved, and the manifest pins %s. The inputs that keep theirs:",
                   summary->output, count_text(arena, left.count, "fatbin"), size_text(arena, left.size),
                   left.count == 1 ? "it" : "them");
        print_reasons(summary->inputs);
        print_line("  CUKILN_FORCE_PTX_JIT and CUKILN_LOG do not reach a fatbin; CUDA_FORCE_PTX_JIT=1 does");
    }
    if (summary->why_at_start)
        print_line("%s: every module is registered at start-up, since %s", summary->output,
                   summary->why_at_start);
    uint64_t before = 0;
    for (size_t i = 0; i < summary->moved.count; i++)
        before += summary->moved.items[i]->bytes.size;
    if (summary->moved.count == 0)
        print_line("%s: it has no table; its manifest is %s", summary->output, summary->manifest_path);
    else
        print_line("%s: %s of %s became table %s of %s (%.2f times the size); the file has %s, and its "
                   "manifest is %s",
                   summary->output, count_text(arena, summary->moved.count, "fatbin"),
                   size_text(arena, before), manifest_table_name(summary->manifest),
                   size_text(arena, summary->table_size), (double)summary->table_size / (double)before,
                   size_text(arena, ck_file_status(summary->output).size), summary->manifest_path);
}
