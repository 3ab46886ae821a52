/* All that the ELF reader gives must lie within the file, and within the size that it finds for it. */
#include "fuzz.h"

#include "syntax/elf.h"

static void read_sections(struct ck_elf *elf, size_t size)
{
    for (uint32_t i = 1; i < elf->section_count; i++) {
        const Elf64_Shdr section = ck_elf_section(elf, i);
        REQUIRE(strlen(ck_elf_section_name(elf, section)) < elf->file.size);
        struct ck_bytes table = ck_elf_contents(elf, section);
        struct ck_bytes records = table;
        if (size > 0 && table.size > 0 && section.sh_type == SHT_PROGBITS)
            REQUIRE(table.data + table.size <= elf->file.data + size);
        for (Elf64_Rela relocation; ck_elf_next_relocation(&table, &relocation);)
            ck_elf_symbol(elf, ELF64_R_SYM(relocation.r_info));
        for (struct ck_elf_attribute attribute; ck_elf_next_attribute(&records, &attribute);)
            ck_elf_attribute_word(attribute, 1);
    }
}

void fuzz(struct ck_arena *arena, char *input, size_t size)
{
    (void)arena;
    struct ck_elf elf;
    const bool opened = ck_elf_open((struct ck_bytes){input, size}, &elf);
    const size_t own_size = ck_elf_size(&elf);
    REQUIRE(own_size <= size && (opened || own_size == 0));
    read_sections(&elf, own_size);
    for (size_t i = 0; i < elf.symbol_count; i++) {
        REQUIRE(strlen(ck_elf_symbol_name(&elf, ck_elf_symbol(&elf, i))) < size);
        ck_elf_section(&elf, ck_elf_symbol_section(&elf, i));
    }
    if (own_size > 0) /* the bytes after it play no part */
        REQUIRE(ck_elf_open((struct ck_bytes){input, own_size}, &elf) && ck_elf_size(&elf) == own_size);
}
