#include "code/fatbin.h"

#include "base/endian.h"

#include <string.h>

/* After its own fields, a group's header has the count of its entries and the size of their headers, and then
 * those headers. Each has the offset of its code in the place of the header's size. */
enum {
    KIND_TILE_IR = 0x80,
    KIND_GROUP = 0x100,
    GROUP_PREAMBLE_SIZE = 8,
    NAME_OFFSET = 32, /* 32 bits in an entry's header, as is the next */
    NAME_SIZE = 36
};

bool ck_fatbin_open(struct ck_bytes bytes, struct ck_fatbin *fatbin)
{
    if (bytes.size < CK_FATBIN_HEADER_SIZE ||
        memcmp(bytes.data, CK_FATBIN_START, CK_FATBIN_ENTRIES_SIZE) != 0)
        return false;
    const uint8_t *start = (const uint8_t *)bytes.data;
    *fatbin =
        (struct ck_fatbin){bytes, CK_FATBIN_HEADER_SIZE, .unread = ck_get64(start + CK_FATBIN_ENTRIES_SIZE)};
    const size_t available = bytes.size - CK_FATBIN_HEADER_SIZE;
    if (fatbin->unread <= available)
        return true;
    /* Programs that handle fatbins hold stray copies of the magic, which no entry follows. */
    return available >= CK_ENTRY_HEADER_SIZE &&
           ck_get16(start + CK_FATBIN_HEADER_SIZE + CK_ENTRY_HEADER_VERSION) == CK_ENTRY_VERSION_1_1;
}

static enum ck_entry_kind kind_of(const uint8_t *header)
{
    switch (ck_get16(header + CK_ENTRY_KIND)) {
    case CK_ENTRY_KIND_PTX:
        return CK_ENTRY_PTX;
    case CK_ENTRY_KIND_CUBIN:
        return CK_ENTRY_CUBIN;
    case CK_ENTRY_KIND_LTO_IR:
        return CK_ENTRY_LTO_IR;
    case KIND_TILE_IR:
        return CK_ENTRY_TILE_IR;
    default:
        return CK_ENTRY_OTHER;
    }
}

static enum ck_entry_packing packing_of(const uint8_t *header)
{
    const uint64_t flags = ck_get64(header + CK_ENTRY_FLAGS);
    if (flags & CK_ENTRY_FLAG_OPAQUE)
        return CK_ENTRY_OPAQUE;
    if (flags & CK_ENTRY_FLAG_LZ4)
        return CK_ENTRY_LZ4;
    if (flags & CK_ENTRY_FLAG_ZSTD)
        return CK_ENTRY_ZSTD;
    return ck_get32(header + CK_ENTRY_COMPRESSED_SIZE) == 0 ? CK_ENTRY_STORED : CK_ENTRY_OPAQUE;
}

static cukiln_tier target_of(const uint8_t *header)
{
    const uint32_t architecture = ck_get32(header + CK_ENTRY_ARCHITECTURE);
    const uint64_t flags = ck_get64(header + CK_ENTRY_FLAGS);
    cukiln_tier target = {architecture > UINT16_MAX ? 0 : (uint16_t)architecture, 0};
    if (flags & CK_ENTRY_FLAG_SUFFIX_A)
        target.suffix = 'a';
    else if (flags & CK_ENTRY_FLAG_SUFFIX_F)
        target.suffix = 'f';
    return target;
}

static bool stop(struct ck_fatbin *fatbin, const char *fault)
{
    fatbin->fault = fault;
    return false;
}

static void read_fields(const uint8_t *header, size_t size, struct ck_fatbin_entry *entry)
{
    entry->kind = kind_of(header);
    entry->target = target_of(header);
    entry->major_version = ck_get16(header + CK_ENTRY_MAJOR_VERSION);
    entry->minor_version = ck_get16(header + CK_ENTRY_MINOR_VERSION);
    entry->extras = (struct ck_bytes){(const char *)header + CK_ENTRY_FIELDS_END, size - CK_ENTRY_FIELDS_END};
}

/* The first of a group's headers ends after its name, its options and any zeros. It is 0 if it does not fit.
 */
static size_t measure_grouped_header(struct ck_bytes headers)
{
    static const char zeros[CK_FATBIN_ALIGNMENT];
    if (headers.size < CK_ENTRY_FIELDS_END)
        return 0;
    const uint8_t *start = (const uint8_t *)headers.data;
    const struct ck_bytes options = ck_fatbin_options(headers);
    const uint64_t place = ck_get32(start + CK_ENTRY_OPTIONS_PLACE);
    const uint64_t ends[] = {(uint64_t)ck_get32(start + NAME_OFFSET) + ck_get32(start + NAME_SIZE),
                             place ? place + 2 * sizeof(uint32_t) : 0,
                             options.size ? (uint64_t)(options.data - headers.data) + options.size : 0};
    uint64_t size = CK_ENTRY_FIELDS_END;
    for (size_t i = 0; i < CK_COUNT(ends); i++)
        size = ends[i] > size ? ends[i] : size;
    size += -size % CK_FATBIN_ALIGNMENT;
    while (ck_lies_within(headers, size, sizeof zeros) && memcmp(start + size, zeros, sizeof zeros) == 0)
        size += sizeof zeros;
    return size <= headers.size ? size : 0;
}

/* The entries' code must fill what the group unpacks to, so that no byte of it goes unread. */
static bool next_in_group(struct ck_fatbin *fatbin, struct ck_fatbin_entry *entry)
{
    struct ck_fatbin_entry *group = &fatbin->group;
    const struct ck_bytes headers = fatbin->group_headers;
    const uint8_t *header = (const uint8_t *)headers.data;
    const size_t header_size = measure_grouped_header(headers);
    const uint64_t start = group->group_offset;
    const uint64_t size = header_size ? ck_get64(header + CK_ENTRY_PADDED_SIZE) : 0;
    const uint64_t room = group->size - start;
    if (size == 0 || ck_get32(header + CK_ENTRY_HEADER_SIZE) != start || size > room ||
        (size == room) != (header_size == headers.size))
        return stop(fatbin, "the headers of its concatenated entries cannot be right");
    *entry = *group;
    read_fields(header, header_size, entry);
    if (packing_of(header) != CK_ENTRY_STORED)
        entry->packing = CK_ENTRY_OPAQUE;
    entry->size = size;
    entry->group_size = group->size;
    entry->stored_size =
        group->stored_size * (start + size) / group->size - group->stored_size * start / group->size;
    group->group_offset += size;
    fatbin->group_headers = ck_part_of(headers, header_size, headers.size - header_size);
    return true;
}

static bool is_group(const struct ck_fatbin_entry *entry)
{
    const uint8_t *header = (const uint8_t *)entry->extras.data - CK_ENTRY_FIELDS_END;
    return ck_get16(header + CK_ENTRY_KIND) == KIND_GROUP && entry->extras.size > GROUP_PREAMBLE_SIZE;
}

static bool next_stored(struct ck_fatbin *fatbin, struct ck_fatbin_entry *entry)
{
    if (fatbin->unread == 0)
        return false;
    const uint8_t *header = (const uint8_t *)fatbin->bytes.data + fatbin->read;
    const size_t available = fatbin->bytes.size - fatbin->read;
    if (available < CK_ENTRY_FIELDS_END)
        return stop(fatbin, "it is cut short");
    const uint32_t header_size = ck_get32(header + CK_ENTRY_HEADER_SIZE);
    const uint64_t padded_size = ck_get64(header + CK_ENTRY_PADDED_SIZE);
    const uint32_t compressed_size = ck_get32(header + CK_ENTRY_COMPRESSED_SIZE);
    if (header_size < CK_ENTRY_FIELDS_END || header_size > fatbin->unread ||
        padded_size > fatbin->unread - header_size || compressed_size > padded_size)
        return stop(fatbin, "an entry's header has sizes that cannot be right");
    if (header_size + padded_size > available)
        return stop(fatbin, "it is cut short");

    *entry = (struct ck_fatbin_entry){
        .packing = packing_of(header),
        .payload = {(const char *)header + header_size, compressed_size ? compressed_size : padded_size},
        .stored_size = header_size + padded_size,
    };
    read_fields(header, header_size, entry);
    const bool is_compressed = entry->packing == CK_ENTRY_LZ4 || entry->packing == CK_ENTRY_ZSTD;
    entry->size = is_compressed ? ck_get64(header + CK_ENTRY_UNPACKED_SIZE) : entry->payload.size;
    fatbin->read += entry->stored_size;
    fatbin->unread -= entry->stored_size;
    return true;
}

bool ck_fatbin_next(struct ck_fatbin *fatbin, struct ck_fatbin_entry *entry)
{
    if (fatbin->group_headers.size > 0)
        return next_in_group(fatbin, entry);
    if (!next_stored(fatbin, entry))
        return false;
    if (!is_group(entry))
        return true;
    fatbin->group = *entry;
    fatbin->group_headers =
        ck_part_of(entry->extras, GROUP_PREAMBLE_SIZE, entry->extras.size - GROUP_PREAMBLE_SIZE);
    return next_in_group(fatbin, entry);
}

struct ck_bytes ck_fatbin_stored_header(struct ck_arena *arena, const struct ck_fatbin_entry *entry)
{
    const size_t size = CK_ENTRY_FIELDS_END + entry->extras.size;
    char *header = ck_copy(arena, entry->extras.data - CK_ENTRY_FIELDS_END, size);
    const uint64_t flags = ck_get64((const uint8_t *)header + CK_ENTRY_FLAGS);
    ck_put(header + CK_ENTRY_FLAGS, flags & ~(uint64_t)(CK_ENTRY_FLAG_LZ4 | CK_ENTRY_FLAG_ZSTD),
           sizeof flags);
    ck_put(header + CK_ENTRY_HEADER_SIZE, size, sizeof(uint32_t));
    ck_put(header + CK_ENTRY_PADDED_SIZE, 0, sizeof(uint64_t));
    ck_put(header + CK_ENTRY_COMPRESSED_SIZE, 0, sizeof(uint32_t));
    ck_put(header + CK_ENTRY_UNPACKED_SIZE, 0, sizeof(uint64_t));
    return (struct ck_bytes){header, size};
}

struct ck_bytes ck_fatbin_options(struct ck_bytes header)
{
    const uint8_t *start = (const uint8_t *)header.data;
    const uint32_t place = ck_get32(start + CK_ENTRY_OPTIONS_PLACE);
    if (place == 0 || !ck_lies_within(header, place, 2 * sizeof(uint32_t)))
        return ck_string_bytes("");
    return ck_part_of(header, ck_get32(start + place), ck_get32(start + place + sizeof(uint32_t)));
}

struct ck_bytes ck_fatbin_ptx_text(struct ck_bytes payload)
{
    while (payload.size > 0 && payload.data[payload.size - 1] == '\0')
        payload.size--;
    return payload;
}
