#include "table/directory.h"

#include <stdlib.h>

struct directory {
    struct ck_cursor cursor;
    struct ck_blob *blob;
    uint64_t end; /* of the parts so far, which follow each other */
    bool is_format_3;
    bool is_later;
};

/* The part has its size already. */
static void read_part(struct directory *directory, struct ck_part *part)
{
    struct ck_cursor *cursor = &directory->cursor;
    const uint32_t packing = ck_cursor_number(cursor);
    directory->is_later |= packing >= (directory->is_format_3 ? CK_PACKING_END : CK_PACKING_PARTNER);
    part->codec = (enum ck_codec)(packing % CK_PACKING_PARTNER / CK_PACKING_CODEC);
    part->uses_prefix = packing & CK_PACKING_PREFIX;
    part->from_partner = packing & CK_PACKING_PARTNER;
    part->has_checksum =
        directory->is_format_3 && (part->codec == CK_CODEC_ZSTD || part->codec == CK_CODEC_LZMA);
    part->packed_size = ck_cursor_number(cursor);
    part->edits_size = packing & CK_PACKING_EDITS ? ck_cursor_number(cursor) : 0;
    part->offset = directory->end;
    directory->end += part->packed_size;
    directory->blob->needs_lzma |= part->codec == CK_CODEC_LZMA;
    if ((part->codec == CK_CODEC_SAME && (!part->uses_prefix || part->packed_size > 0)) ||
        (part->from_partner && !(part->uses_prefix && directory->blob->has_partner)) ||
        (part->has_checksum && part->packed_size < CK_PART_CHECKSUM_SIZE) ||
        part->edits_size > ck_largest_transformed(part->size))
        cursor->failed = true;
}

static void read_payload(struct directory *directory, uint32_t size, struct ck_payload *payload)
{
    struct ck_cursor *cursor = &directory->cursor;
    struct ck_part *main_part = &payload->parts[CK_PART_MAIN];
    struct ck_part *code = &payload->parts[CK_PART_CODE];
    payload->prefix = ck_cursor_number(cursor);
    const uint32_t transform = ck_cursor_number(cursor);
    directory->is_later |=
        transform > (directory->is_format_3 ? CK_TRANSFORM_CUBIN : CK_TRANSFORM_REORDERED_CUBIN);
    payload->transform = (enum ck_transform)(transform % (CK_TRANSFORM_CUBIN + 1));
    main_part->size = transform == CK_TRANSFORM_NONE ? size : ck_cursor_number(cursor);
    read_part(directory, main_part);
    if (transform >= CK_TRANSFORM_REORDERED_CUBIN) {
        payload->code_offset = ck_cursor_number(cursor);
        code->size = ck_cursor_number(cursor);
        read_part(directory, code);
    }
    if (main_part->size > ck_largest_transformed(size) || (uint64_t)payload->code_offset + code->size > size)
        cursor->failed = true;
}

static void read_partner(struct ck_cursor *cursor, struct ck_blob *blob)
{
    const uint32_t number = ck_cursor_number(cursor);
    blob->has_partner = number > 0;
    blob->partner_position = number - 1;
    const struct ck_slice checksum = ck_cursor_bytes(cursor, blob->has_partner ? sizeof(uint64_t) : 0);
    if (checksum.size > 0)
        blob->partner_checksum = ck_get64(checksum.bytes);
}

static const char *read_entries(const struct ck_area *area, struct ck_slice entries, uint64_t end)
{
    struct ck_blob *blob = area->blob;
    struct directory directory = {ck_cursor(entries), blob, end, area->format == CK_FORMAT_3, false};
    if (directory.is_format_3)
        read_partner(&directory.cursor, blob);
    read_part(&directory, &blob->index.part);
    for (size_t i = 0; i < area->artifacts.count; i++)
        if (area->artifacts.items[i].shipped)
            read_payload(&directory, area->artifacts.items[i].size, &blob->payloads[i]);
    if (directory.is_later)
        return ck_fault_later_format;
    if (!ck_cursor_finished(&directory.cursor) || blob->index.part.uses_prefix)
        return "its directory disagrees with its index";
    return directory.end > blob->source.size ? "a payload lies out of place" : NULL;
}

/* Its checksum tells a damaged directory from one that names a later codec or transform. */
const char *ck_directory_read(const struct ck_area *area)
{
    const struct ck_source *source = &area->blob->source;
    const uint64_t offset = CK_HEADER_SIZE + (uint64_t)area->blob->contents.size;
    uint8_t start[CK_DIRECTORY_START];
    if (!ck_source_read(source, offset, start, sizeof start) || ck_get32(start) > source->size)
        return "its parts do not add up to its size";
    const size_t size = ck_get32(start);
    uint8_t *entries = malloc(size + 1);
    if (!entries)
        return ck_fault_no_memory;
    const char *fault = "its directory does not match its checksum";
    if (ck_source_read(source, offset + sizeof start, entries, size) &&
        ck_get64(ck_sha256(entries, size).bytes) == ck_get64(start + CK_DIRECTORY_CHECKSUM))
        fault = read_entries(area, (struct ck_slice){entries, size}, offset + sizeof start + size);
    free(entries);
    return fault;
}
