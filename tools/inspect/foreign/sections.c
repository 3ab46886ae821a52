#include "inspect/foreign/sections.h"

#include "base/endian.h"
#include "syntax/elf.h"

#include <string.h>

/* Offsets in a PE file, in the header that it points to, and in the header of a section. */
enum {
    PE_HEADER_POINTER = 0x3c,
    PE_SECTION_COUNT = 6,
    PE_OPTIONAL_HEADER_SIZE = 20,
    PE_OPTIONAL_HEADER = 24,
    PE_IMAGE_BASE = 48,
    PE_FIELDS_END = 56,
    PE_SECTION_NAME_SIZE = 8,
    PE_SECTION_ADDRESS = 12,
    PE_SECTION_SIZE = 16,
    PE_SECTION_OFFSET = 20,
    PE_SECTION_HEADER_SIZE = 40
};

static section_list read_elf(struct ck_arena *arena, struct ck_bytes file)
{
    section_list sections = {0};
    struct ck_elf elf;
    ck_elf_open(file, &elf);
    for (uint32_t i = 0; i < elf.section_count; i++) {
        const Elf64_Shdr found = ck_elf_section(&elf, i);
        CK_PUSH(arena, sections) = (struct section){
            ck_span(ck_elf_section_name(&elf, found)), found.sh_addr, .bytes = ck_elf_peek(&elf, found),
            .is_cut_short = found.sh_type != SHT_NOBITS && i > 0 && found.sh_size > 0 &&
                            !ck_lies_within(file, found.sh_offset, found.sh_size)};
    }
    return sections;
}

static section_list read_pe(struct ck_arena *arena, struct ck_bytes file)
{
    section_list sections = {0};
    const uint8_t *start = (const uint8_t *)file.data;
    const uint32_t offset = ck_get32(start + PE_HEADER_POINTER);
    if (!ck_lies_within(file, offset, PE_FIELDS_END) || memcmp(start + offset, "PE\0\0", 4) != 0)
        return sections;
    const uint8_t *header = start + offset;
    const uint64_t image_base = ck_get64(header + PE_IMAGE_BASE);
    const struct ck_bytes table =
        ck_part_of(file, (uint64_t)offset + PE_OPTIONAL_HEADER + ck_get16(header + PE_OPTIONAL_HEADER_SIZE),
                   (uint64_t)ck_get16(header + PE_SECTION_COUNT) * PE_SECTION_HEADER_SIZE);
    for (size_t at = 0; at < table.size; at += PE_SECTION_HEADER_SIZE) {
        const uint8_t *found = (const uint8_t *)table.data + at;
        const uint32_t size = ck_get32(found + PE_SECTION_SIZE);
        const uint32_t place = ck_get32(found + PE_SECTION_OFFSET);
        CK_PUSH(arena, sections) =
            (struct section){.name = {table.data + at, strnlen(table.data + at, PE_SECTION_NAME_SIZE)},
                             .address = image_base + ck_get32(found + PE_SECTION_ADDRESS),
                             .bytes = ck_part_of(file, place, size),
                             .is_cut_short = size > 0 && !ck_lies_within(file, place, size)};
    }
    return sections;
}

section_list sections_read(struct ck_arena *arena, struct ck_bytes file)
{
    const bool is_pe = file.size >= PE_HEADER_POINTER + sizeof(uint32_t) && memcmp(file.data, "MZ", 2) == 0;
    return is_pe ? read_pe(arena, file) : read_elf(arena, file);
}

/* An ELF file's segments are no guide, since a file of debugging information keeps those of its program. */
bool host_binary_is_cut_short(struct ck_bytes file)
{
    struct ck_elf elf;
    const bool has_table = ck_elf_open(file, &elf);
    if (elf.header.e_machine == EM_CUDA)
        return false;
    if (elf.header.e_shoff > 0 && !has_table)
        return true;
    struct ck_arena scratch = {0};
    const section_list sections = sections_read(&scratch, file);
    bool is_cut_short = false;
    CK_EACH (const struct section, section, sections)
        is_cut_short |= section->is_cut_short;
    ck_arena_free(&scratch);
    return is_cut_short;
}
