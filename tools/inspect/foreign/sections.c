#include "inspect/foreign/sections.h"

#include "base/endian.h"

#include <elf.h>
#include <string.h>

enum {
    NAME_BUDGET_RATIO = 16 /* names may overlap, and must not make a small file cost quadratic time */
};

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

static Elf64_Shdr elf_section(struct ck_bytes file, const Elf64_Ehdr *header, uint64_t index)
{
    Elf64_Shdr section = {0};
    const struct ck_bytes part = ck_part_of(file, header->e_shoff + index * sizeof section, sizeof section);
    memcpy(&section, part.data, part.size);
    return section;
}

/* Gives the number of sections, or 0 unless their table lies within the file. */
static uint64_t open_elf(struct ck_bytes file, Elf64_Ehdr *header)
{
    if (file.size < sizeof *header || memcmp(file.data, ELFMAG "\2\1", SELFMAG + 2) != 0)
        return 0;
    memcpy(header, file.data, sizeof *header);
    const uint64_t count = header->e_shnum ? header->e_shnum : (uint32_t)elf_section(file, header, 0).sh_size;
    return header->e_shoff && ck_lies_within(file, header->e_shoff, count * sizeof(Elf64_Shdr)) ? count : 0;
}

size_t elf_extent(struct ck_bytes bytes)
{
    Elf64_Ehdr header;
    const uint64_t count = open_elf(bytes, &header);
    if (count == 0 || !ck_lies_within(bytes, header.e_phoff, header.e_phnum * sizeof(Elf64_Phdr)))
        return 0;
    const size_t sections_end = header.e_shoff + count * sizeof(Elf64_Shdr);
    const size_t segments_end = header.e_phoff + header.e_phnum * sizeof(Elf64_Phdr);
    return sections_end > segments_end ? sections_end : segments_end;
}

static section_list read_elf(struct ck_arena *arena, struct ck_bytes file)
{
    section_list sections = {0};
    Elf64_Ehdr header;
    const uint64_t count = open_elf(file, &header);
    if (count == 0)
        return sections;
    const uint32_t names_index =
        header.e_shstrndx == SHN_XINDEX ? elf_section(file, &header, 0).sh_link : header.e_shstrndx;
    const Elf64_Shdr names_section = elf_section(file, &header, names_index);
    const struct ck_bytes names = ck_part_of(file, names_section.sh_offset, names_section.sh_size);
    size_t names_read = 0;
    for (uint64_t i = 0; i < count && names_read < file.size * NAME_BUDGET_RATIO; i++) {
        const Elf64_Shdr found = elf_section(file, &header, i);
        const struct ck_bytes rest = ck_part_of(names, found.sh_name, names.size - found.sh_name);
        const struct ck_span name = {rest.data, strnlen(rest.data, rest.size)};
        const uint64_t size = found.sh_type == SHT_NOBITS ? 0 : found.sh_size;
        CK_PUSH(arena, sections) =
            (struct section){name, found.sh_addr, .bytes = ck_part_of(file, found.sh_offset, size)};
        names_read += name.length;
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

/* An ELF file has its table of sections last, and a PE file has it first. */
bool host_binary_is_cut_short(struct ck_bytes file)
{
    Elf64_Ehdr header = {0};
    const bool has_table = open_elf(file, &header) > 0;
    if (header.e_shoff > 0)
        return !has_table && header.e_machine != EM_CUDA;
    struct ck_arena scratch = {0};
    const section_list sections = sections_read(&scratch, file);
    bool is_cut_short = false;
    CK_EACH (const struct section, section, sections)
        is_cut_short |= section->is_cut_short;
    ck_arena_free(&scratch);
    return is_cut_short;
}
