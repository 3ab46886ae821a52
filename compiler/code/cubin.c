/* A kernel is a function symbol with the entry bit. Its shared memory and its code are the sections
 * .nv.shared.SYMBOL and .text.SYMBOL. Its registers and its stack are attributes in .nv.info, which hold a
 * symbol's index and a number. Its spills are among the annotations in .nv.info.SYMBOL. */
#include "code/cubin.h"

#include "syntax/elf.h"

#include <stdlib.h>
#include <string.h>

enum {
    ATTRIBUTE_STACK = 0x12,
    ATTRIBUTE_REGISTERS = 0x2f,
    ATTRIBUTE_ANNOTATIONS = 0x55,
    ANNOTATION_SPILL = 1 /* followed by the instruction's offset */
};

bool ck_cubin_read_sections(struct ck_arena *arena, struct ck_bytes bytes, ck_cubin_sections *sections)
{
    struct ck_elf elf;
    if (!ck_elf_open_cubin(bytes, &elf))
        return false;
    for (uint32_t i = 0; i < elf.section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(&elf, i);
        const char *name = ck_elf_section_name(&elf, section);
        CK_PUSH(arena, *sections) =
            (struct ck_cubin_section){name, section.sh_size, ck_elf_contents(&elf, section)};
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

static void read_registers_and_stacks(struct ck_elf *elf, struct ck_bytes records, ck_usages kernels)
{
    for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute);) {
        if (attribute.id != ATTRIBUTE_REGISTERS && attribute.id != ATTRIBUTE_STACK)
            continue;
        const Elf64_Sym symbol = ck_elf_symbol(elf, ck_elf_attribute_word(attribute, 0));
        struct ck_usage *usage =
            ck_elf_is_kernel(symbol) ? ck_usage_find(kernels, ck_elf_symbol_name(elf, symbol)) : NULL;
        if (usage && attribute.id == ATTRIBUTE_STACK)
            usage->stack = ck_elf_attribute_word(attribute, 1);
        else if (usage)
            usage->registers = ck_elf_attribute_word(attribute, 1);
    }
}

static uint32_t count_spills(struct ck_bytes records)
{
    uint32_t count = 0;
    for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute);)
        if (attribute.id == ATTRIBUTE_ANNOTATIONS)
            for (size_t word = 0; ck_elf_attribute_word(attribute, word) == ANNOTATION_SPILL; word += 2)
                count++;
    return count;
}

/* The kernel whose symbol follows the prefix in this section's name, or NULL. */
static struct ck_usage *owner(ck_usages kernels, const char *section, const char *prefix)
{
    return ck_starts_with(section, prefix) ? ck_usage_find(kernels, section + strlen(prefix)) : NULL;
}

static bool is_ptx_text(const char *section)
{
    return ck_starts_with_any(section, ".nv_debug_ptx_txt .nv.merc.nv_debug_ptx_txt");
}

static bool is_blank(struct ck_bytes bytes)
{
    return bytes.size == 0 ||
           (bytes.data[0] == '\0' && memcmp(bytes.data, bytes.data + 1, bytes.size - 1) == 0);
}

/* The section holds a string for each line, so zeros leave a cubin whose lines are all empty. */
void ck_cubin_erase_ptx(struct ck_arena *arena, char *cubin, size_t size)
{
    ck_cubin_sections sections = {0};
    ck_cubin_read_sections(arena, (struct ck_bytes){cubin, size}, &sections);
    CK_EACH (const struct ck_cubin_section, section, sections)
        if (is_ptx_text(section->name) && section->contents.size > 0)
            memset(cubin + (section->contents.data - cubin), 0, section->contents.size);
}

static void read_section(struct ck_elf *elf, Elf64_Shdr section, struct ck_cubin *cubin)
{
    const char *name = ck_elf_section_name(elf, section);
    struct ck_usage *of_shared = owner(cubin->kernels, name, ".nv.shared.");
    struct ck_usage *of_code = owner(cubin->kernels, name, ".text.");
    struct ck_usage *of_attributes = owner(cubin->kernels, name, ".nv.info.");
    if (of_shared)
        of_shared->shared = (uint32_t)section.sh_size;
    else if (of_code)
        of_code->code = (uint32_t)section.sh_size;
    else if (of_attributes)
        of_attributes->spills = count_spills(ck_elf_contents(elf, section));
    else if (strcmp(name, ".nv.info") == 0)
        read_registers_and_stacks(elf, ck_elf_contents(elf, section), cubin->kernels);
    else if (is_ptx_text(name))
        cubin->holds_ptx |= !is_blank(ck_elf_contents(elf, section));
}

bool ck_cubin_read(struct ck_arena *arena, struct ck_bytes bytes, struct ck_cubin *cubin)
{
    *cubin = (struct ck_cubin){0};
    struct ck_elf elf;
    if (!ck_elf_open_cubin(bytes, &elf))
        return false;
    cubin->linked = elf.header.e_type == ET_EXEC;
    for (size_t i = 0; i < elf.symbol_count; i++) {
        const Elf64_Sym symbol = ck_elf_symbol(&elf, i);
        if (!ck_elf_is_kernel(symbol))
            continue;
        const char *name = ck_elf_symbol_name(&elf, symbol);
        CK_PUSH(arena, cubin->kernels) = (struct ck_usage){.symbol = ck_copy(arena, name, strlen(name))};
    }
    CK_SORT(cubin->kernels, ck_usage_compare);
    for (uint32_t i = 0; i < elf.section_count; i++)
        read_section(&elf, ck_elf_section(&elf, i), cubin);
    return true;
}
