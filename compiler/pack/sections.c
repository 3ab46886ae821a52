#include "pack/sections.h"

#include "base/endian.h"

/* From SM 100 on, a cubin has a second copy of most tables, whose names start with .nv.merc. */
enum nvidia_section_type {
    TYPE_ATTRIBUTES = 0x70000000,
    TYPE_MERC_RELOCATIONS = 0x70000082,
    TYPE_MERC_ATTRIBUTES = 0x70000083,
    TYPE_MERC_SYMBOLS = 0x70000085
};

struct ck_section ck_section_headers(const struct ck_elf *elf)
{
    return (struct ck_section){
        .content = CK_CONTENT_HEADERS,
        .index = elf->section_count,
        .offset = (uint32_t)elf->header.e_shoff,
        .size = (uint32_t)elf->sections.size,
        .row_size = sizeof(Elf64_Shdr),
        .strings = elf->names_index,
    };
}

static bool has_rows_of(Elf64_Shdr header, size_t row_size)
{
    return header.sh_entsize == row_size && header.sh_size % row_size == 0;
}

/* A record of 64-bit DWARF starts with a word of ones. */
static bool starts_as_frames(struct ck_bytes bytes)
{
    return bytes.size >= sizeof(uint32_t) && ck_get32((const uint8_t *)bytes.data) == UINT32_MAX;
}

static enum ck_section_content content_of(Elf64_Shdr header, struct ck_bytes bytes)
{
    switch (header.sh_type) {
    case SHT_PROGBITS:
        if (header.sh_flags & SHF_EXECINSTR)
            return CK_CONTENT_CODE;
        if (!(header.sh_flags & SHF_ALLOC) && starts_as_frames(bytes))
            return CK_CONTENT_FRAMES;
        return CK_CONTENT_OTHER;
    case SHT_STRTAB:
        return CK_CONTENT_STRINGS;
    case SHT_SYMTAB:
    case TYPE_MERC_SYMBOLS:
        return has_rows_of(header, sizeof(Elf64_Sym)) ? CK_CONTENT_SYMBOLS : CK_CONTENT_OTHER;
    case SHT_REL:
    case SHT_RELA:
    case TYPE_MERC_RELOCATIONS:
        if (has_rows_of(header, sizeof(Elf64_Rel)) || has_rows_of(header, sizeof(Elf64_Rela)))
            return CK_CONTENT_RELOCATIONS;
        return CK_CONTENT_OTHER;
    case TYPE_ATTRIBUTES:
    case TYPE_MERC_ATTRIBUTES:
        return CK_CONTENT_ATTRIBUTES;
    default:
        return CK_CONTENT_OTHER;
    }
}

struct ck_section ck_section_at(const struct ck_elf *elf, uint32_t index)
{
    const Elf64_Shdr header = ck_elf_section(elf, index);
    const struct ck_bytes bytes = ck_elf_peek(elf, header);
    if (bytes.size == 0)
        return (struct ck_section){.content = CK_CONTENT_OTHER, .index = index};
    return (struct ck_section){
        .content = content_of(header, bytes),
        .index = index,
        .offset = (uint32_t)header.sh_offset,
        .size = (uint32_t)header.sh_size,
        .row_size = (uint32_t)header.sh_entsize,
        .strings = header.sh_link,
    };
}
