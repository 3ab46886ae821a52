#include "syntax/elf.h"

#include "base/endian.h"

#include <string.h>

enum {
    SYMBOL_IS_ENTRY = 0x10,
    FORMAT_SIZED = 4,
    ATTRIBUTE_HEADER_SIZE = 4,
    BUDGET_FOR_EACH_BYTE = 16
};

/* NVIDIA's types of section that, like SHT_NOBITS, have a size but take no room in the file. */
enum {
    CUDA_GLOBAL = 0x70000007,
    CUDA_LOCAL = 0x70000009,
    CUDA_SHARED = 0x7000000a,
    CUDA_RESERVED_SHARED = 0x70000015
};

static void fetch(void *record, size_t size, struct ck_bytes table, uint64_t index)
{
    const struct ck_bytes part = ck_part_of(table, index * size, size);
    memset(record, 0, size);
    memcpy(record, part.data, part.size);
}

Elf64_Shdr ck_elf_section(const struct ck_elf *elf, uint32_t index)
{
    Elf64_Shdr section;
    fetch(&section, sizeof section, elf->sections, index);
    return section;
}

struct ck_bytes ck_elf_peek(const struct ck_elf *elf, Elf64_Shdr section)
{
    if (section.sh_type == SHT_NOBITS)
        return ck_string_bytes("");
    return ck_part_of(elf->file, section.sh_offset, section.sh_size);
}

struct ck_bytes ck_elf_contents(struct ck_elf *elf, Elf64_Shdr section)
{
    const struct ck_bytes contents = ck_elf_peek(elf, section);
    if (contents.size > elf->budget)
        return ck_string_bytes("");
    elf->budget -= contents.size;
    return contents;
}

static const char *name_at(struct ck_elf *elf, struct ck_bytes names, uint32_t offset)
{
    const size_t room = offset < names.size ? names.size - offset : 0;
    const size_t bound = room < elf->budget ? room : elf->budget;
    const size_t length = bound ? strnlen(names.data + offset, bound) : 0;
    elf->budget -= length;
    return length < bound ? names.data + offset : "";
}

const char *ck_elf_section_name(struct ck_elf *elf, Elf64_Shdr section)
{
    return name_at(elf, elf->section_names, section.sh_name);
}

Elf64_Sym ck_elf_symbol(const struct ck_elf *elf, uint64_t index)
{
    Elf64_Sym symbol;
    fetch(&symbol, sizeof symbol, elf->symbols, index);
    return symbol;
}

const char *ck_elf_symbol_name(struct ck_elf *elf, Elf64_Sym symbol)
{
    return name_at(elf, elf->symbol_names, symbol.st_name);
}

uint32_t ck_elf_symbol_section(const struct ck_elf *elf, uint64_t index)
{
    uint32_t section = ck_elf_symbol(elf, index).st_shndx;
    if (section == SHN_XINDEX)
        fetch(&section, sizeof section, elf->symbol_sections, index);
    else if (section >= SHN_LORESERVE)
        section = SHN_UNDEF;
    return section;
}

bool ck_elf_next_relocation(struct ck_bytes *table, Elf64_Rela *relocation)
{
    if (table->size < sizeof *relocation)
        return false;
    fetch(relocation, sizeof *relocation, *table, 0);
    *table = (struct ck_bytes){table->data + sizeof *relocation, table->size - sizeof *relocation};
    return true;
}

bool ck_elf_is_kernel(Elf64_Sym symbol)
{
    return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && (symbol.st_other & SYMBOL_IS_ENTRY);
}

static struct ck_bytes segment_headers(const struct ck_elf *elf)
{
    return ck_part_of(elf->file, elf->header.e_phoff, (uint64_t)elf->header.e_phnum * sizeof(Elf64_Phdr));
}

static void find_symbols(struct ck_elf *elf)
{
    uint32_t table = 0;
    while (table < elf->section_count && ck_elf_section(elf, table).sh_type != SHT_SYMTAB)
        table++;
    if (table == elf->section_count)
        return;
    elf->symbols = ck_elf_contents(elf, ck_elf_section(elf, table));
    elf->symbol_names = ck_elf_contents(elf, ck_elf_section(elf, ck_elf_section(elf, table).sh_link));
    elf->symbol_count = elf->symbols.size / sizeof(Elf64_Sym);
    for (uint32_t i = 0; i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        if (section.sh_type == SHT_SYMTAB_SHNDX && section.sh_link == table)
            elf->symbol_sections = ck_elf_peek(elf, section);
    }
}

bool ck_is_elf(struct ck_bytes file)
{
    return ck_bytes_start_with(file, ELFMAG);
}

bool ck_elf_read_header(struct ck_bytes file, Elf64_Ehdr *header)
{
    fetch(header, sizeof *header, file, 0);
    if (ck_is_elf(file) && header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_ident[EI_DATA] == ELFDATA2LSB)
        return true;
    *header = (Elf64_Ehdr){0};
    return false;
}

bool ck_elf_open(struct ck_bytes file, struct ck_elf *elf)
{
    *elf = (struct ck_elf){.file = file, .budget = file.size * BUDGET_FOR_EACH_BYTE};
    const Elf64_Ehdr *header = &elf->header;
    if (!ck_elf_read_header(file, &elf->header) || header->e_shoff == 0)
        return false;

    /* Numbers too large for the header are kept in the first section. */
    Elf64_Shdr first;
    fetch(&first, sizeof first, ck_part_of(file, header->e_shoff, sizeof first), 0);
    const uint32_t count = header->e_shnum ? header->e_shnum : (uint32_t)first.sh_size;
    elf->sections = ck_part_of(file, header->e_shoff, (uint64_t)count * sizeof first);
    if (elf->sections.size == 0)
        return false;
    elf->section_count = count;
    elf->names_index = header->e_shstrndx == SHN_XINDEX ? first.sh_link : header->e_shstrndx;
    elf->section_names = ck_elf_contents(elf, ck_elf_section(elf, elf->names_index));
    find_symbols(elf);
    return true;
}

bool ck_elf_open_cubin(struct ck_bytes file, struct ck_elf *elf)
{
    const bool has_sections = ck_elf_open(file, elf);
    const bool lacks_header = ck_is_elf(file) && file.size < sizeof elf->header;
    if (!lacks_header && elf->header.e_machine != EM_CUDA)
        return ck_error("it is not a cubin");
    if (!has_sections || segment_headers(elf).size != elf->header.e_phnum * sizeof(Elf64_Phdr))
        return ck_error("the cubin is cut short");
    return true;
}

static bool takes_room(const struct ck_elf *elf, Elf64_Shdr section)
{
    const uint32_t type = section.sh_type;
    if (type == SHT_NULL || type == SHT_NOBITS)
        return false;
    if (elf->header.e_machine != EM_CUDA || type <= SHT_LOPROC)
        return true;
    if (type == CUDA_GLOBAL || type == CUDA_LOCAL || type == CUDA_SHARED || type == CUDA_RESERVED_SHARED)
        return false;
    /* A later toolkit may add more such types, so one of NVIDIA's that does not fit counts among them. */
    return ck_lies_within(elf->file, section.sh_offset, section.sh_size);
}

/* Moves `end` past this part of the file. False if the file lacks some of the part. */
static bool include_part(const struct ck_elf *elf, uint64_t offset, uint64_t size, size_t *end)
{
    if (!ck_lies_within(elf->file, offset, size))
        return false;
    if (offset + size > *end)
        *end = offset + size;
    return true;
}

size_t ck_elf_size(const struct ck_elf *elf)
{
    const Elf64_Ehdr *header = &elf->header;
    size_t end = sizeof *header;
    bool whole = elf->section_count > 0 && include_part(elf, header->e_shoff, elf->sections.size, &end) &&
                 include_part(elf, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr), &end);
    for (uint32_t i = 1; whole && i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        whole = !takes_room(elf, section) || include_part(elf, section.sh_offset, section.sh_size, &end);
    }
    for (uint32_t i = 0; whole && i < header->e_phnum; i++) {
        Elf64_Phdr segment;
        fetch(&segment, sizeof segment, segment_headers(elf), i);
        whole = include_part(elf, segment.p_offset, segment.p_filesz, &end);
    }
    return whole ? end : 0;
}

/* An attribute is a format byte, an id byte and a 16-bit value. In format 4, that value is the size of the
 * data that follows. */
bool ck_elf_next_attribute(struct ck_bytes *records, struct ck_elf_attribute *attribute)
{
    if (records->size < ATTRIBUTE_HEADER_SIZE)
        return false;
    const uint8_t *record = (const uint8_t *)records->data;
    *attribute = (struct ck_elf_attribute){.id = record[1], .value = ck_get16(record + 2)};
    size_t size = ATTRIBUTE_HEADER_SIZE;
    if (record[0] == FORMAT_SIZED) {
        attribute->data = record + ATTRIBUTE_HEADER_SIZE;
        size += attribute->value;
    }
    if (size > records->size)
        return false;
    *records = (struct ck_bytes){records->data + size, records->size - size};
    return true;
}

uint32_t ck_elf_attribute_word(struct ck_elf_attribute attribute, size_t index)
{
    if (!attribute.data || index >= attribute.value / sizeof(uint32_t))
        return 0;
    return ck_get32(attribute.data + index * sizeof(uint32_t));
}
