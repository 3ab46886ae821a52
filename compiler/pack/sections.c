#include "pack/sections.h"

#include <string.h>

enum file_field {
    FILE_MACHINE = 18,
    FILE_SECTIONS_OFFSET = 40,
    FILE_SECTION_HEADER_SIZE = 58,
    FILE_SECTION_COUNT = 60,
    FILE_SECTION_NAMES = 62,
    FILE_HEADER_SIZE = 64
};

enum section_field {
    SECTION_TYPE = 4,
    SECTION_FLAGS = 8,
    SECTION_OFFSET = 24,
    SECTION_SIZE = 32,
    SECTION_LINK = 40,
    SECTION_ROW_SIZE = 56
};

/* From SM 100 on, a cubin has a second copy of most tables, whose names start with .nv.merc. */
enum section_type {
    TYPE_BYTES = 1,
    TYPE_SYMBOLS = 2,
    TYPE_STRINGS = 3,
    TYPE_RELOCATIONS_WITH_ADDENDS = 4,
    TYPE_NO_BYTES = 8,
    TYPE_RELOCATIONS = 9,
    TYPE_ATTRIBUTES = 0x70000000,
    TYPE_MERC_RELOCATIONS = 0x70000082,
    TYPE_MERC_ATTRIBUTES = 0x70000083,
    TYPE_MERC_SYMBOLS = 0x70000085
};

enum {
    MACHINE_CUDA = 190,
    FLAG_ALLOCATED = 2,
    FLAG_EXECUTABLE = 4,
    RELOCATION_SIZE = 16,
    RELOCATION_WITH_ADDEND_SIZE = 24,
    NAMES_INDEX_ESCAPE = 0xffff
};

static bool holds(struct ck_slice file, uint64_t offset, uint64_t size)
{
    return offset <= file.size && size <= file.size - offset;
}

bool ck_sections_read(struct ck_slice file, struct ck_sections *sections)
{
    static const uint8_t magic[] = {0x7f, 'E', 'L', 'F', 2 /* 64 bits */, 1 /* little-endian */};
    if (file.size < FILE_HEADER_SIZE || file.size > UINT32_MAX ||
        memcmp(file.bytes, magic, sizeof magic) != 0 || ck_get16(file.bytes + FILE_MACHINE) != MACHINE_CUDA ||
        ck_get16(file.bytes + FILE_SECTION_HEADER_SIZE) != CK_SECTION_HEADER_SIZE)
        return false;
    const uint64_t offset = ck_get64(file.bytes + FILE_SECTIONS_OFFSET);
    if (!holds(file, offset, CK_SECTION_HEADER_SIZE))
        return false;

    /* Numbers that do not fit the file's header are kept in the first section's. */
    uint64_t count = ck_get16(file.bytes + FILE_SECTION_COUNT);
    uint64_t names = ck_get16(file.bytes + FILE_SECTION_NAMES);
    if (count == 0)
        count = ck_get32(file.bytes + offset + SECTION_SIZE);
    if (names == NAMES_INDEX_ESCAPE)
        names = ck_get32(file.bytes + offset + SECTION_LINK);
    if (!holds(file, offset, count * CK_SECTION_HEADER_SIZE))
        return false;

    sections->file = file;
    sections->count = (uint32_t)count;
    sections->headers = (struct ck_section){
        .content = CK_CONTENT_HEADERS,
        .index = sections->count,
        .offset = (uint32_t)offset,
        .size = sections->count * CK_SECTION_HEADER_SIZE,
        .row_size = CK_SECTION_HEADER_SIZE,
        .strings = (uint32_t)names,
    };
    return true;
}

static enum ck_section_content content_of(const uint8_t *header, struct ck_slice bytes)
{
    const uint64_t flags = ck_get64(header + SECTION_FLAGS);
    const uint64_t row_size = ck_get64(header + SECTION_ROW_SIZE);
    const bool has_rows = (row_size == RELOCATION_SIZE || row_size == RELOCATION_WITH_ADDEND_SIZE) &&
                          bytes.size % row_size == 0;
    switch (ck_get32(header + SECTION_TYPE)) {
    case TYPE_BYTES:
        if (flags & FLAG_EXECUTABLE)
            return CK_CONTENT_CODE;
        if (!(flags & FLAG_ALLOCATED) && bytes.size >= 4 && ck_get32(bytes.bytes) == UINT32_MAX)
            return CK_CONTENT_FRAMES;
        return CK_CONTENT_OTHER;
    case TYPE_STRINGS:
        return CK_CONTENT_STRINGS;
    case TYPE_SYMBOLS:
    case TYPE_MERC_SYMBOLS:
        return has_rows && row_size == CK_SYMBOL_SIZE ? CK_CONTENT_SYMBOLS : CK_CONTENT_OTHER;
    case TYPE_RELOCATIONS:
    case TYPE_RELOCATIONS_WITH_ADDENDS:
    case TYPE_MERC_RELOCATIONS:
        return has_rows ? CK_CONTENT_RELOCATIONS : CK_CONTENT_OTHER;
    case TYPE_ATTRIBUTES:
    case TYPE_MERC_ATTRIBUTES:
        return CK_CONTENT_ATTRIBUTES;
    default:
        return CK_CONTENT_OTHER;
    }
}

struct ck_section ck_section_at(const struct ck_sections *sections, uint32_t index)
{
    const struct ck_section empty = {.content = CK_CONTENT_OTHER, .index = index};
    if (index >= sections->count)
        return empty;
    const uint8_t *header =
        sections->file.bytes + sections->headers.offset + (size_t)index * CK_SECTION_HEADER_SIZE;
    const uint64_t offset = ck_get64(header + SECTION_OFFSET);
    const uint64_t size = ck_get64(header + SECTION_SIZE);
    if (size == 0 || ck_get32(header + SECTION_TYPE) == TYPE_NO_BYTES || !holds(sections->file, offset, size))
        return empty;
    return (struct ck_section){
        .content = content_of(header, (struct ck_slice){sections->file.bytes + offset, (size_t)size}),
        .index = index,
        .offset = (uint32_t)offset,
        .size = (uint32_t)size,
        .row_size = ck_get32(header + SECTION_ROW_SIZE),
        .strings = ck_get32(header + SECTION_LINK),
    };
}
