/* A kernel is a function symbol with the entry bit. Its shared memory is the size of .nv.shared.SYMBOL.
 * The section .nv.info is a run of records: a format byte, an attribute byte and a 16-bit value, which in
 * format 4 is the size of the data that follows. The two attributes read here hold a symbol's index and a
 * number, 32 bits each. */
#include "code/cubin.h"

#include "base/endian.h"

#include <elf.h>
#include <stdlib.h>
#include <string.h>

#define SHARED_PREFIX ".nv.shared."

enum {
    SYMBOL_IS_ENTRY = 0x10,
    FORMAT_SIZED = 4,
    ATTRIBUTE_STACK = 0x12,
    ATTRIBUTE_REGISTERS = 0x2f
};

struct elf {
    struct ck_bytes file;
    struct ck_bytes sections;
    struct ck_bytes section_names;
    struct ck_bytes symbols;
    struct ck_bytes symbol_names;
    struct ck_bytes info;
    size_t name_budget; /* names may overlap, and must not make a small file cost quadratic time */
};

/* Empty if it is out of range. */
static struct ck_bytes slice(struct ck_bytes whole, uint64_t offset, uint64_t size)
{
    if (offset > whole.size || size > whole.size - offset)
        return (struct ck_bytes){"", 0};
    return (struct ck_bytes){whole.data + offset, (size_t)size};
}

static void fetch(void *record, size_t size, struct ck_bytes table, uint64_t index)
{
    const struct ck_bytes part = slice(table, index * size, size);
    memcpy(memset(record, 0, size), part.data, part.size);
}

static Elf64_Shdr section_at(const struct elf *elf, uint32_t index)
{
    Elf64_Shdr section;
    fetch(&section, sizeof section, elf->sections, index);
    return section;
}

static struct ck_bytes contents(const struct elf *elf, Elf64_Shdr section)
{
    return slice(elf->file, section.sh_offset, section.sh_size);
}

static const char *name_at(struct elf *elf, struct ck_bytes names, uint32_t offset)
{
    const size_t room = offset < names.size ? names.size - offset : 0;
    const size_t bound = room < elf->name_budget ? room : elf->name_budget;
    const size_t length = bound ? strnlen(names.data + offset, bound) : 0;
    elf->name_budget -= length;
    return length < bound ? names.data + offset : "";
}

static bool open_elf(struct ck_bytes file, struct elf *elf)
{
    Elf64_Ehdr header;
    fetch(&header, sizeof header, file, 0);
    if (memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        header.e_machine != EM_CUDA)
        return ck_error("it is not a cubin");
    *elf = (struct elf){file, slice(file, header.e_shoff, sizeof(Elf64_Shdr)), .name_budget = file.size * 16};

    /* Counts too large for the header are kept in the first section. */
    const Elf64_Shdr first = section_at(elf, 0);
    const uint32_t count = header.e_shnum ? header.e_shnum : (uint32_t)first.sh_size;
    elf->sections = slice(file, header.e_shoff, (uint64_t)count * sizeof first);
    elf->section_names =
        contents(elf, section_at(elf, header.e_shstrndx == SHN_XINDEX ? first.sh_link : header.e_shstrndx));
    const uint64_t segments = (uint64_t)header.e_phnum * sizeof(Elf64_Phdr);
    if (elf->sections.size == 0 || slice(file, header.e_phoff, segments).size != segments)
        return ck_error("the cubin is cut short");
    return true;
}

bool ck_cubin_read_sections(struct ck_arena *arena, struct ck_bytes bytes, ck_cubin_sections *sections)
{
    struct elf elf;
    if (!open_elf(bytes, &elf))
        return false;
    for (uint32_t i = 0; i < elf.sections.size / sizeof(Elf64_Shdr); i++) {
        const Elf64_Shdr section = section_at(&elf, i);
        CK_PUSH(arena, *sections) = (struct ck_cubin_section){
            name_at(&elf, elf.section_names, section.sh_name), section.sh_size,
            section.sh_type == SHT_NOBITS ? ck_string_bytes("") : contents(&elf, section)};
    }
    return true;
}

int ck_usage_compare(const void *a, const void *b)
{
    return strcmp(((const struct ck_usage *)a)->symbol, ((const struct ck_usage *)b)->symbol);
}

struct ck_usage *ck_usage_find(ck_usages usages, const char *symbol)
{
    const struct ck_usage key = {.symbol = symbol};
    return usages.count ? bsearch(&key, usages.items, usages.count, sizeof key, ck_usage_compare) : NULL;
}

/* NULL unless the symbol is a kernel. */
static const char *kernel_at(struct elf *elf, uint64_t index)
{
    Elf64_Sym symbol;
    fetch(&symbol, sizeof symbol, elf->symbols, index);
    if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !(symbol.st_other & SYMBOL_IS_ENTRY))
        return NULL;
    return name_at(elf, elf->symbol_names, symbol.st_name);
}

static void read_info(struct elf *elf, ck_usages kernels)
{
    const uint8_t *info = (const uint8_t *)elf->info.data;
    for (size_t at = 0; at + 12 <= elf->info.size; at += 4) {
        const uint8_t *record = info + at;
        if (record[0] != FORMAT_SIZED)
            continue;
        at += ck_get16(record + 2);
        if (record[1] != ATTRIBUTE_REGISTERS && record[1] != ATTRIBUTE_STACK)
            continue;
        const char *symbol = kernel_at(elf, ck_get32(record + 4));
        struct ck_usage *usage = symbol ? ck_usage_find(kernels, symbol) : NULL;
        if (usage)
            *(record[1] == ATTRIBUTE_STACK ? &usage->stack : &usage->registers) = ck_get32(record + 8);
    }
}

bool ck_cubin_read(struct ck_arena *arena, struct ck_bytes bytes, struct ck_cubin *cubin)
{
    *cubin = (struct ck_cubin){0};
    struct elf elf;
    if (!open_elf(bytes, &elf))
        return false;

    cubin->linked = ck_get16((const uint8_t *)bytes.data + offsetof(Elf64_Ehdr, e_type)) == ET_EXEC;
    ck_usages shared = {0};
    for (uint32_t i = 0; i < elf.sections.size / sizeof(Elf64_Shdr); i++) {
        const Elf64_Shdr section = section_at(&elf, i);
        const char *name = name_at(&elf, elf.section_names, section.sh_name);
        if (section.sh_type == SHT_SYMTAB) {
            elf.symbols = contents(&elf, section);
            elf.symbol_names = contents(&elf, section_at(&elf, section.sh_link));
        } else if (strcmp(name, ".nv.info") == 0) {
            elf.info = contents(&elf, section);
        } else if (ck_starts_with(name, SHARED_PREFIX)) {
            CK_PUSH(arena, shared) =
                (struct ck_usage){name + strlen(SHARED_PREFIX), .shared = (uint32_t)section.sh_size};
        }
        cubin->holds_ptx |= ck_starts_with(name, ".nv_debug_ptx_txt");
    }

    CK_SORT(shared, ck_usage_compare);
    for (size_t i = 0; i < elf.symbols.size / sizeof(Elf64_Sym); i++) {
        const char *symbol = kernel_at(&elf, i);
        if (!symbol)
            continue;
        const struct ck_usage *section = ck_usage_find(shared, symbol);
        const struct ck_usage usage = {ck_copy(arena, symbol, strlen(symbol)),
                                       .shared = section ? section->shared : 0};
        CK_PUSH(arena, cubin->kernels) = usage;
    }
    CK_SORT(cubin->kernels, ck_usage_compare);
    read_info(&elf, cubin->kernels);
    return true;
}
