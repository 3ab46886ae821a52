#include "inspect/foreign/reader.h"

#include "inspect/foreign/links.h"
#include "inspect/foreign/scan.h"
#include "inspect/foreign/unopened.h"
#include "manifest/code_summary.h"
#include "os/os.h"
#include "report/console.h"
#include "table/blob.h"

#include <stdatomic.h>

enum {
    LARGEST_EMPTY_CUBIN = 16 << 10,
    SMALLEST_SHARED_FILE = 4 << 20
};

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

/* Before any entry is unpacked, so that the same ones are refused however deep the verb looks. */
static void charge_entries(struct ck_arena *arena, struct foreign_file *file, uint64_t *allowance)
{
    CK_EACH (struct foreign_module, module, file->modules) {
        CK_EACH (struct foreign_entry, entry, module->entries) {
            const struct ck_fatbin_entry *header = &entry->header;
            if (header->group_offset > 0) /* the first of a group has paid for all */
                entry->fault = entry[-1].fault;
            else if (!entry->fault && (header->group_size || !foreign_is_opaque(entry)) &&
                     !allowance_spend(allowance, header->group_size ? header->group_size : header->size))
                entry->fault = ck_format(arena, "%s", cukiln_error_message());
        }
    }
}

static bool is_empty(const struct foreign_reader *reader, const struct foreign_module *module)
{
    CK_EACH (const struct foreign_entry, entry, module->entries)
        if (entry->header.kind != CK_ENTRY_CUBIN || entry->header.size > LARGEST_EMPTY_CUBIN)
            return false;
    struct decoder decoder = reader->decoder;
    decoder.depth = FOREIGN_KERNELS;
    decoder_start_module(&decoder);
    CK_EACH (const struct foreign_entry, entry, module->entries) {
        struct foreign_entry copy = *entry;
        foreign_decode(&decoder, module->form, &copy);
        if (!copy.facts.is_empty)
            return false;
    }
    return module->form == FOREIGN_FATBIN && !module->fault;
}

/* A linked module with inputs is never empty, since the driver may link those again. */
static void mark_empty_modules(const struct foreign_reader *reader, struct foreign_file *file)
{
    bool has_inputs = false;
    CK_EACH (const struct foreign_module, module, file->modules)
        has_inputs |= module->role == FOREIGN_LINK_INPUT;
    CK_EACH (struct foreign_module, module, file->modules)
        if ((module->role == FOREIGN_ALONE || !has_inputs) && is_empty(reader, module))
            module->role = FOREIGN_EMPTY;
}

/* A linked one stays, since the driver then links its inputs again. */
static void drop_modules_without_entries(struct foreign_file *file)
{
    size_t kept = 0;
    CK_EACH (const struct foreign_module, module, file->modules)
        if (module->entries.count > 0 || module->fault || module->role == FOREIGN_LINKED)
            file->modules.items[kept++] = *module;
    file->modules.count = kept;
}

/* One file's modules, which several threads take in turn. */
struct batch {
    const struct foreign_reader *reader;
    struct ck_bytes bytes;
    struct foreign_file *file;
    atomic_size_t next_module;
    atomic_size_t next_helper;
};

/* It leaves out how the payload is packed. */
static struct ck_digest hash_header(const struct ck_fatbin_entry *entry)
{
    struct ck_arena scratch = {0};
    const struct ck_bytes header = ck_fatbin_stored_header(&scratch, entry);
    const struct ck_digest digest = ck_sha256(header.data, header.size);
    ck_arena_free(&scratch);
    return digest;
}

static void examine_fatbin(const struct batch *batch, struct foreign_module *module)
{
    const struct ck_bytes stored = ck_part_of(batch->bytes, module->offset, module->size);
    if (batch->reader->options.seeks_ptx) /* past its own magic */
        module->hides_ptx |= may_hide_ptx(ck_part_of(stored, 1, stored.size - 1));
    if (!batch->file->has_header_hashes)
        return;
    module->stored_sha256 = ck_sha256(stored.data, stored.size);
    CK_EACH (struct foreign_entry, entry, module->entries)
        entry->header_sha256 = hash_header(&entry->header);
}

static void decode_module(const struct batch *batch, const struct decoder *decoder,
                          struct foreign_module *module)
{
    const struct foreign_options *options = &batch->reader->options;
    const bool has_tile_ir = foreign_has_kind(module, CK_ENTRY_TILE_IR);
    decoder_start_module(decoder);
    module->summary = options->summarizes ? code_summary_start(decoder->arena) : NULL;
    CK_EACH (struct foreign_entry, entry, module->entries) {
        entry->is_beside_tile_ir = has_tile_ir;
        const struct ck_bytes code = foreign_decode(decoder, module->form, entry);
        if (options->seeks_ptx && module->form == FOREIGN_FATBIN && entry->is_hashed &&
            entry->header.kind == CK_ENTRY_CUBIN)
            module->hides_ptx |= may_hide_ptx(code);
        if (module->summary && entry->is_hashed && !foreign_is_opaque(entry))
            code_summary_add(module->summary, foreign_target(entry).text,
                             entry->header.kind == CK_ENTRY_PTX ? CUKILN_KIND_PTX : CUKILN_KIND_CUBIN, code);
        struct ck_arena scratch = {0};
        if (options->take && entry->is_hashed)
            options->take(options->context, foreign_entry_path(&scratch, batch->file, module, entry), code);
        ck_arena_free(&scratch);
    }
    if (module->form == FOREIGN_FATBIN)
        examine_fatbin(batch, module);
}

/* NULL when all have been taken. */
static struct foreign_module *take_module(struct batch *batch)
{
    const size_t index = atomic_fetch_add(&batch->next_module, 1);
    return index < batch->file->modules.count ? &batch->file->modules.items[index] : NULL;
}

static void help_decode(void *argument)
{
    struct batch *batch = argument;
    const struct decoder *decoder = &batch->reader->helpers[atomic_fetch_add(&batch->next_helper, 1)];
    for (struct foreign_module *module; (module = take_module(batch));)
        decode_module(batch, decoder, module);
}

/* Threads pay only when entries are unpacked. `take` must be called on the main thread. */
static size_t helpers_wanted(const struct foreign_reader *reader, const struct member *member)
{
    if (reader->options.depth < FOREIGN_HASHES || reader->options.take ||
        member->bytes.size < SMALLEST_SHARED_FILE)
        return 0;
    const size_t others = ck_os_processors() - 1;
    return others < FOREIGN_MOST_HELPERS ? others : FOREIGN_MOST_HELPERS;
}

static void decode_file(struct foreign_reader *reader, const struct member *member, struct foreign_file *file)
{
    const size_t wanted = helpers_wanted(reader, member);
    for (size_t i = 0; i < wanted; i++)
        if (!reader->helpers[i].arena)
            reader->helpers[i] = decoder_open(ck_subarena(reader->decoder.arena), reader->options.depth);
    struct batch batch = {reader, {member->bytes.bytes, member->bytes.size}, .file = file};
    struct ck_thread threads[FOREIGN_MOST_HELPERS];
    const size_t started = wanted > 0 ? ck_os_threads_start(threads, wanted, help_decode, &batch) : 0;
    for (struct foreign_module *module; (module = take_module(&batch));) {
        show_progress_in_bytes(module->offset, member->bytes.size, file->name);
        decode_module(&batch, &reader->decoder, module);
    }
    ck_os_threads_join(threads, started);
}

/* They point into the member's bytes, which are about to be freed. */
static void forget_payloads(struct foreign_file *file)
{
    CK_EACH (struct foreign_module, module, file->modules) {
        CK_EACH (struct foreign_entry, entry, module->entries) {
            entry->header.payload = ck_string_bytes("");
            entry->header.extras = ck_string_bytes("");
        }
    }
}

static void note_if_opaque(struct foreign_reader *reader, const char *name, struct ck_bytes file,
                           struct ck_bytes fragments)
{
    struct opaque_file opaque = {name, .reason = why_unopened(file)};
    const struct ck_bytes bytes = opaque.reason ? file : fragments;
    if (bytes.size == 0)
        return;
    if (reader->options.depth >= FOREIGN_HASHES)
        opaque.sha256 = ck_sha256(bytes.data, bytes.size);
    CK_PUSH(reader->decoder.arena, reader->opaque) = opaque;
}

bool foreign_read(struct foreign_reader *reader, const struct member *member, area_list blobs)
{
    struct ck_arena *arena = reader->decoder.arena;
    struct foreign_file file = {member->name, .has_kernels = reader->options.depth == FOREIGN_KERNELS,
                                .has_header_hashes = reader->options.depth >= FOREIGN_HASHES};
    struct ck_arena scratch = {0};
    struct ck_text fragments = ck_text(&scratch);
    const struct scan scan = {
        arena, {member->bytes.bytes, member->bytes.size}, &file, &reader->marks, &reader->pieces, &fragments};
    const bool is_scanned = scan_gaps(&scan, blobs);
    note_if_opaque(reader, member->name, scan.bytes, ck_text_bytes(&fragments));
    ck_arena_free(&scratch);
    if (!is_scanned)
        return false;
    foreign_find_links(scan.bytes, &file);
    drop_modules_without_entries(&file);
    decoder_start_file(&reader->decoder);
    charge_entries(arena, &file, member->allowance);
    mark_empty_modules(reader, &file);
    decode_file(reader, member, &file);
    forget_payloads(&file);
    if (file.modules.count > 0)
        CK_PUSH(arena, reader->files) = file;
    return true;
}
