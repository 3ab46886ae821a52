#include "inspect/foreign/reader.h"

#include "inspect/foreign/links.h"
#include "inspect/foreign/scan.h"
#include "report/console.h"
#include "table/blob.h"

struct foreign_reader foreign_reader_open(struct ck_arena *arena, struct foreign_options options)
{
    return (struct foreign_reader){options, .decoder = decoder_open(arena, options.depth)};
}

static bool scan_gaps(const struct scan *scan, area_list blobs)
{
    size_t from = 0;
    CK_EACH (const struct ck_area, area, blobs) {
        const struct ck_source *blob = &area->blob->source;
        const size_t offset = (size_t)((const char *)blob->bytes - scan->bytes.data);
        if (!foreign_scan(scan, from, offset))
            return false;
        from = offset + blob->size;
    }
    return foreign_scan(scan, from, scan->bytes.size);
}

/* Only a device link's empty fatbin means anything: it stands for the link's inputs. */
static void drop_empty_modules(struct foreign_file *file)
{
    size_t kept = 0;
    CK_EACH (const struct foreign_module, module, file->modules)
        if (module->entries.count > 0 || module->fault || module->role == FOREIGN_LINKED)
            file->modules.items[kept++] = *module;
    file->modules.count = kept;
}

static void decode_module(const struct foreign_reader *reader, const struct member *member,
                          const struct foreign_file *file, struct foreign_module *module)
{
    const struct foreign_options *options = &reader->options;
    show_progress_in_bytes(module->offset, member->bytes.size, file->name);
    CK_EACH (struct foreign_entry, entry, module->entries) {
        if (options->depth >= FOREIGN_HEADERS) {
            const struct ck_bytes code =
                foreign_decode(&reader->decoder, module->form, entry, member->allowance);
            struct ck_arena scratch = {0};
            if (options->take && entry->is_hashed)
                options->take(options->context, foreign_entry_path(&scratch, file, module, entry), code);
            ck_arena_free(&scratch);
        }
        entry->header.payload = entry->header.extras = ck_string_bytes("");
    }
}

bool foreign_read(struct foreign_reader *reader, const struct member *member, area_list blobs)
{
    struct ck_arena *arena = reader->decoder.arena;
    struct foreign_file file = {member->name, .has_kernels = reader->options.depth == FOREIGN_KERNELS};
    const struct scan scan = {
        arena, {member->bytes.bytes, member->bytes.size}, &file, &reader->marks, &reader->pieces};
    if (!scan_gaps(&scan, blobs))
        return false;
    decoder_start_file(&reader->decoder);
    foreign_find_links(scan.bytes, &file);
    drop_empty_modules(&file);
    CK_EACH (struct foreign_module, module, file.modules)
        decode_module(reader, member, &file, module);
    if (file.modules.count > 0)
        CK_PUSH(arena, reader->files) = file;
    return true;
}
